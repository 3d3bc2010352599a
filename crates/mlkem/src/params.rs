//! The three parameter sets, and the bytes-in, bytes-out operations on them.

use core::fmt::Debug;

use rand_core::TryCryptoRng;

use crate::fips203::{self, Layout};
use crate::kernels::dispatch;
use crate::secret::{Secret, Zero};
use crate::{Backend, Error, ExpandedKey, Seed, SharedSecret};

/// ML-KEM-512, ML-KEM-768 or ML-KEM-1024 (FIPS 203 §8).
///
/// The methods work from bytes, and are the fastest way to use a key once.
pub trait ParameterSet: Sealed + Copy + Debug + Default + Ord + Send + Sync + 'static {
    /// The name in FIPS 203.
    const NAME: &'static str;
    /// Bytes in an encapsulation (public) key.
    const ENCAPSULATION_KEY_LEN: usize = size_of::<Self::EncapsulationKeyBytes>();
    /// Bytes in an expanded decapsulation (private) key.
    const DECAPSULATION_KEY_LEN: usize = size_of::<Self::ExpandedKeyBytes>();
    /// Bytes in a ciphertext.
    const CIPHERTEXT_LEN: usize = size_of::<Self::Ciphertext>();

    /// `[u8; ENCAPSULATION_KEY_LEN]`.
    type EncapsulationKeyBytes: Bytes;
    /// `[u8; CIPHERTEXT_LEN]`.
    type Ciphertext: Bytes;

    /// Derives both keys in their FIPS 203 byte forms (algorithm 16).
    fn key_pair_from_seed(
        seed: &Seed,
    ) -> Result<(Self::EncapsulationKeyBytes, ExpandedKey<Self>), Error> {
        Ok(key_pair_on::<Self>(Backend::selected()?, seed))
    }

    /// Checks `encapsulation_key`, and makes a fresh secret and its ciphertext (algorithm 20).
    fn encapsulate<R: TryCryptoRng + ?Sized>(
        encapsulation_key: &[u8],
        rng: &mut R,
    ) -> Result<(Self::Ciphertext, SharedSecret), Error> {
        let m = Secret::random(rng)?;
        encapsulate_on::<Self>(Backend::selected()?, encapsulation_key, &m)
    }

    /// Checks both inputs, and recovers the secret (algorithm 21).
    fn decapsulate(expanded_key: &[u8], ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        Self::decapsulate_bytes(Backend::selected()?, expanded_key, ciphertext)
    }
}

#[inline(always)]
pub(crate) fn key_pair_on<P: ParameterSet>(
    backend: Backend,
    seed: &Seed,
) -> (P::EncapsulationKeyBytes, ExpandedKey<P>) {
    let mut dk = ExpandedKey::empty();
    P::generate_bytes(backend, &seed.0, dk.bytes_mut());
    dk.into_pair()
}

#[inline(always)]
pub(crate) fn encapsulate_on<P: ParameterSet>(
    backend: Backend,
    ek: &[u8],
    m: &[u8; 32],
) -> Result<(P::Ciphertext, SharedSecret), Error> {
    let mut c = P::Ciphertext::ZERO;
    let secret = P::encapsulate_bytes(backend, ek, m, c.as_mut())?;
    deliver(&c, secret)
}

/// Not inlined, so that its copies of `c` do not add to the frame of the encapsulation.
#[inline(never)]
fn deliver<C: Copy>(c: &C, secret: SharedSecret) -> Result<(C, SharedSecret), Error> {
    Ok((*c, secret))
}

/// A byte array.
pub trait Bytes: Zero + AsRef<[u8]> + AsMut<[u8]> + Debug + Eq + Send + Sync {}

impl<const N: usize> Bytes for [u8; N] {}

/// [`fips203`] at one rank. Its implementations are not generic, so the algorithm is compiled
/// once, in this crate and under this crate's optimisation level.
#[allow(missing_docs)]
pub trait Sealed {
    type ExpandedKeyBytes: Bytes;
    type Public: Clone + Send + Sync;
    type Private: Clone + Send + Sync;
    const EMPTY_PUBLIC: Self::Public;
    const EMPTY_PRIVATE: Self::Private;

    fn generate_bytes(on: Backend, seed: &[u8; 64], dk: &mut [u8]);
    fn encapsulate_bytes(
        on: Backend,
        ek: &[u8],
        m: &[u8; 32],
        c: &mut [u8],
    ) -> Result<SharedSecret, Error>;
    fn decapsulate_bytes(on: Backend, dk: &[u8], c: &[u8]) -> Result<SharedSecret, Error>;

