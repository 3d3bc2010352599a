//! The transforms and products, as [`constants`] describes them. A polynomial is eight registers,
//! loaded and stored once.
//!
//! Bits p₆…p₄ pick a vector, so their layers need no shuffle. For the other four, one `vpermt2d` per
//! vector regroups each two vectors so that the bit in question picks the vector.

use core::arch::x86_64::*;
use core::array::from_fn;

use super::vector::{get, load, opaque, set};
use crate::field::{Q, Q_INVERSE, table};
use crate::kernels::constants::{self, Z, factors};
use crate::kernels::{Aligned, PRODUCT_BOUND, Poly, debug_assert_within};

type Factors = constants::Factors<32>;

/// Bits p₄…p₀ of the pair in `slot` of `vector` (0 or 1), while `bit` picks the vector.
/// Bit 4 gives the natural order.
const fn pair_in(vector: usize, slot: usize, bit: usize) -> usize {
    ((2 * (slot >> bit) + vector) << bit) + slot % (1 << bit)
}

/// The `vpermt2d` indices that take two vectors from one picking bit to another.
const fn regrouping(from: usize, to: usize) -> [[u32; 16]; 2] {
    table![|vector| table![|slot| {
        let pair = pair_in(vector, slot, to);
        (16 * (pair >> from & 1) + (pair >> (from + 1) << from) + pair % (1 << from)) as u32
    }; 16]; 2]
}

/// Entry `bit` regroups for that bit, from the one before it in the order 4, 3, 2, 1, 0, 4.
static DOWN: Aligned<[[[u32; 16]; 2]; 5]> =
    Aligned(table![|bit| regrouping((bit + 1) % 5, bit); 5]);
/// The same for the order 4, 0, 1, 2, 3, 4.
static UP: Aligned<[[[u32; 16]; 2]; 5]> = Aligned(table![|bit| regrouping((bit + 4) % 5, bit); 5]);

/// The zetas by layer, for each two vectors.
static FORWARD: Aligned<[[Factors; 4]; 7]> = Aligned(table![|bit| table![|two| factors![|slot| {
    constants::forward(32 * two + pair_in(0, slot, if bit < 4 { bit } else { 4 }), bit)
}; 32]; 4]; 7]);

/// The inverse's twiddles for the layers on p₀…p₄.
static INVERSE_WITHIN: Aligned<[Factors; 5]> =
    Aligned(table![|bit| factors![|slot| constants::inverse(pair_in(0, slot, bit), bit); 32]; 5]);

/// Those for the layers on p₅ and p₆, by vector.
static INVERSE_ACROSS: Aligned<[[Factors; 4]; 2]> = Aligned(
    table![|i| table![|j| factors![|slot| constants::inverse(16 * j + slot, 5 + i); 32]; 4]; 2],
);

static INVERSE_SCALE: Aligned<[Factors; 8]> =
    Aligned(table![|j| factors![|slot| constants::inverse_scale(16 * j + slot); 32]; 8]);

/// The NTT. `NOISE` says that `|f| ≤ 3`.
#[target_feature(enable = "avx512bw")]
pub(super) fn forward<const NOISE: bool>(f: &mut Poly) {
    debug_assert_within(f, if NOISE { 3 } else { Q });
    let (m, zetas) = (Modulus::new(), &FORWARD.0);
    let mut v: [_; 8] = from_fn(|j| get(f, j));
    for j in 0..2 {
        let [a, b, c, d] = [v[j], v[j + 2], v[j + 4], v[j + 6]];
        [[v[j], v[j + 2]], [v[j + 4], v[j + 6]]] = if NOISE {
            let times = |v, i: usize| _mm512_mullo_epi16(v, opaque(_mm512_set1_epi16(Z[i])));
            let [low, high] = sum_and_difference([a, times(c, 1)]);
            [
                sum_and_difference([low, _mm512_add_epi16(times(b, 2), times(d, 3))]),
                sum_and_difference([high, _mm512_add_epi16(times(b, 3), times(d, 2))]),
            ]
        } else {
            let [a, c] = m.butterfly([a, c], &zetas[6][0]);
            let [b, d] = m.butterfly([b, d], &zetas[6][0]);
            [
                m.butterfly([a, b], &zetas[5][0]),
                m.butterfly([c, d], &zetas[5][2]),
            ]
        };
    }
    let twos: &mut [[_; 2]] = v.as_chunks_mut().0;
    // Not a loop, which the compiler would keep.
    forward_layer::<4>(m, twos);
    forward_layer::<3>(m, twos);
    forward_layer::<2>(m, twos);
    forward_layer::<1>(m, twos);
    forward_layer::<0>(m, twos);
    (0..8).for_each(|j| set(f, j, v[j]));
}

