//! The variants' hashes, as sets of jobs.

use core::ops::Range;

use kemlane_keccak::Function;
use kemlane_keccak::lanes::{Jobs, Lane, Progress};

use crate::fips203::sampling::{Entry, Matrix, Noise};
use crate::kernels::Kernels;

/// One hash of `head ‖ tail`. `head` is whole words, and it and the output each fit in a block.
pub(super) struct Digest<'a> {
    function: Function,
    message: [&'a [u8]; 2],
    out: &'a mut [u8],
    ready: bool,
}

impl<'a> Digest<'a> {
    #[inline(always)]
    pub(super) fn new(function: Function, message: [&'a [u8]; 2], out: &'a mut [u8]) -> Self {
        Self {
            function,
            message,
            out,
            ready: true,
        }
    }
}

impl Jobs for Digest<'_> {
    type Job = ();

    #[inline(always)]
    fn start(&mut self) -> Option<()> {
        core::mem::take(&mut self.ready).then_some(())
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, (): (), block: usize, lane: &mut Lane<'_, N>) {
        let [head, tail] = self.message;
        match self.function {
            // The long hashes are these, and a constant rate unrolls their copies.
            Function::Sha3_256 => lane.absorb(Function::Sha3_256, block, head, tail),
            function => lane.absorb(function, block, head, tail),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, (): &mut (), block: usize, lane: &Lane<N>) -> Progress {
        let [head, tail] = self.message;
        if (block + 1) * self.function.rate() <= head.len() + tail.len() {
            return Progress::Continue;
        }
        lane.squeeze(self.out);
        Progress::Done
    }
}

/// Runs the hashes side by side. Not inlined, so that all of them share one copy of the scheduler.
#[inline(never)]
pub(super) fn digest(kernels: impl Kernels, digests: &mut [Digest]) {
    match digests {
        [digest] => kernels.run(digest),
        _ => kernels.run(&mut kemlane_keccak::lanes::Together::new(digests)),
    }
}

/// Â from ρ, and PRF outputs from a seed.
pub(super) struct Sampling<'a, B, const K: usize> {
    kernels: B,
    rho: &'a [u8; 32],
    a_hat: &'a mut Matrix<K>,
    entries: Range<usize>,
    seed: &'a [u8; 32],
    noise: &'a mut Noise<K>,
    nonces: Range<u8>,
}

impl<'a, B: Kernels, const K: usize> Sampling<'a, B, K> {
    #[inline(always)]
    pub(super) fn new(
        kernels: B,
        (rho, a_hat): (&'a [u8; 32], &'a mut Matrix<K>),
        (seed, noise): (&'a [u8; 32], &'a mut Noise<K>),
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

    #[inline(never)]
    pub(super) fn run(&mut self) {
        self.kernels.run(self);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Sample {
    Matrix(Entry),
    Prf(u8),
}

impl<B: Kernels, const K: usize> Jobs for Sampling<'_, B, K> {
    type Job = Sample;

    #[inline(always)]
    fn start(&mut self) -> Option<Sample> {
        match self.entries.next() {
            Some(index) => Some(Sample::Matrix(Entry::new::<K>(index))),
            None => self.nonces.next().map(Sample::Prf),
        }
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Sample, block: usize, lane: &mut Lane<'_, N>) {
        match job {
            Sample::Matrix(entry) => entry.absorb(self.rho, block, lane),
            Sample::Prf(n) => Noise::<K>::absorb(self.seed, n, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Sample,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        match job {
            Sample::Matrix(entry) => entry.squeeze(self.kernels, lane, self.a_hat),
            Sample::Prf(n) => self.noise.squeeze(*n, block, lane),
        }
    }
}
