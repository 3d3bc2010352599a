//! The encapsulation key of one operation, whether it came parsed or as bytes.

use super::PublicKey;
use super::hashes::Hashes;
use super::keys::{Expansion, check_modulus, decode_vector};
use super::layout::EkParts;
use super::sampling::Matrix;
use crate::Error;
use crate::kernels::{Kernels, Poly, Uniform};

pub(super) enum Recipient<'a, const K: usize> {
    Parsed(&'a PublicKey<K>),
    /// The operation's own hashes fill the expansion.
    Bytes(EkParts<'a>, &'a mut Expansion<K>),
}

impl<'a, const K: usize> Recipient<'a, K> {
    /// Runs the modulus check.
    #[inline(always)]
    pub(super) fn from_bytes(
        kernels: impl Kernels,
        ek: EkParts<'a>,
        scratch: &'a mut Expansion<K>,
    ) -> Result<Self, Error> {
        check_modulus(kernels, ek, scratch)?;
        Ok(Self::Bytes(ek, scratch))
    }

    /// The hashes that the key still needs, and H(ek) if it needs none.
    #[inline(always)]
    pub(super) fn hashes<B: Kernels>(
        &mut self,
        kernels: B,
    ) -> (Hashes<'_, B, K>, Option<&'a [u8; 32]>) {
        match self {
            Self::Parsed(key) => (Hashes::new(kernels), Some(&key.expansion.h)),
            Self::Bytes(ek, expansion) => (Hashes::new(kernels).expanding(*ek, expansion), None),
        }
    }

    /// Valid once the hashes have run.
    pub(super) fn expansion(&self) -> &Expansion<K> {
        match self {
            Self::Parsed(key) => &key.expansion,
            Self::Bytes(_, expansion) => expansion,
        }
    }

    pub(super) fn a_hat(&self) -> &Matrix<K> {
        &self.expansion().a_hat
    }

    /// From bytes, t̂ is decoded over the spent matrix, which keeps the stack within budget.
    pub(super) fn into_t_hat(self, kernels: impl Kernels) -> [&'a Poly; K] {
        match self {
            Self::Parsed(key) => key.t_hat.each_ref(),
            Self::Bytes(ek, expansion) => {
                let row = &mut expansion.a_hat[0];
                decode_vector(kernels, ek.t_hat, row.each_mut().map(Uniform::poly_mut));
                row.each_ref().map(Uniform::poly)
            }
        }
    }
}
