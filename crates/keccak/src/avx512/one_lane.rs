//! Keccak-f on one state, spread over five vectors of five words.
//!
//! Each vector holds a diagonal of the 5 × 5 words. A diagonal meets every column and every row
//! once, so θ and χ both work across the vectors, after each has been turned into line. π takes
//! diagonals of slope 3 to those of slope 2, then 4, then 1. It would next make rows of them,
//! so every third round regroups the words by slope 3.
//!
//! That is about 30 instructions a round, where one word to a register takes 90.
//! All coordinates here are modulo 5.

use core::arch::{asm, x86_64::*};

use crate::portable::{RHO, ROUND_CONSTANTS};
use crate::state::States;

type State = [__m512i; 5];

/// Where the words lie: element `e` of vector `v` is `x = step × e`, `y = v + slope × x`.
#[derive(Clone, Copy)]
struct Diagonals {
    slope: usize,
    step: usize,
}

impl Diagonals {
    /// Before and after every six rounds.
    const AT_REST: Self = Self { slope: 1, step: 1 };

    /// At θ of round `n`.
    const fn in_round(n: usize) -> Self {
        let Self { slope, step } = match n {
            0 => Self::AT_REST,
            _ => Self::in_round(n - 1).after_pi(),
        };
        let slope = if slope == 1 { 3 } else { slope };
        Self { slope, step }
    }

    /// π takes `(x, y)` to `(y, 2x + 3y)`. The words of vector 0 keep their elements.
    const fn after_pi(self) -> Self {
        Self {
            slope: over(2 + 3 * self.slope, self.slope),
            step: self.slope * self.step % 5,
        }
    }

    /// From slope 1 to slope 3, a word moves `2x` vectors. The elements where that has `bit` set.
    const fn moving(self, bit: usize) -> u8 {
        let (mut mask, mut e) = (0, 0);
        while e < 5 {
            mask |= (((2 * self.step * e % 5) & bit != 0) as u8) << e;
            e += 1;
        }
        mask
    }

    /// `x + 5y`.
    const fn word(self, v: usize, e: usize) -> usize {
        let x = self.step * e % 5;
        x + 5 * ((v + self.slope * x) % 5)
    }
}

/// `a / b`, since `b⁴ = 1`.
const fn over(a: usize, b: usize) -> usize {
    a * b * b * b % 5
}

/// One round's constants, by vector.
struct Plan {
    /// The elements that regrouping takes from one, two and four vectors on.
    regroup: [u8; 3],
    /// The turns that fetch columns `x - 1` and `x + 1`.
    theta: [usize; 2],
    rho: [[i64; 5]; 5],
    /// The turn that lines a vector up by rows.
    to_rows: [usize; 5],
    /// The vectors that hold `x + 1` and `x + 2`.
    chi: [[usize; 2]; 5],
    /// For the next round's vectors: which one it was, and the turn that lines it up by columns.
    to_columns: [(usize, usize); 5],
}

impl Plan {
    const fn of_round(n: usize) -> Self {
        let now = Diagonals::in_round(n);
        let next = now.after_pi();
        // After π, element e of vector v is in row `3v + rise × e`, on diagonal `(3 - slope) × v`.
        let rise = next.slope * next.step;
        let mut plan = Self {
            regroup: [now.moving(1), now.moving(2), now.moving(4)],
            theta: [over(4, now.step), over(1, now.step)],
            rho: [[0; 5]; 5],
            to_rows: [0; 5],
            chi: [[0; 2]; 5],
            to_columns: [(0, 0); 5],
        };
        let mut v = 0;
        while v < 5 {
            let mut e = 0;
            while e < 5 {
                plan.rho[v][e] = RHO[now.word(v, e)] as i64;
                e += 1;
            }
            plan.to_rows[v] = over(2 * v, rise);
            plan.chi[v] = [(v + 6 - now.slope) % 5, (v + 12 - 2 * now.slope) % 5];
            plan.to_columns[v] = (over(v, 8 - next.slope), over(v, rise));
            v += 1;
        }
        plan
    }
}

/// `[BODY; 5]`, unrolled, so that every look-up in a [`Plan`] is a constant.
macro_rules! five {
    (|$i:ident| $body:expr) => {
        five!($i, $body, 0 1 2 3 4)
    };
    ($i:ident, $body:expr, $($value:literal)*) => {
        [$({ let $i: usize = $value; $body }),*]
    };
}

