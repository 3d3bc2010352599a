//! Eight lanes with AVX-512. The permutation is assembly, so that no secret word is ever spilled.
//!
//! With `vprolq` and `vpternlogq` a round is 90 operations. Most CPUs run more 256-bit than
//! 512-bit instructions per cycle, so when only one half of the lanes is busy, only it is permuted.

use core::arch::{naked_asm, x86_64::*};

use crate::portable::{ROUND_CONSTANTS, ROUNDS};
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::{States, WORDS};

// The compiler takes AVX-512F to imply AVX2 and FMA, so those are checked too.
cpufeatures::new!(
    features,
    "avx2",
    "fma",
    "avx512f",
    "avx512bw",
    "avx512vl",
    "avx512vbmi",
    "avx512vbmi2",
    "popcnt"
);

/// Proof that AVX-512 F, BW, VL, VBMI and VBMI2, and POPCNT, can run: Ice Lake, Zen 4 or later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx512(());

impl Avx512 {
    pub(crate) fn detect() -> Option<Self> {
        features::get().then_some(Self(()))
    }
}

impl Lanes for Avx512 {
    const WIDTH: usize = 8;

    /// The jobs are not compiled for AVX-512. Their strided accesses would become gathers and
    /// scatters, which are several times slower.
    fn run(mut self, jobs: &mut impl Jobs) {
        scheduler::run(&mut self, jobs);
    }
}

#[target_feature(enable = "avx512f")]
fn clear_lanes(states: &mut States<8>, lanes: u32) {
    // SAFETY: the sizes are equal, `States` is 64-byte aligned, and both types are plain bits.
    let words = unsafe { &mut *(&raw mut states.0).cast::<[__m512i; WORDS]>() };
    for word in words {
        *word = _mm512_maskz_mov_epi64(!lanes as u8, *word);
    }
}

impl Permutation<8> for Avx512 {
    #[inline(always)]
    fn clear(&mut self, states: &mut States<8>, lanes: u32) {
        // SAFETY: `self` proves the features.
        unsafe { clear_lanes(states, lanes) }
    }

    #[inline(always)]
    fn permute(&mut self, states: &mut States<8>, busy: u32) {
        let words = states.0.as_mut_ptr().cast::<u64>();
        // SAFETY: `self` proves the features. `states` is 25 aligned vectors, borrowed mutably.
        unsafe {
            match (busy & 0x0f, busy & 0xf0) {
                (_, 0) => permute::<4>(words, &ROUND_CONSTANTS),
                (0, _) => permute::<4>(words.add(4), &ROUND_CONSTANTS),
                _ => permute::<8>(words, &ROUND_CONSTANTS),
            }
        }
    }
}

#[unsafe(naked)]
unsafe extern "sysv64" fn permute<const LANES: usize>(words: *mut u64, constants: &[u64; ROUNDS]) {
    naked_asm!(include_str!("permutation.s"), lanes = const LANES)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `cargo xtask emulate` runs this where the CPU cannot.
    #[test]
    fn agrees_with_the_portable_permutation_wherever_it_is_detected() {
        let expected = std::is_x86_feature_detected!("avx512vbmi")
            && std::is_x86_feature_detected!("avx512vbmi2")
            && std::is_x86_feature_detected!("avx512vl");
        assert_eq!(Avx512::detect().is_some(), expected);
        if let Some(mut avx512) = Avx512::detect() {
            crate::portable::assert_agrees(&mut avx512);
        }
    }
}
