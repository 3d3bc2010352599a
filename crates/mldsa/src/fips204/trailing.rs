//! A hash of public bytes that are still being written.
//!
//! The hash of t₁ or of w₁ is the longest serial chain of its operation. It starts as soon as the
//! first rows are there, beside the rest of the matrix, and gives up its lane whenever it catches up.

use kemlane_keccak::Function::Shake256;
use kemlane_keccak::lanes::{Lane, Progress};

use super::sampling::RATE;

/// `H(message, 64)`. Each call is given the whole message, of which `written` bytes are final.
pub(super) struct Trailing {
    /// The sponge, while it has no lane. In the end, the output.
    state: [u8; 200],
    blocks: usize,
    is_running: bool,
}

impl Trailing {
    pub(super) const NEW: Self = Self {
        state: [0; 200],
        blocks: 0,
        is_running: false,
    };

    #[inline(always)]
    fn has_block(&self, message: &[u8], written: usize) -> bool {
        self.output(message).is_none() && written >= message.len().min((self.blocks + 1) * RATE)
    }

    /// Whether it takes a lane.
    #[inline(always)]
    pub(super) fn start(&mut self, message: &[u8], written: usize) -> bool {
        let starts = !self.is_running && self.has_block(message, written);
        self.is_running |= starts;
        starts
    }

    #[inline(always)]
    pub(super) fn absorb<const N: usize>(&self, message: &[u8], step: usize, lane: &mut Lane<N>) {
        if step == 0 && self.blocks > 0 {
            lane.xor_words(0, &self.state);
        }
        lane.absorb(Shake256, self.blocks, &[], message);
    }

    #[inline(always)]
    pub(super) fn squeeze<const N: usize>(
        &mut self,
        message: &[u8],
        written: usize,
        lane: &Lane<N>,
    ) -> Progress {
        self.blocks += 1;
        self.is_running = self.has_block(message, written);
        if !self.is_running {
            lane.squeeze(&mut self.state);
        }
        Progress::done_if(!self.is_running)
    }

    #[inline(always)]
    pub(super) fn output(&self, message: &[u8]) -> Option<&[u8]> {
        (self.blocks * RATE > message.len()).then_some(&self.state[..64])
    }
}
