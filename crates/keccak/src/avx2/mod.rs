//! Four lanes with AVX2, and a lone lane with BMI.
//!
//! Both permutations are assembly. They need every register, and a compiler's spills cost up to half again.

use core::arch::{asm, naked_asm, x86_64::*};
use core::mem::offset_of;

use kemlane_cpu::{Avx2, Token};

use crate::lockstep::{Lockstep, Work, run_on};
use crate::portable::{ROUND_CONSTANTS, ROUNDS};
use crate::scheduler::{self, Jobs, Lanes, Permutation};
use crate::state::{States, WORDS};

impl Lanes for Avx2 {
    const WIDTH: usize = Self::LANES;

    #[inline]
    fn run(self, jobs: &mut impl Jobs) {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run(avx2: Avx2, jobs: &mut impl Jobs) {
            let spare = States::ZERO;
            scheduler::run(&mut Assembly { avx2, spare }, jobs);
        }
        // SAFETY: `self` proves the features.
        unsafe { run(self, jobs) }
    }
}

impl Lockstep for Avx2 {
    #[inline(always)]
    fn lockstep(self, work: impl Work) {
        #[target_feature(enable = "avx2")]
        fn run(avx2: Avx2, work: impl Work) {
            let spare = States::ZERO;
            run_on(Assembly { avx2, spare }, work);
        }
        // SAFETY: `self` proves the feature.
        unsafe { run(self, work) }
    }
}

struct Assembly {
    avx2: Avx2,
    /// Holds the odd rounds, so that they are wiped too.
    spare: States<4>,
}

/// Spelt out, because the compiler vectorises the default across words and transposes twice.
#[inline]
#[target_feature(enable = "avx2")]
fn clear_lanes(states: &mut States<4>, lanes: u32) {
    let chosen = _mm256_and_si256(
        _mm256_set1_epi64x(lanes.into()),
        _mm256_setr_epi64x(1, 2, 4, 8),
    );
    let mut keep = _mm256_cmpeq_epi64(chosen, _mm256_setzero_si256());
    // Knowing it for a mask, the compiler would use `vpmaskmovq` stores, which AMD runs as microcode.
    // SAFETY: the template is a comment.
    unsafe {
        asm!("/* {0} */", inout(ymm_reg) keep, options(pure, nomem, nostack, preserves_flags))
    };
    // SAFETY: the sizes are equal, `States` is 64-byte aligned, and both types are plain bits.
    for word in unsafe { &mut *(&raw mut states.0).cast::<[__m256i; WORDS]>() } {
        *word = _mm256_and_si256(*word, keep);
    }
}

impl Permutation<4> for Assembly {
    #[inline(always)]
    fn clear(&mut self, states: &mut States<4>, lanes: u32) {
        // SAFETY: `self.avx2` proves the features.
        unsafe { clear_lanes(states, lanes) }
    }

    #[inline(always)]
    fn permute(&mut self, states: &mut States<4>, busy: u32) {
        let [words, spare] = [states, &mut self.spare].map(|s| s.0.as_mut_ptr().cast::<u64>());
        let lane = busy.trailing_zeros() as usize % 4;
        // SAFETY: `self.avx2` proves the features. Both buffers are borrowed mutably, and are 25
        // aligned vectors. A lone lane is permuted where it lies, one word from each vector.
        unsafe {
            if busy.is_power_of_two() {
                one_lane(words.add(lane), spare.add(lane), &ROUND_CONSTANTS);
            } else if self.avx2.rotate_by_multiplying {
                four_lanes::<1>(words, spare, &CONSTANTS);
            } else {
                four_lanes::<0>(words, spare, &CONSTANTS);
            }
        }
    }
}

/// The vectors that `four_lanes.s` reads.
#[repr(C, align(32))]
struct Constants {
    /// Entry `k` makes `vpshufb` rotate each word left by `k` bytes.
    byte_rotations: [[u8; 32]; 8],
    /// Entry `s` is `2^s`.
    powers_of_two: [[u16; 16]; 16],
    round_constants: [[u64; 4]; ROUNDS],
}

static CONSTANTS: Constants = {
    let mut constants = Constants {
        byte_rotations: [[0; 32]; 8],
        powers_of_two: [[0; 16]; 16],
        round_constants: [[0; 4]; ROUNDS],
    };
    let mut i = 0;
    while i < 8 * 32 {
        let (k, byte) = (i / 32, i % 32);
        constants.byte_rotations[k][byte] = (byte & 8 | (byte + 8 - k) & 7) as u8;
        constants.powers_of_two[i % 16] = [1 << (i % 16); 16];
        constants.round_constants[i % ROUNDS] = [ROUND_CONSTANTS[i % ROUNDS]; 4];
        i += 1;
    }
    constants
};

#[unsafe(naked)]
unsafe extern "sysv64" fn four_lanes<const MULTIPLY: u8>(
    words: *mut u64,
    spare: *mut u64,
    constants: &Constants,
) {
    naked_asm!(
        include_str!("four_lanes.s"),
        multiply = const MULTIPLY,
        byte_rotations = const offset_of!(Constants, byte_rotations),
        powers_of_two = const offset_of!(Constants, powers_of_two),
        round_constants = const offset_of!(Constants, round_constants),
    )
}

#[unsafe(naked)]
unsafe extern "sysv64" fn one_lane(
    words: *mut u64,
    spare: *mut u64,
    round_constants: &[u64; ROUNDS],
) {
    naked_asm!(include_str!("one_lane.s"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_rotation_methods_agree_with_the_portable_permutation() {
        let Some(mut avx2) = Avx2::detect() else {
            return;
        };
        for multiplies in [false, true] {
            avx2.rotate_by_multiplying = multiplies;
            let spare = States::ZERO;
            crate::portable::assert_agrees(&mut Assembly { avx2, spare });
        }
    }
}
