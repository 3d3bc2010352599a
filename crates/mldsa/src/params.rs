//! The three parameter sets, their signatures, and the operations on a key that is used once.

use core::fmt::{self, Debug};
use core::ops::Deref;

use kemlane_cpu::{Stored, Zero};

use crate::fips204::{self, Claim, Set, Source};
use crate::{Backend, Error, ExpandedKey, Message, Seed};

/// A byte array.
pub trait Bytes: Zero + AsRef<[u8]> + AsMut<[u8]> + Debug + Eq + Send + Sync {}

impl<const N: usize> Bytes for [u8; N] {}

#[doc(hidden)]
pub trait Sealed {
    const SET: &'static Set;
    type ExpandedKeyBytes: Bytes;
}

/// ML-DSA-44, ML-DSA-65 or ML-DSA-87 (FIPS 204 §4).
///
/// The methods keep no matrix, and are the fastest way to use a key once.
pub trait ParameterSet: Sealed + Copy + Debug + Default + Ord + Send + Sync + 'static {
    /// The name in FIPS 204.
    const NAME: &'static str;
    /// Bytes in a verifying (public) key.
    const VERIFYING_KEY_LEN: usize = Self::SET.public_len();
    /// Bytes in an expanded signing (private) key.
    const EXPANDED_KEY_LEN: usize = Self::SET.private_len();
    /// Bytes in a signature.
    const SIGNATURE_LEN: usize = Self::SET.signature_len();

    /// `[u8; VERIFYING_KEY_LEN]`.
    type VerifyingKeyBytes: Bytes;
    /// `[u8; SIGNATURE_LEN]`.
    type SignatureBytes: Bytes;

    /// Derives both keys in their FIPS 204 byte forms (algorithm 6).
    fn key_pair_from_seed(
        seed: &Seed,
    ) -> Result<(Self::VerifyingKeyBytes, ExpandedKey<Self>), Error> {
        ExpandedKey::make(Backend::selected()?, Source::Seed(seed.expose_secret()))
    }

    /// Checks that `verifying_key` made `signature` on `message` (algorithm 3).
    fn verify<'m>(
        verifying_key: &[u8],
        message: impl Into<Message<'m>>,
        signature: &[u8],
    ) -> Result<(), Error> {
        let claim = Claim::new::<Self>(verifying_key, message.into(), signature);
        fips204::verify(Backend::selected()?, claim)
    }
}

macro_rules! parameter_set {
    ($type:ident, $set:ident, $name:literal, $category:literal) => {
        #[doc = concat!($name, ", in NIST's security category ", $category, ".")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type;

        impl Sealed for $type {
            const SET: &'static Set = &Set::$set;
            type ExpandedKeyBytes = [u8; Set::$set.private_len()];
        }

        impl ParameterSet for $type {
            const NAME: &'static str = $name;
            type VerifyingKeyBytes = [u8; Set::$set.public_len()];
            type SignatureBytes = [u8; Set::$set.signature_len()];
        }
    };
}

parameter_set!(MlDsa44, ML_DSA_44, "ML-DSA-44", "2");
parameter_set!(MlDsa65, ML_DSA_65, "ML-DSA-65", "3");
parameter_set!(MlDsa87, ML_DSA_87, "ML-DSA-87", "5");

#[cfg_attr(not(feature = "alloc"), allow(unreachable_pub))]
impl<'a> Claim<'a> {
    /// With a key of the set `P`, given as bytes.
    pub fn new<P: ParameterSet>(
        verifying_key: &'a [u8],
        message: impl Into<Message<'a>>,
        signature: &'a [u8],
    ) -> Self {
        Self {
            set: P::SET,
            public: verifying_key,
            parsed: None,
            message: message.into(),
            signature,
        }
    }
}

impl Debug for Claim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim").finish_non_exhaustive()
    }
}

/// A signature's bytes. With `alloc` they are on the heap, which keeps copies off a small stack.
pub struct Signature<P: ParameterSet>(pub(crate) Stored<P::SignatureBytes>);

impl<P: ParameterSet> Signature<P> {
    pub(crate) fn empty() -> Self {
        Self(Stored::new(|| Zero::ZERO))
    }

    /// The bytes, as an array.
    pub fn as_bytes(&self) -> &P::SignatureBytes {
        &self.0
    }
}

impl<P: ParameterSet> Clone for Signature<P> {
    fn clone(&self) -> Self {
        Self(Stored::copy_of(&self.0, || Zero::ZERO))
    }
}

impl<P: ParameterSet> PartialEq for Signature<P> {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl<P: ParameterSet> Eq for Signature<P> {}

impl<P: ParameterSet> Deref for Signature<P> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl<P: ParameterSet> AsRef<[u8]> for Signature<P> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// It checks only the length. Verification checks the rest.
impl<P: ParameterSet> TryFrom<&[u8]> for Signature<P> {
    type Error = Error;

    fn try_from(bytes: &[u8]) -> Result<Self, Error> {
        Error::check_signature(P::SET, bytes)?;
        let mut signature = Self::empty();
        signature.0.as_mut().copy_from_slice(bytes);
        Ok(signature)
    }
}

impl<P: ParameterSet> Debug for Signature<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature<{}>({:02x?}…)", P::NAME, &self[..8])
    }
}
