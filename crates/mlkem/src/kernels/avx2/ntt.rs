//! The transforms and products, as [`constants`] describes them.
//!
//! Bits p₆…p₃ pick a vector, so their layers need no shuffle. For the other three, two vectors trade
//! elements until the bit in question picks the vector. The NTT takes 168 multiplies, that of noise
//! 140, and the inverse 192 with its scaling.

use core::arch::x86_64::*;
use core::array::from_fn;

use super::vector::{get, load, opaque, set};
use crate::field::{Q, Q_INVERSE, bit_rev7, table, zeta_to};
use crate::kernels::constants::{self, Z, factors};
use crate::kernels::{PRODUCT_BOUND, Poly, debug_assert_within};

type Factors = constants::Factors<16>;

/// Bits p₃…p₀ of the pair in `slot` of the first vector, while bit `bit` picks the vector.
const fn pair_in(slot: usize, bit: usize) -> usize {
    let (half, quad, double) = (slot >> 2, slot >> 1 & 1, slot & 1);
    match bit {
        2 => half << 3 | quad << 1 | double,
        1 => half << 3 | double << 2 | quad,
        _ => half << 3 | quad << 2 | double << 1,
    }
}

/// The zetas of the layers on p₆…p₃, by algorithm 9's numbering.
static ACROSS: [Factors; 16] = table![|i| factors![|_slot| zeta_to(bit_rev7(i)); 16]; 16];

/// The zetas of the layers on p₀, p₁ and p₂, for each two vectors.
static WITHIN: [[Factors; 3]; 8] = table![|two| table![|bit| factors![|slot| {
    constants::forward(16 * two + pair_in(slot, bit), bit)
}; 16]; 3]; 8];

#[target_feature(enable = "avx2")]
pub(super) fn forward(f: &mut Poly) {
    debug_assert_within(f, Q);
    let m = Modulus::new();
    for i in 0..4 {
        let mut v: [_; 4] = from_fn(|j| get(f, i + 4 * j));
        [v[0], v[2]] = m.butterfly([v[0], v[2]], &ACROSS[1]);
        [v[1], v[3]] = m.butterfly([v[1], v[3]], &ACROSS[1]);
        [v[0], v[1]] = m.butterfly([v[0], v[1]], &ACROSS[2]);
        [v[2], v[3]] = m.butterfly([v[2], v[3]], &ACROSS[3]);
        (0..4).for_each(|j| set(f, i + 4 * j, v[j]));
    }
    last_five_layers(f);
}

#[target_feature(enable = "avx2")]
pub(super) fn forward_of_noise(f: &mut Poly) {
    debug_assert_within(f, 3);
    let times = |v, i: usize| _mm256_mullo_epi16(v, opaque(_mm256_set1_epi16(Z[i])));
    for i in 0..4 {
        let [a, b, c, d] = from_fn(|j| get(f, i + 4 * j));
        let [low, high] = sum_and_difference([a, times(c, 1)]);
        let [v0, v1] = sum_and_difference([low, _mm256_add_epi16(times(b, 2), times(d, 3))]);
        let [v2, v3] = sum_and_difference([high, _mm256_add_epi16(times(b, 3), times(d, 2))]);
        (0..4).for_each(|j| set(f, i + 4 * j, [v0, v1, v2, v3][j]));
    }
    last_five_layers(f);
}

#[target_feature(enable = "avx2")]
fn last_five_layers(f: &mut Poly) {
    let m = Modulus::new();
    for half in 0..2 {
        let mut v: [_; 8] = from_fn(|j| get(f, 8 * half + j));
        for j in [0, 1, 4, 5] {
            [v[j], v[j + 2]] = m.butterfly([v[j], v[j + 2]], &ACROSS[4 + 2 * half + j / 4]);
        }
        let twos: &mut [[_; 2]] = v.as_chunks_mut().0;
        for (j, two) in twos.iter_mut().enumerate() {
            *two = trade_halves(m.butterfly(*two, &ACROSS[8 + 4 * half + j]));
        }
        for bit in (0..3).rev() {
            for (j, two) in twos.iter_mut().enumerate() {
                *two = interleave(m.butterfly(*two, &WITHIN[4 * half + j][bit]));
            }
        }
        for (j, two) in twos.iter().enumerate() {
            let [a, b] = trade_halves(*two);
            set(f, 8 * half + 2 * j, a);
            set(f, 8 * half + 2 * j + 1, b);
        }
    }
}

/// The layers on p₁ and p₂. That on p₀ multiplies by 1.
static INVERSE_WITHIN: [Factors; 2] =
    table![|i| factors![|slot| constants::inverse(pair_in(slot, i + 1), i + 1); 16]; 2];

/// The layer that joins vectors `j` and `j + distance` uses entry `distance + j % distance`.
static INVERSE_ACROSS: [Factors; 16] = table![|i| factors![|slot| {
    constants::inverse(8 * i + slot, 3 + (i | 1).ilog2() as usize)
}; 16]; 16];

static INVERSE_SCALE: [Factors; 16] =
    table![|i| factors![|slot| constants::inverse_scale(8 * i + slot); 16]; 16];

