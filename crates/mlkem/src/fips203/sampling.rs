//! The matrix and the noise, as hash jobs (FIPS 203 §4.1 and §4.2.2).

use core::ops::Range;

use kemlane_cpu::Secret;
use kemlane_keccak::Function::{Shake128, Shake256};
use kemlane_keccak::lanes::{Lane, Progress};

use super::Layout;
use crate::kernels::{Kernels, Uniform};

/// Â, by row and column.
pub(super) type Matrix<const K: usize> = [[Uniform; K]; K];

/// The job `Â[row, column] ← SampleNTT(ρ ‖ column ‖ row)`: three blocks, or rarely more.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    // Whole words, or a job is copied by loads that span several stores, and those stall.
    pub(super) row: usize,
    column: usize,
    filled: usize,
}

impl Entry {
    /// Entry number `index`, counting row by row.
    #[inline(always)]
    pub(super) fn new<const K: usize>(index: usize) -> Self {
        Self {
            row: index / K,
            column: index % K,
            filled: 0,
        }
    }

    #[inline(always)]
    pub(super) fn absorb<const N: usize>(self, rho: &[u8; 32], block: usize, lane: &mut Lane<N>) {
        lane.absorb(Shake128, block, rho, &[self.column as u8, self.row as u8]);
    }

    #[inline(always)]
    pub(super) fn squeeze<const K: usize, const N: usize>(
        &mut self,
        kernels: impl Kernels,
        lane: &Lane<N>,
        a_hat: &mut Matrix<K>,
    ) -> Progress {
        let entry = &mut a_hat[self.row][self.column];
        self.filled = kernels.sample_uniform(lane, entry, self.filled);
        Progress::done_if(self.filled >= 256)
    }
}

/// The outputs of PRF_η(seed, n), end to end: first `WIDE` with η₁, then the rest with η₂ = 2.
///
/// They stay bytes until they are used, which takes a quarter of the memory.
pub(super) struct Noise<const K: usize> {
    /// The most is ML-KEM-1024's encryption: nine outputs of 128 bytes.
    bytes: Secret<[u8; 9 * 128]>,
    wide: usize,
}

impl<const K: usize> Noise<K> {
    /// s and e.
    pub(super) const FOR_KEY_GENERATION: Self = Self::new(2 * K);
    /// y, then e₁ and e₂.
    pub(super) const FOR_ENCRYPTION: Self = Self::new(K);

    const fn new(wide: usize) -> Self {
        Self {
            bytes: Secret::ZERO,
            wide,
        }
    }

    /// PRF_η(seed, `n`).
    #[inline(always)]
    pub(super) fn get(&self, n: usize) -> &[u8] {
        &self.bytes[self.range(n)]
    }

    #[inline(always)]
    pub(super) fn absorb<const N: usize>(seed: &[u8; 32], n: u8, block: usize, lane: &mut Lane<N>) {
        lane.absorb(Shake256, block, seed, &[n]);
    }

    #[inline(always)]
    pub(super) fn squeeze<const N: usize>(
        &mut self,
        n: u8,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        const RATE: usize = Shake256.rate();
        let range = self.range(n.into());
        let out = &mut self.bytes[range];
        // Constant lengths, so that the copies are unrolled.
        match (out.len(), block) {
            (128, _) => lane.squeeze(&mut out[..128]),
            (_, 0) => {
                lane.squeeze(&mut out[..RATE]);
                return Progress::Continue;
            }
            _ => lane.squeeze(&mut out[RATE..192]),
        }
        Progress::Done
    }

    #[inline(always)]
    fn range(&self, n: usize) -> Range<usize> {
        let start = |n: usize| 128 * n + 64 * (Layout::<K>::ETA_1 - 2) * n.min(self.wide);
        start(n)..start(n + 1)
    }
}
