//! The transforms and products, as [`constants`] describes them.
//!
//! Bits p₆…p₂ pick a vector, so their layers need no shuffle. For the other two, two vectors trade
//! elements until the bit in question picks the vector. Each transform makes two passes, on eight
//! vectors at a time. The NTT takes 336 multiplies, that of noise 280, and the inverse 384.
//!
//! Products are Montgomery's, so the bounds proved in [`constants`] hold. Barrett's would take as
//! many multiplies, and grow enough to need a reduction.

use core::arch::aarch64::*;
use core::array::from_fn;

use super::vector::{get, load, opaque, set};
use crate::field::{Q, Q_INVERSE, bit_rev7, table, zeta_to};
use crate::kernels::constants::{self, Z, factors};
use crate::kernels::{PRODUCT_BOUND, Poly, debug_assert_within};

type Factors = constants::Factors<8>;

/// Bits p₂…p₀ of the pair in `slot` of the first vector, while bit `bit` picks the vector.
const fn pair_in(slot: usize, bit: usize) -> usize {
    (slot >> 1) << 2 | (slot & 1) << (1 - bit)
}

/// The zetas of the layers on p₆…p₂, by algorithm 9's numbering.
static ACROSS: [Factors; 32] = table![|i| factors![|_slot| zeta_to(bit_rev7(i)); 8]; 32];

/// The zetas of the layers on p₀ and p₁, for each two vectors.
static WITHIN: [[Factors; 2]; 16] = table![|two| table![|bit| factors![|slot| {
    constants::forward(8 * two + pair_in(slot, bit), bit)
}; 8]; 2]; 16];

#[target_feature(enable = "neon")]
pub(super) fn forward(f: &mut Poly) {
    debug_assert_within(f, Q);
    for i in groups() {
        let mut v = from_fn(|j| get(f, i + 4 * j));
        layer::<4>(&mut v, |_| &ACROSS[1]);
        layer::<2>(&mut v, |j| &ACROSS[2 + j / 4]);
        layer::<1>(&mut v, |j| &ACROSS[4 + j / 2]);
        (0..8).for_each(|j| set(f, i + 4 * j, v[j]));
    }
    last_four_layers(f);
}

#[target_feature(enable = "neon")]
pub(super) fn forward_of_noise(f: &mut Poly) {
    debug_assert_within(f, 3);
    let times = |v, i: usize| vmulq_n_s16(v, Z[i]);
    for i in groups() {
        let mut v = from_fn(|j| get(f, i + 4 * j));
        for j in 0..2 {
            let [a, b, c, d] = from_fn(|quarter| v[j + 2 * quarter]);
            let [low, high] = sum_and_difference([a, times(c, 1)]);
            [v[j], v[j + 2]] = sum_and_difference([low, vaddq_s16(times(b, 2), times(d, 3))]);
            [v[j + 4], v[j + 6]] = sum_and_difference([high, vaddq_s16(times(b, 3), times(d, 2))]);
        }
        layer::<1>(&mut v, |j| &ACROSS[4 + j / 2]);
        (0..8).for_each(|j| set(f, i + 4 * j, v[j]));
    }
    last_four_layers(f);
}

#[target_feature(enable = "neon")]
fn last_four_layers(f: &mut Poly) {
    for i in groups() {
        let mut v = from_fn(|j| get(f, 8 * i + j));
        layer::<2>(&mut v, |j| &ACROSS[8 + 2 * i + j / 4]);
        layer::<1>(&mut v, |j| &ACROSS[16 + 4 * i + j / 2]);
        in_twos(&mut v, |two| trade_halves(two));
        layer::<1>(&mut v, |j| &WITHIN[4 * i + j / 2][1]);
        in_twos(&mut v, |two| trade_pairs(two));
        layer::<1>(&mut v, |j| &WITHIN[4 * i + j / 2][0]);
        in_twos(&mut v, |two| interleave(two));
        (0..8).for_each(|j| set(f, 8 * i + j, v[j]));
    }
}

/// The layer on p₁. That on p₀ multiplies by 1.
static INVERSE_WITHIN: Factors = factors![|slot| constants::inverse(pair_in(slot, 1), 1); 8];

/// The layer that joins vectors `j` and `j + distance` uses entry `distance + j % distance`.
static INVERSE_ACROSS: [Factors; 32] = table![|i| factors![|slot| {
    constants::inverse(4 * i + slot, 2 + (i | 1).ilog2() as usize)
}; 8]; 32];

static INVERSE_SCALE: [Factors; 32] =
    table![|i| factors![|slot| constants::inverse_scale(4 * i + slot); 8]; 32];

#[target_feature(enable = "neon")]
pub(super) fn inverse(f: &mut Poly) {
    debug_assert_within(f, PRODUCT_BOUND);
    for i in groups() {
        let mut v = from_fn(|j| get(f, 8 * i + j));
        in_twos(&mut v, |two| {
            trade_pairs(sum_and_difference(deinterleave(two)))
        });
        layer::<1>(&mut v, |_| &INVERSE_WITHIN);
        in_twos(&mut v, |two| trade_halves(two));
        layer::<1>(&mut v, |_| &INVERSE_ACROSS[1]);
        layer::<2>(&mut v, |j| &INVERSE_ACROSS[2 + j % 2]);
        layer::<4>(&mut v, |j| &INVERSE_ACROSS[4 + j]);
        (0..8).for_each(|j| set(f, 8 * i + j, v[j]));
    }
    for i in groups() {
        let mut v = from_fn(|j| get(f, i + 4 * j));
        layer::<2>(&mut v, |j| &INVERSE_ACROSS[8 + i + 4 * (j % 2)]);
        layer::<4>(&mut v, |j| &INVERSE_ACROSS[16 + i + 4 * j]);
        for (j, v) in v.into_iter().enumerate() {
            set(f, i + 4 * j, times(v, &INVERSE_SCALE[i + 4 * j]));
        }
    }
}

