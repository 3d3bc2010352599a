//! Parsed keys, which keep the matrix and `H(ek)` between operations.

#[cfg(feature = "alloc")]
use alloc::boxed::Box;
use core::fmt;

use rand_core::TryCryptoRng;
use zeroize::ZeroizeOnDrop;

use crate::secret::{Secret, Zero};
use crate::{Backend, Error, ExpandedKey, ParameterSet, Seed, SharedSecret};

/// A public key that has passed FIPS 203's checks. It takes 4 to 12 KiB.
#[derive(Clone)]
pub struct EncapsulationKey<P: ParameterSet> {
    parsed: P::Public,
    bytes: P::EncapsulationKeyBytes,
    backend: Backend,
}

impl<P: ParameterSet> EncapsulationKey<P> {
    /// Checks and parses a key. To use it only once, [`ParameterSet::encapsulate`] is faster.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_on(Backend::selected()?, bytes)
    }

    /// The bytes to send or store.
    pub fn as_bytes(&self) -> &P::EncapsulationKeyBytes {
        &self.bytes
    }

    /// Makes a fresh secret and its ciphertext.
    pub fn encapsulate<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
    ) -> Result<(P::Ciphertext, SharedSecret), Error> {
        Ok(self.encapsulate_with(&*Secret::random(rng)?))
    }

    #[inline(always)]
    pub(crate) fn from_bytes_on(backend: Backend, bytes: &[u8]) -> Result<Self, Error> {
        let mut key = Self::empty(backend);
        P::parse_public(backend, bytes, &mut key.parsed)?;
        key.bytes.as_mut().copy_from_slice(bytes);
        Ok(key)
    }

    #[inline(always)]
    pub(crate) fn encapsulate_with(&self, m: &[u8; 32]) -> (P::Ciphertext, SharedSecret) {
        let mut c = P::Ciphertext::ZERO;
        let secret = P::encapsulate_parsed(self.backend, &self.parsed, m, c.as_mut());
        (c, secret)
    }

    #[inline(always)]
    fn empty(backend: Backend) -> Self {
        Self {
            parsed: P::EMPTY_PUBLIC,
            bytes: Zero::ZERO,
            backend,
        }
    }
}

impl<P: ParameterSet> PartialEq for EncapsulationKey<P> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<P: ParameterSet> Eq for EncapsulationKey<P> {}

impl<P: ParameterSet> fmt::Debug for EncapsulationKey<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EncapsulationKey<{}>", P::NAME)
    }
}

/// A private key, with its public key. It takes 5 to 14 KiB, and wipes on drop.
///
/// Moving it may leave an unwiped copy behind, as with any Rust value. `generate_boxed` avoids that.
#[derive(Clone)]
pub struct DecapsulationKey<P: ParameterSet> {
    public: EncapsulationKey<P>,
    private: P::Private,
}

impl<P: ParameterSet> DecapsulationKey<P> {
    /// Makes a fresh key. For a key that will be stored, keep a [`Seed`] and use [`Self::from_seed`].
    pub fn generate<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, Error> {
        Self::from_seed(&Seed::generate(rng)?)
    }

    /// Makes a fresh key in place on the heap, so that it never lies on the stack.
    #[cfg(feature = "alloc")]
    pub fn generate_boxed<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Box<Self>, Error> {
        let seed = Seed::generate(rng)?;
        let mut key = Self::empty_boxed(Backend::selected()?);
        key.fill(&seed);
        Ok(key)
    }

    /// Derives the key that `seed` stands for.
    pub fn from_seed(seed: &Seed) -> Result<Self, Error> {
        Ok(Self::from_seed_on(Backend::selected()?, seed))
    }

    /// Checks and parses a key in FIPS 203's byte form.
    ///
    /// Those checks cannot tell whether the secret vector belongs to the public key.
    /// Encapsulating and decapsulating once can.
    pub fn from_expanded(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_expanded_on(Backend::selected()?, bytes)
    }

    /// The key in FIPS 203's byte form.
    pub fn to_expanded(&self) -> ExpandedKey<P> {
        let mut dk = ExpandedKey::<P>(Secret::ZERO);
        let (backend, ek) = (self.public.backend, self.public.bytes.as_ref());
        P::encode_private(backend, self.parts(), ek, (*dk.0).as_mut());
        dk
    }

    /// The public half.
    pub fn encapsulation_key(&self) -> &EncapsulationKey<P> {
        &self.public
    }

    /// Recovers the secret. The only error is a ciphertext of the wrong length.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        P::decapsulate_parsed(self.public.backend, self.parts(), ciphertext)
    }

    #[inline(always)]
    pub(crate) fn from_seed_on(backend: Backend, seed: &Seed) -> Self {
        let mut key = Self::empty(backend);
        key.fill(seed);
        key
    }

    #[inline(always)]
    pub(crate) fn from_expanded_on(backend: Backend, bytes: &[u8]) -> Result<Self, Error> {
        let mut key = Self::empty(backend);
        let ek = P::parse_private(backend, bytes, (&mut key.public.parsed, &mut key.private))?;
        key.public.bytes.as_mut().copy_from_slice(ek);
        Ok(key)
    }

    fn fill(&mut self, seed: &Seed) {
        let Self { public, private } = self;
        let parts = (&mut public.parsed, private);
        P::generate_parsed(public.backend, &seed.0, public.bytes.as_mut(), parts);
    }

    fn parts(&self) -> (&P::Public, &P::Private) {
        (&self.public.parsed, &self.private)
    }

    #[inline(always)]
    fn empty(backend: Backend) -> Self {
        Self {
            public: EncapsulationKey::empty(backend),
            private: P::EMPTY_PRIVATE,
        }
    }

    /// Not inlined, so that any temporary has left the stack before key generation starts.
    #[cfg(feature = "alloc")]
    #[inline(never)]
    fn empty_boxed(backend: Backend) -> Box<Self> {
        Box::write(Box::new_uninit(), Self::empty(backend))
    }
}

impl<P: ParameterSet> ZeroizeOnDrop for DecapsulationKey<P> {}

impl<P: ParameterSet> fmt::Debug for DecapsulationKey<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DecapsulationKey<{}>", P::NAME)
    }
}
