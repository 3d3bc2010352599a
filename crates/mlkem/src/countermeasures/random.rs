//! The masks and orders of one operation, expanded from a seed.

use chacha20::ChaCha8Rng;
use kemlane_cpu::{Secret, declassify};
use rand_core::{Rng, SeedableRng, TryCryptoRng};

use crate::Error;
use crate::secret::randomise;

/// Not SHAKE, which on a microcontroller would cost more than the transforms.
pub(super) struct Random(ChaCha8Rng);

impl Random {
    pub(super) fn new<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, Error> {
        let mut seed = Secret::<[u8; 32]>::ZERO;
        randomise(&mut *seed, rng)?;
        // Masks and orders are indices. They say nothing about a key.
        declassify(&mut *seed);
        Ok(Self(ChaCha8Rng::from_seed(*seed)))
    }

    /// Not `fill_bytes`, which compiles to a division.
    pub(super) fn fill(&mut self, out: &mut [u8]) {
        let (words, rest) = out.as_chunks_mut();
        words.fill_with(|| self.0.next_u32().to_le_bytes());
        rest.fill_with(|| self.0.next_u32() as u8);
    }

    /// Each number below `bound` has a probability within 2⁻³² of `1 / bound`.
    #[inline(always)]
    pub(super) fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }

    /// Fisher–Yates.
    pub(super) fn shuffle(&mut self, items: &mut [u8]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
