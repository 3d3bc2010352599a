//! Keccak-f\[1600\] as FIPS 202 §3 states it. The oracle for the other backends.

use core::hint::black_box;

use kemlane_cpu::{Portable, Token};

use crate::lockstep::{Lockstep, Work, run_on};
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::{States, WORDS, Words};

pub(crate) const ROUNDS: usize = 24;

/// FIPS 202 algorithms 5 and 6: bit `2^j - 1` of each constant is the next output of an LFSR.
pub(crate) const ROUND_CONSTANTS: [u64; ROUNDS] = {
    let mut constants = [0; ROUNDS];
    let mut lfsr: u8 = 1;
    let mut t = 0;
    while t < 7 * ROUNDS {
        constants[t / 7] |= (lfsr as u64 & 1) << ((1 << (t % 7)) - 1);
        lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x71);
        t += 1;
    }
    constants
};

/// FIPS 202 algorithm 2: how far ρ rotates word `x + 5y`.
pub(crate) const RHO: [u32; WORDS] = {
    let mut offsets = [0; WORDS];
    let (mut x, mut y, mut t) = (1, 0, 0);
    while t < 24 {
        offsets[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        (x, y, t) = (y, (2 * x + 3 * y) % 5, t + 1);
    }
    offsets
};

impl Lanes for Portable {
    const WIDTH: usize = Self::LANES;

    fn run(self, jobs: &mut impl Jobs) {
        #[inline(never)]
        fn run(jobs: &mut impl Jobs) {
            let mut plain = Plain::NEW;
            scheduler::run(&mut plain, jobs);
            // Rust cannot clear registers, but the same code on zeros overwrites the same ones.
            let (mut zeros, mut spare) = (States::ZERO, States::ZERO);
            two_rounds(black_box(&mut zeros.0), black_box(&mut spare.0), &[0; 2]);
        }
        run(jobs);
        // The compiler spills words of the state there. The other backends are assembly.
        zeroize::zeroize_stack::<1280>();
    }
}

impl Lockstep for Portable {
    #[inline(always)]
    fn lockstep(self, work: impl Work) {
        run_on(Plain::NEW, work);
    }
}

struct Plain {
    /// Holds the odd rounds, so that they are wiped too.
    spare: States<1>,
}

impl Plain {
    const NEW: Self = Self {
        spare: States::ZERO,
    };
}

impl Permutation<1> for Plain {
    fn permute(&mut self, states: &mut States<1>, _busy: u32) {
        for constants in ROUND_CONSTANTS.as_chunks().0 {
            two_rounds(&mut states.0, &mut self.spare.0, constants);
        }
    }
}

#[inline(never)]
fn two_rounds(state: &mut Words<1>, spare: &mut Words<1>, [even, odd]: &[u64; 2]) {
    round(state, spare, *even);
    round(spare, state, *odd);
}

#[inline(always)]
fn round(from: &Words<1>, to: &mut Words<1>, constant: u64) {
    let (a, out) = (from.as_flattened(), to.as_flattened_mut());
    // Plain loops: `array::from_fn` leaves a call for each word of a row.
    let (mut c, mut d, mut b) = ([0u64; 5], [0u64; 5], [0u64; 5]);
    for x in 0..5 {
        c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    }
    for x in 0..5 {
        d[x] = c[(x + 4) % 5] ^ c[(x + 1) % 5].rotate_left(1);
    }
    for y in 0..5 {
        // θ, ρ and π: word (x, y) comes from word (x + 3y, x).
        for (x, b) in b.iter_mut().enumerate() {
            let source = (x + 3 * y) % 5 + 5 * x;
            *b = (a[source] ^ d[source % 5]).rotate_left(RHO[source]);
        }
        for x in 0..5 {
            out[x + 5 * y] = b[x] ^ (!b[(x + 1) % 5] & b[(x + 2) % 5]);
        }
    }
    out[0] ^= constant;
}

/// Checks a backend's permutation against the plain one, for every set of busy lanes.
#[cfg(test)]
pub(crate) fn assert_agrees<const N: usize>(permutation: &mut impl Permutation<N>) {
    let mut states = States::<N>::ZERO;
    for (i, word) in (1u64..).zip(states.0.as_flattened_mut()) {
        *word = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    for busy in 1..1 << N {
        let before = states.0;
        permutation.permute(&mut states, busy);
        for lane in (0..N).filter(|lane| busy >> lane & 1 == 1) {
            let (mut plain, mut expected) = (Plain::NEW, States(before.map(|v| [v[lane]])));
            plain.permute(&mut expected, 1);
            assert_eq!(states.0.map(|v| [v[lane]]), expected.0, "{busy:b}");
        }
    }
}
