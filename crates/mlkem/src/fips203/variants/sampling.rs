//! Â and the noise, when both seeds are known from the start.

use core::ops::Range;

use kemlane_keccak::lanes::{Jobs, Lane, Progress};

use crate::fips203::sampling::{Entry, Matrix, Noise};
use crate::kernels::Kernels;

pub(super) struct Sampling<'a, B, const K: usize> {
    kernels: B,
    rho: &'a [u8; 32],
    a_hat: &'a mut Matrix<K>,
    entries: Range<usize>,
    seed: &'a [u8; 32],
    noise: &'a mut [Noise<K>],
    nonces: Range<u8>,
}

impl<'a, B: Kernels, const K: usize> Sampling<'a, B, K> {
    /// Takes `outputs` PRF outputs in all. If there are two sets of noise, they take turns by
    /// vectors: y₀, y₁, e₀, e₁.
    #[inline(always)]
    pub(super) fn new(
        kernels: B,
        (rho, a_hat): (&'a [u8; 32], &'a mut Matrix<K>),
        (seed, noise): (&'a [u8; 32], &'a mut [Noise<K>]),
        outputs: usize,
    ) -> Self {
        Self {
            kernels,
            rho,
            a_hat,
            entries: 0..K * K,
            seed,
            noise,
            nonces: 0..outputs as u8,
        }
    }

    /// Not inlined, so that all callers share one copy of the scheduler.
    #[inline(never)]
    pub(super) fn run(&mut self) {
        self.kernels.run(self);
    }

    /// Which set of noise `nonce` belongs to, and where in it.
    #[inline(always)]
    fn place(&self, nonce: u8) -> (usize, u8) {
        let (vector, i) = (usize::from(nonce) / K, usize::from(nonce) % K);
        match self.noise.len() {
            1 => (0, nonce),
            _ => (vector % 2, (vector / 2 * K + i) as u8),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Job {
    Matrix(Entry),
    Prf(u8),
}

impl<B: Kernels, const K: usize> Jobs for Sampling<'_, B, K> {
    type Job = Job;

    #[inline(always)]
    fn start(&mut self) -> Option<Job> {
        match self.entries.next() {
            Some(index) => Some(Job::Matrix(Entry::new::<K>(index))),
            None => self.nonces.next().map(Job::Prf),
        }
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<'_, N>) {
        match job {
            Job::Matrix(entry) => entry.absorb(self.rho, block, lane),
            Job::Prf(nonce) => Noise::<K>::absorb(self.seed, nonce, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        match job {
            Job::Matrix(entry) => entry.squeeze(self.kernels, lane, self.a_hat),
            Job::Prf(nonce) => {
                let (set, n) = self.place(*nonce);
                self.noise[set].squeeze(n, block, lane)
            }
        }
    }
}
