//! Keys in the form that the arithmetic uses, and their input checks.

use kemlane_cpu::{Secret, Zero};

use super::Layout;
use super::hashes::Hashes;
use super::layout::{DkParts, EkParts};
use super::sampling::Matrix;
use crate::Error;
use crate::kernels::{Encoded, Kernels, Poly};

/// What hashing adds to an encapsulation key.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Expansion<const K: usize> {
    pub(super) a_hat: Matrix<K>,
    /// H(ek).
    pub(super) h: [u8; 32],
}

impl<const K: usize> Expansion<K> {
    pub(super) const EMPTY: Self = Self {
        a_hat: Zero::ZERO,
        h: Zero::ZERO,
    };

    /// §7.3, the hash check. Both sides are public.
    pub(super) fn check_hash(&self, h: &[u8; 32]) -> Result<(), Error> {
        match self.h == *h {
            true => Ok(()),
            false => Err(Error::KeyHashMismatch),
        }
    }
}

/// Public only so that the sealed trait can name it.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct PublicKey<const K: usize> {
    pub(super) t_hat: [Poly; K],
    pub(super) expansion: Expansion<K>,
}

impl<const K: usize> PublicKey<K> {
    pub(crate) const EMPTY: Self = Self {
        t_hat: Zero::ZERO,
        expansion: Expansion::EMPTY,
    };

    /// Decodes t̂ from the front of a checked `ek`.
    pub(super) fn decode_t(&mut self, kernels: impl Kernels, ek: &[u8]) {
        decode_vector(kernels, ek.as_chunks().0, self.t_hat.each_mut());
    }
}

/// Public only so that the sealed trait can name it.
#[repr(C, align(64))]
pub struct PrivateKey<const K: usize> {
    pub(super) s_hat: Secret<[Poly; K]>,
    pub(super) z: Secret<[u8; 32]>,
}

impl<const K: usize> Clone for PrivateKey<K> {
    fn clone(&self) -> Self {
        let mut copy = Self::EMPTY;
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.s_hat.clone_from(&source.s_hat);
        self.z.clone_from(&source.z);
    }
}

impl<const K: usize> PrivateKey<K> {
    pub(crate) const EMPTY: Self = Self {
        s_hat: Secret::ZERO,
        z: Secret::ZERO,
    };

    #[cfg(test)]
    pub(crate) fn is_zero(&self) -> bool {
        *self.s_hat == [[0; 256]; K] && *self.z == [0; 32]
    }

    /// ŝ gets no modulus check, whose result would be a secret. ByteDecode₁₂ reduces it.
    pub(super) fn decode(&mut self, kernels: impl Kernels, dk: DkParts) {
        decode_vector(kernels, dk.s_hat, self.s_hat.each_mut());
        *self.z = *dk.z;
    }

    /// Algorithm 16, line 3, around the ek that `dk` already holds.
    pub(super) fn encode(&self, kernels: impl Kernels, h: &[u8; 32], dk: &mut [u8]) {
        for (poly, out) in self.s_hat.iter().zip(dk.as_chunks_mut().0) {
            kernels.encode(poly, out);
        }
        let h_and_z = &mut dk[Layout::<K>::EK_IN_DK.end..];
        h_and_z[..32].copy_from_slice(h);
        h_and_z[32..].copy_from_slice(&*self.z);
    }
}

pub(super) fn decode_vector<const K: usize>(
    kernels: impl Kernels,
    encoded: &[Encoded],
    out: [&mut Poly; K],
) {
    for (bytes, out) in encoded.iter().zip(out) {
        kernels.decode(bytes, out);
    }
}

/// §7.2, the modulus check. It overwrites `scratch`'s matrix.
pub(super) fn check_modulus<const K: usize>(
    kernels: impl Kernels,
    ek: EkParts,
    scratch: &mut Expansion<K>,
) -> Result<(), Error> {
    check_modulus_in(kernels, ek, scratch.a_hat[0][0].poly_mut())
}

/// §7.2 alone, with none of the hashing that using the key would add.
pub(crate) fn check_public<const K: usize>(kernels: impl Kernels, ek: &[u8]) -> Result<(), Error> {
    check_modulus_in(kernels, Layout::<K>::split_ek(ek)?, &mut [0; 256])
}

#[inline(always)]
fn check_modulus_in(kernels: impl Kernels, ek: EkParts, scratch: &mut Poly) -> Result<(), Error> {
    match ek.t_hat.iter().all(|bytes| kernels.decode(bytes, scratch)) {
        true => Ok(()),
        false => Err(Error::CoefficientOutOfRange),
    }
}

pub(crate) fn parse_public<const K: usize>(
    kernels: impl Kernels,
    ek: &[u8],
    public: &mut PublicKey<K>,
) -> Result<(), Error> {
    let ek = Layout::<K>::split_ek(ek)?;
    check_modulus(kernels, ek, &mut public.expansion)?;
    public.decode_t(kernels, ek.whole);
    let hashes = Hashes::new(kernels);
    hashes.expanding(ek, &mut public.expansion).run();
    Ok(())
}

/// Returns the encapsulation key inside `dk`.
pub(crate) fn parse_private<'a, const K: usize>(
    kernels: impl Kernels,
    dk: &'a [u8],
    public: &mut PublicKey<K>,
    private: &mut PrivateKey<K>,
) -> Result<&'a [u8], Error> {
    let dk = Layout::<K>::split_dk(dk)?;
    parse_public(kernels, dk.ek.whole, public)?;
    public.expansion.check_hash(dk.h)?;
    private.decode(kernels, dk);
    Ok(dk.ek.whole)
}

pub(crate) fn encode_private<const K: usize>(
    kernels: impl Kernels,
    public: &PublicKey<K>,
    private: &PrivateKey<K>,
    ek: &[u8],
    dk: &mut [u8],
) {
    dk[Layout::<K>::EK_IN_DK].copy_from_slice(ek);
    private.encode(kernels, &public.expansion.h, dk);
}
