//! Inversion by division steps: Bernstein and Yang, "Fast constant-time gcd computation and modular
//! inversion", with δ starting at ½. For 256 bits, 590 such steps are enough, and this takes 600.
//!
//! Throughout, `f = d · x` and `g = e · x` modulo p. At the end g is 0, and f is ±1 unless x is 0.

use core::array::from_fn;
use core::hint::black_box;

use super::residue::{Residue, regroup};

/// The steps between updates of the whole numbers, and the bits in their limbs.
const BITS: usize = 60;
const MASK: i64 = (1 << BITS) - 1;
/// The steps that run within one word.
const SHORT: usize = BITS / 4;

/// Four limbs from 0 to [`MASK`], and a signed one.
type Integer = [i64; 5];
/// `n` steps take (f, g) to this times (f, g), over 2ⁿ. A row's magnitudes sum to at most 2ⁿ.
type Matrix = [[i64; 2]; 2];

const P: Integer = [MASK - 18, MASK, MASK, MASK, (1 << 15) - 1];
const INVERSE_OF_19: i64 = 0x86bc_a1af_286b_ca1b_u64 as i64;
const _: () = assert!(INVERSE_OF_19.wrapping_mul(19) == 1);

impl Residue {
    /// Canonical. That of 0 is 0.
    pub(crate) fn inverse(self) -> Self {
        let x: Integer = regroup(self.canonical().0, 51, BITS).map(|limb| limb as i64);
        let ([mut f, mut g], [mut d, mut e]) = ([P, x], [[0; 5], [1, 0, 0, 0, 0]]);
        // -δ - ½.
        let mut zeta = -1;
        for _ in 0..10 {
            let [top, bottom] = long_steps(&mut zeta, f[0], g[0]);
            [f, g] = [combine(top, &f, &g, 0), combine(bottom, &f, &g, 0)];
            [d, e] = [combine_mod_p(top, &d, &e), combine_mod_p(bottom, &d, &e)];
        }
        // Each round has added less than p to |d|, so ±d + 12p lies between 0 and 2²⁶⁰.
        let sign = black_box(f[4] >> 63) | 1;
        let positive = combine([sign << BITS, 0], &d, &d, 12 << BITS).map(|limb| limb as u64);
        let mut limbs: [u64; 5] = regroup(positive, BITS, 51);
        limbs[0] += 19 * (positive[4] >> 15);
        Self(limbs).canonical()
    }
}

/// [`BITS`] steps, which depend on only that many bits of f and g.
#[inline(always)]
fn long_steps(zeta: &mut i64, mut f: i64, mut g: i64) -> Matrix {
    let mut total = [[1, 0], [0, 1]];
    for _ in 0..BITS / SHORT {
        let matrix = short_steps(zeta, f, g);
        [f, g] = matrix.map(|[u, v]| u.wrapping_mul(f).wrapping_add(v.wrapping_mul(g)) >> SHORT);
        total = matrix.map(|[u, v]| from_fn(|i| u * total[0][i] + v * total[1][i]));
    }
    total
}

/// [`SHORT`] steps. One word holds f's low bits, and its row of the matrix at bits 20 and 40, and
/// another holds g's. No field's magnitude passes 2¹⁶, and one operation serves all three.
#[inline(always)]
fn short_steps(zeta: &mut i64, f: i64, g: i64) -> Matrix {
    let low = |x: i64| x & ((1 << SHORT) - 1);
    let (mut f, mut g) = (low(f) + (1 << (20 + SHORT)), low(g) + (1 << (40 + SHORT)));
    // Hidden, or the compiler would see that the masks are conditions.
    let one = black_box(1);
    for _ in 0..SHORT {
        let (is_odd, delta_is_positive) = (-(g & one), *zeta >> 63);
        let swap = is_odd & delta_is_positive;
        let addend = ((f ^ delta_is_positive) - delta_is_positive) & is_odd;
        f ^= (f ^ g) & swap;
        g = (g + addend) >> 1;
        *zeta = (*zeta ^ swap) - 1;
    }
    [f, g].map(|word| {
        let row = (word + (1 << 19)) >> 20;
        let v = (row + (1 << 19)) >> 20;
        [row - (v << 20), v]
    })
}

/// `(u · a + v · b + m · p) / 2⁶⁰`, which must be whole.
#[inline(always)]
fn combine([u, v]: [i64; 2], a: &Integer, b: &Integer, m: u64) -> Integer {
    let term = |i: usize| i128::from(u) * i128::from(a[i]) + i128::from(v) * i128::from(b[i]);
    let mut sum = term(0) - 19 * i128::from(m);
    debug_assert_eq!(sum as i64 & MASK, 0);
    let mut result = [0; 5];
    for i in 1..5 {
        sum = (sum >> BITS) + term(i) + if i == 4 { i128::from(m) << 15 } else { 0 };
        result[i - 1] = sum as i64 & MASK;
    }
    result[4] = (sum >> BITS) as i64;
    result
}

/// [`combine`], with the `m < 2⁶⁰` that makes it whole.
#[inline(always)]
fn combine_mod_p([u, v]: [i64; 2], a: &Integer, b: &Integer) -> Integer {
    let low = u.wrapping_mul(a[0]).wrapping_add(v.wrapping_mul(b[0]));
    let m = low.wrapping_mul(INVERSE_OF_19) & MASK;
    combine([u, v], a, b, m as u64)
}
