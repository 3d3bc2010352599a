//! One hash with a short output, as a job.

use crate::Function;
use crate::lanes::{Jobs, Lane, Progress};

/// The hash of `head ‖ tail`, to run beside other jobs or [alone](crate::lanes::Lanes::run_alone).
pub struct Digest<'a> {
    function: Function,
    message: [&'a [u8]; 2],
    out: &'a mut [u8],
    ready: bool,
}

impl<'a> Digest<'a> {
    /// `message` is `[head, tail]`, as for [`Lane::absorb`]. `out` must not exceed the rate.
    #[inline(always)]
    pub fn new(function: Function, message: [&'a [u8]; 2], out: &'a mut [u8]) -> Self {
        assert!(out.len() <= function.rate());
        Self {
            function,
            message,
            out,
            ready: true,
        }
    }

    /// The blocks between the first and the last, if those two differ and the rate is `RATE`.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    pub(crate) fn middle<const RATE: usize>(&self) -> Option<&'a [[u8; RATE]]> {
        let [head, tail] = self.message;
        let rest = tail.get(RATE.checked_sub(head.len())?..)?;
        (self.function.rate() == RATE).then_some(rest.as_chunks().0)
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
            // Long messages mostly take this one, and a constant rate unrolls the copies.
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