#[target_feature(enable = "avx2")]
pub(super) fn inverse(f: &mut Poly) {
    debug_assert_within(f, PRODUCT_BOUND);
    let m = Modulus::new();
    for half in 0..2 {
        let mut v: [_; 8] = from_fn(|j| get(f, 8 * half + j));
        let twos: &mut [[_; 2]] = v.as_chunks_mut().0;
        for two in twos.iter_mut() {
            *two = sum_and_difference(deinterleave(trade_halves(*two)));
        }
        for factors in &INVERSE_WITHIN {
            for two in twos.iter_mut() {
                *two = m.butterfly(deinterleave(*two), factors);
            }
        }
        for two in twos.iter_mut() {
            *two = m.butterfly(trade_halves(*two), &INVERSE_ACROSS[1]);
        }
        for j in [0, 1, 4, 5] {
            [v[j], v[j + 2]] = m.butterfly([v[j], v[j + 2]], &INVERSE_ACROSS[2 + j % 2]);
        }
        (0..8).for_each(|j| set(f, 8 * half + j, v[j]));
    }
    for i in 0..4 {
        let mut v: [_; 4] = from_fn(|j| get(f, i + 4 * j));
        [v[0], v[1]] = m.butterfly([v[0], v[1]], &INVERSE_ACROSS[4 + i]);
        [v[2], v[3]] = m.butterfly([v[2], v[3]], &INVERSE_ACROSS[4 + i]);
        [v[0], v[2]] = m.butterfly([v[0], v[2]], &INVERSE_ACROSS[8 + i]);
        [v[1], v[3]] = m.butterfly([v[1], v[3]], &INVERSE_ACROSS[12 + i]);
        (0..4).for_each(|j| set(f, i + 4 * j, m.times(v[j], &INVERSE_SCALE[i + 4 * j])));
    }
}

/// Sums the products in 32 bits with `vpmaddwd`, and reduces once.
#[target_feature(enable = "avx2")]
pub(super) fn inner_product<const K: usize>(
    a: [&Poly; K],
    b: &[Poly; K],
    twisted: &[Poly; K],
    out: &mut Poly,
) {
    const SWAP_PAIRS: [u8; 32] = table![|i| (i as u8 ^ 2) % 16; 32];
    let swap_pairs = opaque(load(&SWAP_PAIRS));
    let swap = |v| _mm256_shuffle_epi8(v, swap_pairs);
    let m = Modulus::new();
    for i in 0..16 {
        let [mut c0, mut c1] = [_mm256_setzero_si256(); 2];
        for k in 0..K {
            let a = get(a[k], i);
            c0 = _mm256_add_epi32(c0, _mm256_madd_epi16(a, get(&twisted[k], i)));
            c1 = _mm256_add_epi32(c1, _mm256_madd_epi16(swap(a), get(&b[k], i)));
        }
        let low = _mm256_blend_epi16::<0xaa>(c0, swap(c1));
        let high = _mm256_blend_epi16::<0xaa>(swap(c0), c1);
        let quotient = _mm256_mullo_epi16(low, _mm256_set1_epi16(Q_INVERSE));
        set(
            out,
            i,
            _mm256_sub_epi16(high, _mm256_mulhi_epi16(quotient, m.0)),
        );
    }
}

/// q in every element.
#[derive(Clone, Copy)]
struct Modulus(__m256i);

impl Modulus {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new() -> Self {
        Self(opaque(_mm256_set1_epi16(Q)))
    }

    /// [`Factor::times`](crate::field::Factor::times).
    #[inline]
    #[target_feature(enable = "avx2")]
    fn times(self, x: __m256i, factors: &Factors) -> __m256i {
        let quotient = _mm256_mullo_epi16(x, load(&factors.companions));
        let high = _mm256_mulhi_epi16(x, load(&factors.scaled));
        _mm256_sub_epi16(high, _mm256_mulhi_epi16(quotient, self.0))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn butterfly(self, [a, b]: [__m256i; 2], zetas: &Factors) -> [__m256i; 2] {
        sum_and_difference([a, opaque(self.times(b, zetas))])
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn sum_and_difference([a, b]: [__m256i; 2]) -> [__m256i; 2] {
    [_mm256_add_epi16(a, b), _mm256_sub_epi16(a, b)]
}

/// Swaps the bit that picks the vector with the one that picks the 128-bit half.
#[inline]
#[target_feature(enable = "avx2")]
fn trade_halves([a, b]: [__m256i; 2]) -> [__m256i; 2] {
    [
        opaque(_mm256_permute2x128_si256::<0x20>(a, b)),
        opaque(_mm256_permute2x128_si256::<0x31>(a, b)),
    ]
}

/// Rotates three bits: the one that picked the 64-bit quad now picks the vector.
#[inline]
#[target_feature(enable = "avx2")]
fn interleave([a, b]: [__m256i; 2]) -> [__m256i; 2] {
    [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)]
}

/// Undoes [`interleave`].
#[inline]
#[target_feature(enable = "avx2")]
fn deinterleave([a, b]: [__m256i; 2]) -> [__m256i; 2] {
    let (a, b) = (_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
    [
        _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(a, b)),
        _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(a, b)),
    ]
}
