//! Keccak-f\[1600\] as FIPS 202 §3 states it. The oracle for the other backends.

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

/// One lane in plain Rust, for any CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Portable;

impl Lanes for Portable {
    fn run(self, jobs: &mut impl Jobs) {
        scheduler::run(self, jobs);
    }
}

impl Permutation<1> for Portable {
    fn permute_all(self, states: &mut States<1>) {
        for [even, odd] in ROUND_CONSTANTS.as_chunks().0 {
            round(&states.words, &mut states.spare, *even);
            round(&states.spare, &mut states.words, *odd);
        }
    }

    fn permute_one(self, states: &mut States<1>, _lane: usize) {
        self.permute_all(states);
    }
}

#[inline(always)]
fn round(from: &Words<1>, to: &mut Words<1>, constant: u64) {
    use core::array::from_fn;
    let (a, out) = (from.as_flattened(), to.as_flattened_mut());
    let c: [u64; 5] = from_fn(|x| a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20]);
    let d: [u64; 5] = from_fn(|x| c[(x + 4) % 5] ^ c[(x + 1) % 5].rotate_left(1));
    for y in 0..5 {
        // θ, ρ and π: word (x, y) comes from word (x + 3y, x).
        let b: [u64; 5] = from_fn(|x| {
            let source = (x + 3 * y) % 5 + 5 * x;
            (a[source] ^ d[source % 5]).rotate_left(RHO[source])
        });
        for x in 0..5 {
            out[x + 5 * y] = b[x] ^ (!b[(x + 1) % 5] & b[(x + 2) % 5]);
        }
    }
    out[0] ^= constant;
}

/// Checks a backend's permutations, lane by lane, against the portable one.
#[cfg(test)]
pub(crate) fn assert_agrees<const N: usize>(permutation: impl Permutation<N>) {
    let mut states = States::<N>::new();
    for (i, word) in (1u64..).zip(states.words.as_flattened_mut()) {
        *word = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    let lane_of = |states: &States<N>, lane: usize| states.words.map(|vector| [vector[lane]]);
    let permuted = |words: Words<1>| {
        let mut state = States::new();
        state.words = words;
        Portable.permute_all(&mut state);
        state.words
    };
    for lane in (0..N).cycle().take(4 * N) {
        let expected: [_; N] = core::array::from_fn(|i| permuted(lane_of(&states, i)));
        permutation.permute_all(&mut states);
        assert_eq!(core::array::from_fn(|i| lane_of(&states, i)), expected);
        permutation.permute_one(&mut states, lane);
        assert_eq!(lane_of(&states, lane), permuted(expected[lane]));
    }
}
