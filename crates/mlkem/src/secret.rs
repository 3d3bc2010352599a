//! Values that wipe on drop and never print.

use core::fmt;
use core::hint::black_box;
use core::ops::{Deref, DerefMut};

use rand_core::TryCryptoRng;
use subtle::ConstantTimeEq;
use zeroize::ZeroizeOnDrop;

use crate::stored::Stored;
use crate::{Error, ParameterSet};

/// Plain data with an all-zero value. Public only so that the sealed trait can name it.
pub trait Zero: Copy {
    /// All bytes zero.
    const ZERO: Self;
}

impl Zero for u8 {
    const ZERO: Self = 0;
}

impl Zero for i16 {
    const ZERO: Self = 0;
}

impl<T: Zero, const N: usize> Zero for [T; N] {
    const ZERO: Self = [T::ZERO; N];
}

/// Secret data. It is wiped by one `memset`: `Zeroize` stores element by element, which here
/// would take longer than the arithmetic.
pub(crate) struct Secret<T: Zero>(T);

impl<T: Zero> Secret<T> {
    pub(crate) const ZERO: Self = Self(T::ZERO);
}

impl<T: Zero> Clone for Secret<T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }

    fn clone_from(&mut self, source: &Self) {
        self.0 = source.0;
    }
}

/// Fills `out` where it lies: a secret that is returned may leave a copy behind.
pub(crate) fn randomise<R: TryCryptoRng + ?Sized>(
    out: &mut [u8],
    rng: &mut R,
) -> Result<(), Error> {
    rng.try_fill_bytes(out).map_err(|_| Error::Randomness)
}

#[cfg(kemlane_taint)]
#[allow(unsafe_code)]
// SAFETY: the harness that is built with this `cfg` defines the symbol, with this signature.
unsafe extern "Rust" {
    /// Tells the tracker of secrets that `bytes` are public from here on.
    #[link_name = "kemlane_declassify"]
    pub(crate) safe fn declassify(bytes: &mut [u8]);
}

impl<T: Zero> Deref for Secret<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Zero> DerefMut for Secret<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Zero> Drop for Secret<T> {
    #[inline]
    fn drop(&mut self) {
        self.0 = T::ZERO;
        zeroize::optimization_barrier(&self.0);
    }
}

/// Secret bytes that are handed to the caller.
pub(crate) struct Held<T: Zero>(Stored<Secret<T>>);

impl<T: Zero> Held<T> {
    pub(crate) fn zero() -> Self {
        // An allocation of known zeros becomes `calloc`, which skips glibc's cache of small blocks.
        Self(Stored::new(|| match size_of::<T>() {
            ..=64 => Secret(black_box(T::ZERO)),
            _ => Secret::ZERO,
        }))
    }
}

impl<T: Zero> Clone for Held<T> {
    fn clone(&self) -> Self {
        Self(Stored::copy_of(&self.0, || Secret::ZERO))
    }
}

impl<T: Zero> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Zero> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Zero> fmt::Debug for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<redacted>")
    }
}

/// The 64 bytes `d ‖ z` that determine a key pair (FIPS 203 §7.1): the form in which to store one.
#[derive(Clone, Debug)]
pub struct Seed(pub(crate) Held<[u8; 64]>);

impl Seed {
    /// Draws a fresh seed.
    pub fn generate<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, Error> {
        let mut seed = Held::<[u8; 64]>::zero();
        randomise(&mut *seed, rng)?;
        Ok(Self(seed))
    }

    /// Loads a stored seed. The bytes must have been uniformly random, and serve one parameter set.
    pub fn from_bytes(bytes: &[u8; 64]) -> Self {
        let mut seed = Held::zero();
        *seed = *bytes;
        Self(seed)
    }

    /// The bytes to store.
    pub fn expose_secret(&self) -> &[u8; 64] {
        &self.0
    }
}

/// The 32-byte key that both sides end up with. `==` takes constant time.
#[derive(Clone, Debug)]
pub struct SharedSecret(pub(crate) Held<[u8; 32]>);

impl SharedSecret {
    /// The key's bytes.
    pub fn expose_secret(&self) -> &[u8; 32] {
        &self.0
    }
}

impl PartialEq for SharedSecret {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&*other.0).into()
    }
}

impl Eq for SharedSecret {}

/// A decapsulation key in FIPS 203's byte form, `dk_PKE ‖ ek ‖ H(ek) ‖ z`.
#[derive(Clone, Debug)]
pub struct ExpandedKey<P: ParameterSet>(Held<P::ExpandedKeyBytes>);

impl<P: ParameterSet> ExpandedKey<P> {
    /// The key's [`ParameterSet::DECAPSULATION_KEY_LEN`] bytes.
    pub fn expose_secret(&self) -> &[u8] {
        (*self.0).as_ref()
    }

    /// Pairs this with a copy of the encapsulation key inside it.
    #[inline(never)] // Its temporaries must not add to the frame of key generation.
    pub(crate) fn into_pair(self) -> (P::EncapsulationKeyBytes, Self) {
        (self.ek(), self)
    }

    /// A copy of the encapsulation key inside this.
    #[inline(always)]
    pub(crate) fn ek(&self) -> P::EncapsulationKeyBytes {
        let mut ek = P::EncapsulationKeyBytes::ZERO;
        let end = P::DECAPSULATION_KEY_LEN - 64;
        let inside = &self.expose_secret()[end - P::ENCAPSULATION_KEY_LEN..end];
        ek.as_mut().copy_from_slice(inside);
        ek
    }

    pub(crate) fn empty() -> Self {
        Self(Held::zero())
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        (*self.0).as_mut()
    }
}

impl ZeroizeOnDrop for Seed {}
impl ZeroizeOnDrop for SharedSecret {}
impl<P: ParameterSet> ZeroizeOnDrop for ExpandedKey<P> {}
