//! Keys in the form that the arithmetic uses, and their input checks.

use super::Layout;
use super::hashes::Hashes;
use super::layout::{DkParts, EkParts};
use super::sampling::Matrix;
use crate::Error;
use crate::kernels::{Encoded, Kernels, Poly};
use crate::secret::{Secret, Zero};

/// Public only so that the sealed trait can name it.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct PublicKey<const K: usize> {
    pub(super) t_hat: [Poly; K],
    pub(super) a_hat: Matrix<K>,
    /// H(ek).
    pub(super) h: [u8; 32],
}

impl<const K: usize> PublicKey<K> {
    pub(crate) const EMPTY: Self = Self {
        t_hat: Zero::ZERO,
        a_hat: Zero::ZERO,
        h: Zero::ZERO,
    };

    /// Decodes t̂, with the modulus check of §7.2.
    pub(super) fn decode_t(&mut self, kernels: impl Kernels, ek: EkParts) -> Result<(), Error> {
        match decode_vector(kernels, ek.t_hat, &mut self.t_hat) {
            true => Ok(()),
            false => Err(Error::CoefficientOutOfRange),
        }
    }

    /// §7.3, the hash check. Both sides are public.
    pub(super) fn check_hash(&self, dk: DkParts) -> Result<(), Error> {
        match self.h == *dk.h {
            true => Ok(()),
            false => Err(Error::KeyHashMismatch),
        }
    }
}

/// Public only so that the sealed trait can name it.
#[derive(Clone)]
pub struct PrivateKey<const K: usize> {
    pub(super) s_hat: Secret<[Poly; K]>,
    pub(super) z: Secret<[u8; 32]>,
}

impl<const K: usize> PrivateKey<K> {
    pub(crate) const EMPTY: Self = Self {
        s_hat: Secret::ZERO,
        z: Secret::ZERO,
    };

    pub(super) fn decode(&mut self, kernels: impl Kernels, dk: DkParts) {
        // Whether ŝ was in range is a secret, and ByteDecode₁₂ has reduced it.
        let _ = decode_vector(kernels, dk.s_hat, &mut self.s_hat);
        *self.z = *dk.z;
    }
}

fn decode_vector<const K: usize>(
    kernels: impl Kernels,
    encoded: &[Encoded],
    out: &mut [Poly; K],
) -> bool {
    let polys = encoded.iter().zip(out);
    polys.fold(true, |ok, (bytes, out)| ok & kernels.decode(bytes, out))
}

pub(crate) fn parse_public<const K: usize>(
    kernels: impl Kernels,
    ek: &[u8],
    public: &mut PublicKey<K>,
) -> Result<(), Error> {
    let ek = Layout::<K>::split_ek(ek)?;
    public.decode_t(kernels, ek)?;
    Hashes::new(kernels).expanding(ek, public).run();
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
    public.check_hash(dk)?;
    private.decode(kernels, dk);
    Ok(dk.ek.whole)
}

/// Algorithm 16, line 3.
pub(crate) fn encode_private<const K: usize>(
    kernels: impl Kernels,
    public: &PublicKey<K>,
    private: &PrivateKey<K>,
    ek: &[u8],
    dk: &mut [u8],
) {
    let (s_hat, mut rest) = dk.split_at_mut(Layout::<K>::VECTOR_LEN);
    for (poly, out) in private.s_hat.iter().zip(s_hat.as_chunks_mut().0) {
        kernels.encode(poly, out);
    }
    for part in [ek, &public.h, &*private.z] {
        let out;
        (out, rest) = rest.split_at_mut(part.len());
        out.copy_from_slice(part);
    }
}
