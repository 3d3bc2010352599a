//! One lane on ARMv7E-M, such as the Cortex-M4. There it is the only backend, which saves flash.

use core::arch::naked_asm;
use core::ops::Range;

use kemlane_cpu::{CortexM4, Token};

use crate::lockstep::{Lockstep, Work, run_on};
use crate::portable::{ROUND_CONSTANTS, ROUNDS};
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::{States, Words};

/// The even bits of each round constant, and its odd bits.
static INTERLEAVED_CONSTANTS: [[u32; 2]; ROUNDS] = {
    let mut halves = [[0; 2]; ROUNDS];
    let mut i = 0;
    while i < 64 * ROUNDS {
        let (round, bit) = (i / 64, i % 64);
        halves[round][bit % 2] |= ((ROUND_CONSTANTS[round] >> bit) as u32 & 1) << (bit / 2);
        i += 1;
    }
    halves
};

impl Lanes for CortexM4 {
    const WIDTH: usize = Self::LANES;

    #[inline(never)]
    fn run(mut self, jobs: &mut impl Jobs) {
        scheduler::run(&mut self, jobs);
    }
}

impl Lockstep for CortexM4 {
    #[inline(always)]
    fn lockstep(self, work: impl Work) {
        run_on(self, work);
    }
}

impl Permutation<1> for CortexM4 {
    #[inline]
    fn permute(&mut self, states: &mut States<1>, _busy: u32) {
        let Range { start, end } = INTERLEAVED_CONSTANTS.as_ptr_range();
        // SAFETY: it reads the constants, an even number of them, and rewrites the state.
        unsafe { permute(&mut states.0, start, end) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn permute(state: &mut Words<1>, start: *const [u32; 2], end: *const [u32; 2]) {
    naked_asm!(include_str!("round.s"), include_str!("permutation.s"))
}