/// Permutes, and then absorbs and permutes each of `blocks`. Leaves no state in the registers.
#[target_feature(enable = "avx512f,avx512vl")]
pub(super) fn permute<const N: usize>(states: &mut States<N>, lane: usize, blocks: &[[u8; 136]]) {
    const WORDS: [[usize; 5]; 5] = five!(|v| five!(|e| Diagonals::AT_REST.word(v, e)));
    let (lane, mut blocks) = (lane % N, blocks.iter());
    let mut a = five!(|v| vector(five!(|e| states.0[WORDS[v][e]][lane] as i64)));
    loop {
        for constants in ROUND_CONSTANTS.as_chunks::<6>().0 {
            a = round::<0>(a, constants);
            a = round::<1>(a, constants);
            a = round::<2>(a, constants);
            a = round::<3>(a, constants);
            a = round::<4>(a, constants);
            a = round::<5>(a, constants);
        }
        let Some(block) = blocks.next() else { break };
        let word = |i: usize| {
            block
                .as_chunks()
                .0
                .get(i)
                .map_or(0, |&w| i64::from_le_bytes(w))
        };
        a = five!(|v| _mm512_xor_si512(a[v], vector(five!(|e| word(WORDS[v][e])))));
    }
    five!(|v| {
        // SAFETY: the sizes are equal, and both types are plain bits.
        let words = unsafe { core::mem::transmute::<__m512i, [u64; 8]>(a[v]) };
        five!(|e| states.0[WORDS[v][e]][lane] = words[e])
    });
    // SAFETY: it zeroes registers that the calling convention lets a call change.
    unsafe {
        asm!(
            ".irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
            "vpxord xmm\\i, xmm\\i, xmm\\i",
            ".endr",
            "vzeroall",
            clobber_abi("sysv64"),
            options(nostack, preserves_flags),
        );
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn round<const N: usize>(mut a: State, constants: &[u64; 6]) -> State {
    const XOR3: i32 = 0xf0 ^ 0xcc ^ 0xaa;
    const CHI: i32 = 0xf0 ^ (!0xcc & 0xaa);
    let plan = &const { Plan::of_round(N) };

    let parity = _mm512_ternarylogic_epi64::<XOR3>(a[0], a[1], a[2]);
    let parity = _mm512_ternarylogic_epi64::<XOR3>(parity, a[3], a[4]);
    let left = turn(parity, plan.theta[0]);
    let right = turn(_mm512_rol_epi64::<1>(parity), plan.theta[1]);
    // Each word keeps its column and its element, so this need not hold the parities up.
    if const { N.is_multiple_of(3) } {
        a = five!(|v| _mm512_mask_blend_epi64(plan.regroup[0], a[v], a[(v + 1) % 5]));
        a = five!(|v| _mm512_mask_blend_epi64(plan.regroup[1], a[v], a[(v + 2) % 5]));
        a = five!(|v| _mm512_mask_blend_epi64(plan.regroup[2], a[v], a[(v + 4) % 5]));
    }
    let b = five!(|v| {
        let theta = _mm512_ternarylogic_epi64::<XOR3>(a[v], left, right);
        turn(
            _mm512_rolv_epi64(theta, vector(plan.rho[v])),
            plan.to_rows[v],
        )
    });
    a = five!(|v| _mm512_ternarylogic_epi64::<CHI>(b[v], b[plan.chi[v][0]], b[plan.chi[v][1]]));
    a[0] = _mm512_xor_si512(a[0], vector([constants[N] as i64, 0, 0, 0, 0]));
    five!(|v| turn(a[plan.to_columns[v].0], plan.to_columns[v].1))
}

/// Element `e` becomes what element `e + by` was.
#[inline]
#[target_feature(enable = "avx512f")]
fn turn(words: __m512i, by: usize) -> __m512i {
    const FROM: [[i64; 5]; 5] = five!(|by| five!(|e| ((e + by) % 5) as i64));
    match by {
        0 => words,
        _ => _mm512_permutexvar_epi64(vector(FROM[by]), words),
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn vector([a, b, c, d, e]: [i64; 5]) -> __m512i {
    _mm512_setr_epi64(a, b, c, d, e, 0, 0, 0)
}