    fn generate_parsed(
        on: Backend,
        seed: &[u8; 64],
        ek: &mut [u8],
        key: (&mut Self::Public, &mut Self::Private),
    );
    fn parse_public(on: Backend, ek: &[u8], key: &mut Self::Public) -> Result<(), Error>;
    /// Returns the encapsulation key inside `dk`.
    fn parse_private<'a>(
        on: Backend,
        dk: &'a [u8],
        key: (&mut Self::Public, &mut Self::Private),
    ) -> Result<&'a [u8], Error>;
    fn encode_private(on: Backend, key: (&Self::Public, &Self::Private), ek: &[u8], dk: &mut [u8]);
    fn encapsulate_parsed(
        on: Backend,
        key: &Self::Public,
        m: &[u8; 32],
        c: &mut [u8],
    ) -> SharedSecret;
    fn decapsulate_parsed(
        on: Backend,
        key: (&Self::Public, &Self::Private),
        c: &[u8],
    ) -> Result<SharedSecret, Error>;
}

macro_rules! parameter_set {
    ($set:ident, $name:literal, k = $k:literal, $category:literal) => {
        #[doc = concat!($name, ", in NIST's security category ", $category, ".")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $set;

        impl ParameterSet for $set {
            const NAME: &'static str = $name;
            type EncapsulationKeyBytes = [u8; Layout::<$k>::EK_LEN];
            type Ciphertext = [u8; Layout::<$k>::CIPHERTEXT_LEN];
        }

        impl Sealed for $set {
            type ExpandedKeyBytes = [u8; Layout::<$k>::DK_LEN];
            type Public = fips203::PublicKey<$k>;
            type Private = fips203::PrivateKey<$k>;
            const EMPTY_PUBLIC: Self::Public = fips203::PublicKey::EMPTY;
            const EMPTY_PRIVATE: Self::Private = fips203::PrivateKey::EMPTY;

            fn generate_bytes(on: Backend, seed: &[u8; 64], dk: &mut [u8]) {
                dispatch!(on, fips203::generate_bytes::<$k>, seed, dk)
            }

            fn encapsulate_bytes(
                on: Backend,
                ek: &[u8],
                m: &[u8; 32],
                c: &mut [u8],
            ) -> Result<SharedSecret, Error> {
                dispatch!(on, fips203::encapsulate_bytes::<$k>, ek, m, c)
            }

            fn decapsulate_bytes(on: Backend, dk: &[u8], c: &[u8]) -> Result<SharedSecret, Error> {
                dispatch!(on, fips203::decapsulate_bytes::<$k>, dk, c)
            }

            fn generate_parsed(
                on: Backend,
                seed: &[u8; 64],
                ek: &mut [u8],
                key: (&mut Self::Public, &mut Self::Private),
            ) {
                dispatch!(on, fips203::generate, seed, ek, key.0, key.1)
            }

            fn parse_public(on: Backend, ek: &[u8], key: &mut Self::Public) -> Result<(), Error> {
                dispatch!(on, fips203::parse_public, ek, key)
            }

            fn parse_private<'a>(
                on: Backend,
                dk: &'a [u8],
                key: (&mut Self::Public, &mut Self::Private),
            ) -> Result<&'a [u8], Error> {
                dispatch!(on, fips203::parse_private, dk, key.0, key.1)
            }

            fn encode_private(
                on: Backend,
                key: (&Self::Public, &Self::Private),
                ek: &[u8],
                dk: &mut [u8],
            ) {
                dispatch!(on, fips203::encode_private, key.0, key.1, ek, dk)
            }

            fn encapsulate_parsed(
                on: Backend,
                key: &Self::Public,
                m: &[u8; 32],
                c: &mut [u8],
            ) -> SharedSecret {
                dispatch!(on, fips203::encapsulate, key, m, c)
            }

            fn decapsulate_parsed(
                on: Backend,
                key: (&Self::Public, &Self::Private),
                c: &[u8],
            ) -> Result<SharedSecret, Error> {
                dispatch!(on, fips203::decapsulate, key.0, key.1, c)
            }
        }
    };
}

parameter_set!(MlKem512, "ML-KEM-512", k = 2, "1");
parameter_set!(MlKem768, "ML-KEM-768", k = 3, "3");
parameter_set!(MlKem1024, "ML-KEM-1024", k = 4, "5");