/// Sums the products in 32 bits, and reduces once.
#[target_feature(enable = "neon")]
pub(super) fn inner_product<const K: usize>(
    a: [&Poly; K],
    b: &[Poly; K],
    twisted: &[Poly; K],
    out: &mut Poly,
) {
    let add_products = |[front, back]: [_; 2], x, y| {
        let front = vmlal_s16(front, vget_low_s16(x), vget_low_s16(y));
        [front, vmlal_high_s16(back, x, y)]
    };
    let add_pairs = |[front, back]: [_; 2]| vreinterpretq_s16_s32(vpaddq_s32(front, back));
    for i in 0..32 {
        let [mut c0, mut c1] = [[vdupq_n_s32(0); 2]; 2];
        for k in 0..K {
            let a = get(a[k], i);
            c0 = add_products(c0, a, get(&twisted[k], i));
            c1 = add_products(c1, opaque(vrev32q_s16(a)), get(&b[k], i));
        }
        let (c0, c1) = (add_pairs(c0), add_pairs(c1));
        let (low, high) = (vtrn1q_s16(c0, c1), vtrn2q_s16(c0, c1));
        let doubled = vqdmulhq_n_s16(vmulq_n_s16(low, Q_INVERSE), Q);
        set(out, i, vsubq_s16(high, vshrq_n_s16::<1>(doubled)));
    }
}

/// Numbers a pass's four groups of vectors. The optimiser must not see the count: it would unroll
/// the pass, load several groups at once, and spill them.
#[inline(always)]
fn groups() -> impl Iterator<Item = usize> {
    (0..core::hint::black_box(4)).map(|i: usize| i % 4)
}

/// [`Factor::times`](crate::field::Factor::times). `sqdmulh` doubles, and `shsub` halves again.
#[inline]
#[target_feature(enable = "neon")]
fn times(x: int16x8_t, factors: &Factors) -> int16x8_t {
    let quotient = vmulq_s16(x, load(&factors.companions));
    let high = vqdmulhq_s16(x, load(&factors.scaled));
    vhsubq_s16(high, vqdmulhq_n_s16(quotient, Q))
}

/// The four butterflies that join vectors `j` and `j + DISTANCE`, each with `zetas(j)`.
#[inline]
#[target_feature(enable = "neon")]
fn layer<const DISTANCE: usize>(v: &mut [int16x8_t; 8], zetas: impl Fn(usize) -> &'static Factors) {
    for n in 0..4 {
        let j = n + n / DISTANCE * DISTANCE;
        [v[j], v[j + DISTANCE]] = sum_and_difference([v[j], times(v[j + DISTANCE], zetas(j))]);
    }
}

#[inline(always)]
fn in_twos(v: &mut [int16x8_t; 8], f: impl Fn([int16x8_t; 2]) -> [int16x8_t; 2]) {
    for two in v.as_chunks_mut().0 {
        *two = f(*two);
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn sum_and_difference([a, b]: [int16x8_t; 2]) -> [int16x8_t; 2] {
    [vaddq_s16(a, b), vsubq_s16(a, b)]
}

/// Swaps the bit that picks the vector with the one that picks the 64-bit half.
#[inline]
#[target_feature(enable = "neon")]
fn trade_halves(two: [int16x8_t; 2]) -> [int16x8_t; 2] {
    let [a, b] = two.map(|v| vreinterpretq_s64_s16(v));
    [vtrn1q_s64(a, b), vtrn2q_s64(a, b)].map(|v| opaque(vreinterpretq_s16_s64(v)))
}

/// Swaps the bit that picks the vector with the one that picks the pair within a half.
#[inline]
#[target_feature(enable = "neon")]
fn trade_pairs(two: [int16x8_t; 2]) -> [int16x8_t; 2] {
    let [a, b] = two.map(|v| vreinterpretq_s32_s16(v));
    [vtrn1q_s32(a, b), vtrn2q_s32(a, b)].map(|v| vreinterpretq_s16_s32(v))
}

/// Undoes [`trade_halves`] followed by [`trade_pairs`].
#[inline]
#[target_feature(enable = "neon")]
fn interleave(two: [int16x8_t; 2]) -> [int16x8_t; 2] {
    let [a, b] = two.map(|v| vreinterpretq_s32_s16(v));
    [vzip1q_s32(a, b), vzip2q_s32(a, b)].map(|v| vreinterpretq_s16_s32(v))
}

/// Undoes [`interleave`].
#[inline]
#[target_feature(enable = "neon")]
fn deinterleave(two: [int16x8_t; 2]) -> [int16x8_t; 2] {
    let [a, b] = two.map(|v| vreinterpretq_s32_s16(v));
    [vuzp1q_s32(a, b), vuzp2q_s32(a, b)].map(|v| vreinterpretq_s16_s32(v))
}
