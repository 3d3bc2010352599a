//! Eight lanes with AVX-512. The whole state stays in 25 of the 32 registers.
//!
//! With `vprolq` and `vpternlogq` a round is 90 instructions. Most CPUs run more 256-bit than
//! 512-bit instructions per cycle, so when only one half of the lanes is busy, only it is permuted.

use core::arch::x86_64::*;

use crate::portable::{RHO, ROUND_CONSTANTS};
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

    #[inline]
    fn run(self, jobs: &mut impl Jobs) {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2,popcnt")]
        fn run(mut avx512: Avx512, jobs: &mut impl Jobs) {
            scheduler::run(&mut avx512, jobs);
        }
        // SAFETY: `self` proves the features.
        unsafe { run(self, jobs) }
    }
}

impl Permutation<8> for Avx512 {
    #[inline(always)]
    fn permute(&mut self, states: &mut States<8>, busy: u32) {
        // SAFETY: `self` proves the features.
        unsafe {
            match (busy & 0x0f, busy & 0xf0) {
                (_, 0) => four_lanes::<0>(states),
                (0, _) => four_lanes::<1>(states),
                _ => eight_lanes::<0>(states),
            }
        }
    }
}

/// Truth tables for `vpternlogq`, written as formulas over those of its three inputs.
const A: i32 = 0xf0;
const B: i32 = 0xcc;
const C: i32 = 0xaa;
const XOR3: i32 = A ^ B ^ C;
const CHI: i32 = A ^ (!B & C);

/// `[f(0), …, f(4)]`, spelt out so that every index is a constant and every word a register.
macro_rules! five {
    (|$i:ident| $element:expr) => {
        five!($i, $element, 0 1 2 3 4)
    };
    ($i:ident, $element:expr, $($n:literal)*) => {
        [$({
            #[allow(non_upper_case_globals)]
            const $i: usize = $n;
            $element
        }),*]
    };
}

macro_rules! permutation {
    ($name:ident, $vector:ty, $ternary:ident, $rotate:ident, $xor:ident, $splat:ident) => {
        /// Permutes the lanes in vector number `PART` of each word.
        #[inline(never)]
        #[target_feature(enable = "avx512f,avx512vl")]
        fn $name<const PART: usize>(states: &mut States<8>) {
            const PARTS: usize = 64 / size_of::<$vector>();
            // SAFETY: the sizes are equal, `States` is 64-byte aligned, and both types are plain bits.
            let words = unsafe { &mut *(&raw mut states.0).cast::<[[$vector; PARTS]; WORDS]>() };
            let mut a = five!(|y| five!(|x| words[x + 5 * y][PART]));
            for &constant in &ROUND_CONSTANTS {
                let c = five!(|x| {
                    $ternary::<XOR3>(
                        $ternary::<XOR3>(a[0][x], a[1][x], a[2][x]),
                        a[3][x],
                        a[4][x],
                    )
                });
                let rotated = five!(|x| $rotate::<1>(c[x]));
                // θ, ρ and π: word (x, y) comes from word (x + 3y, x).
                let b = five!(|y| five!(|x| {
                    const FROM: usize = (x + 3 * y) % 5;
                    let word =
                        $ternary::<XOR3>(a[x][FROM], c[(FROM + 4) % 5], rotated[(FROM + 1) % 5]);
                    $rotate::<{ RHO[FROM + 5 * x] as i32 }>(word)
                }));
                a = five!(|y| five!(|x| $ternary::<CHI>(
                    b[y][x],
                    b[y][(x + 1) % 5],
                    b[y][(x + 2) % 5]
                )));
                a[0][0] = $xor(a[0][0], $splat(constant as i64));
            }
            five!(|y| five!(|x| words[x + 5 * y][PART] = a[y][x]));
        }
    };
}

permutation!(
    eight_lanes,
    __m512i,
    _mm512_ternarylogic_epi64,
    _mm512_rol_epi64,
    _mm512_xor_si512,
    _mm512_set1_epi64
);
permutation!(
    four_lanes,
    __m256i,
    _mm256_ternarylogic_epi64,
    _mm256_rol_epi64,
    _mm256_xor_si256,
    _mm256_set1_epi64x
);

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
