//! Plain hashes, as jobs.

use kemlane_keccak::Function;
use kemlane_keccak::lanes::{Jobs, Lane, Progress, Together};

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
        _ => kernels.run(&mut Together::new(digests)),
    }
}