/// The butterflies on `BIT`, and the regrouping for the next layer.
#[inline]
#[target_feature(enable = "avx512bw")]
fn forward_layer<const BIT: usize>(m: Modulus, twos: &mut [[__m512i; 2]]) {
    for (two, zetas) in twos.iter_mut().zip(&FORWARD.0[BIT]) {
        *two = m.butterfly(*two, zetas);
    }
    for two in twos {
        *two = regroup(*two, &DOWN.0[(BIT + 4) % 5]);
    }
}

#[target_feature(enable = "avx512bw")]
pub(super) fn inverse(f: &mut Poly) {
    debug_assert_within(f, PRODUCT_BOUND);
    let m = Modulus::new();
    let mut v: [_; 8] = from_fn(|j| get(f, j));
    let twos: &mut [[_; 2]] = v.as_chunks_mut().0;
    for two in twos.iter_mut() {
        *two = sum_and_difference(regroup(*two, &UP.0[0]));
    }
    inverse_layer::<1>(m, twos);
    inverse_layer::<2>(m, twos);
    inverse_layer::<3>(m, twos);
    inverse_layer::<4>(m, twos);
    for j in [0, 1, 4, 5] {
        [v[j], v[j + 2]] = m.butterfly([v[j], v[j + 2]], &INVERSE_ACROSS.0[0][j % 2]);
    }
    for j in 0..4 {
        [v[j], v[j + 4]] = m.butterfly([v[j], v[j + 4]], &INVERSE_ACROSS.0[1][j]);
    }
    (0..8).for_each(|j| set(f, j, m.times(v[j], &INVERSE_SCALE.0[j])));
}

/// The regrouping for `BIT`, and its butterflies.
#[inline]
#[target_feature(enable = "avx512bw")]
fn inverse_layer<const BIT: usize>(m: Modulus, twos: &mut [[__m512i; 2]]) {
    for two in twos.iter_mut() {
        *two = regroup(*two, &UP.0[BIT]);
    }
    for two in twos {
        *two = m.butterfly(*two, &INVERSE_WITHIN.0[BIT]);
    }
}

/// Sums the products in 32 bits with `vpmaddwd`, and reduces once.
#[target_feature(enable = "avx512bw")]
pub(super) fn inner_product<const K: usize>(
    a: [&Poly; K],
    b: &[Poly; K],
    twisted: &[Poly; K],
    out: &mut Poly,
) {
    const SWAP_PAIRS: [u8; 64] = table![|i| (i as u8 ^ 2) % 16; 64];
    const EVEN: u64 = 0x3333_3333_3333_3333;
    let swap_pairs = opaque(load(&SWAP_PAIRS));
    let m = Modulus::new();
    for i in 0..8 {
        let [mut c0, mut c1] = [_mm512_setzero_si512(); 2];
        for k in 0..K {
            let (a, b, twisted) = (get(a[k], i), get(&b[k], i), get(&twisted[k], i));
            let swapped = _mm512_shuffle_epi8(a, swap_pairs);
            c0 = _mm512_add_epi32(c0, _mm512_madd_epi16(a, twisted));
            c1 = _mm512_add_epi32(c1, _mm512_madd_epi16(swapped, b));
        }
        let low = _mm512_mask_shuffle_epi8(c0, !EVEN, c1, swap_pairs);
        let high = _mm512_mask_shuffle_epi8(c1, EVEN, c0, swap_pairs);
        let quotient = _mm512_mullo_epi16(low, _mm512_set1_epi16(Q_INVERSE));
        set(
            out,
            i,
            _mm512_sub_epi16(high, _mm512_mulhi_epi16(quotient, m.0)),
        );
    }
}

/// q in every element.
#[derive(Clone, Copy)]
struct Modulus(__m512i);

impl Modulus {
    #[inline]
    #[target_feature(enable = "avx512bw")]
    fn new() -> Self {
        Self(opaque(_mm512_set1_epi16(Q)))
    }

    /// [`Factor::times`](crate::field::Factor::times).
    #[inline]
    #[target_feature(enable = "avx512bw")]
    fn times(self, x: __m512i, factors: &Factors) -> __m512i {
        let quotient = _mm512_mullo_epi16(x, load(&factors.companions));
        let high = _mm512_mulhi_epi16(x, load(&factors.scaled));
        _mm512_sub_epi16(high, _mm512_mulhi_epi16(quotient, self.0))
    }

    #[inline]
    #[target_feature(enable = "avx512bw")]
    fn butterfly(self, [a, b]: [__m512i; 2], zetas: &Factors) -> [__m512i; 2] {
        sum_and_difference([a, opaque(self.times(b, zetas))])
    }
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn sum_and_difference([a, b]: [__m512i; 2]) -> [__m512i; 2] {
    [_mm512_add_epi16(a, b), _mm512_sub_epi16(a, b)]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn regroup([a, b]: [__m512i; 2], [first, second]: &[[u32; 16]; 2]) -> [__m512i; 2] {
    [
        opaque(_mm512_permutex2var_epi32(a, load(first), b)),
        opaque(_mm512_permutex2var_epi32(a, load(second), b)),
    ]
}
