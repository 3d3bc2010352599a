//! The parameters of FIPS 203 table 2, and where each part lies in a key or ciphertext.

use core::ops::Range;

use crate::Error;
use crate::kernels::Encoded;

pub(crate) struct Layout<const K: usize>;

/// `ek = ByteEncode₁₂(t̂) ‖ ρ`.
#[derive(Clone, Copy)]
pub(super) struct EkParts<'a> {
    pub(super) whole: &'a [u8],
    pub(super) t_hat: &'a [Encoded],
    pub(super) rho: &'a [u8; 32],
}

/// `dk = ByteEncode₁₂(ŝ) ‖ ek ‖ H(ek) ‖ z`.
#[derive(Clone, Copy)]
pub(super) struct DkParts<'a> {
    pub(super) s_hat: &'a [Encoded],
    pub(super) ek: EkParts<'a>,
    pub(super) h: &'a [u8; 32],
    pub(super) z: &'a [u8; 32],
}

impl<const K: usize> Layout<K> {
    pub(super) const ETA_1: usize = if K == 2 { 3 } else { 2 };
    pub(super) const D_U: usize = if K == 4 { 11 } else { 10 };
    pub(super) const D_V: usize = if K == 4 { 5 } else { 4 };

    pub(super) const VECTOR_LEN: usize = 384 * K;
    pub(crate) const EK_LEN: usize = Self::VECTOR_LEN + 32;
    pub(crate) const DK_LEN: usize = Self::VECTOR_LEN + Self::EK_LEN + 64;
    pub(super) const C1_LEN: usize = 32 * Self::D_U * K;
    pub(super) const C2_LEN: usize = 32 * Self::D_V;
    pub(crate) const CIPHERTEXT_LEN: usize = Self::C1_LEN + Self::C2_LEN;
    pub(super) const EK_IN_DK: Range<usize> = Self::VECTOR_LEN..Self::VECTOR_LEN + Self::EK_LEN;

    /// §7.2, the type check.
    pub(super) fn split_ek(ek: &[u8]) -> Result<EkParts<'_>, Error> {
        let (expected, actual) = (Self::EK_LEN, ek.len());
        match ek.split_last_chunk() {
            Some((t_hat, rho)) if actual == expected => Ok(EkParts {
                whole: ek,
                t_hat: t_hat.as_chunks().0,
                rho,
            }),
            _ => Err(Error::EncapsulationKeyLength { expected, actual }),
        }
    }

    /// §7.3, the decapsulation key type check.
    pub(super) fn split_dk(dk: &[u8]) -> Result<DkParts<'_>, Error> {
        let (expected, actual) = (Self::DK_LEN, dk.len());
        match dk.as_chunks() {
            ([.., h, z], _) if actual == expected => Ok(DkParts {
                s_hat: dk[..Self::VECTOR_LEN].as_chunks().0,
                ek: Self::split_ek(&dk[Self::EK_IN_DK])?,
                h,
                z,
            }),
            _ => Err(Error::DecapsulationKeyLength { expected, actual }),
        }
    }

    /// §7.3, the ciphertext type check.
    pub(super) fn check_ciphertext(c: &[u8]) -> Result<(), Error> {
        check_ciphertext_len(c, Self::CIPHERTEXT_LEN)
    }
}

pub(super) fn check_ciphertext_len(c: &[u8], expected: usize) -> Result<(), Error> {
    match c.len() {
        actual if actual == expected => Ok(()),
        actual => Err(Error::CiphertextLength { expected, actual }),
    }
}
