//! Rejection sampling and noise.

use core::arch::x86_64::*;

use kemlane_keccak::lanes::Lane;

use super::pack::unpack;
use super::vector::{load, load_half, opaque, set, store_half};
use crate::field::{Q, table};
use crate::kernels::constants::KEEP;
use crate::kernels::{Poly, Uniform};

/// Reads the block straight from the interleaved state, and has no branch to mispredict.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
#[inline(never)] // It is called for every block of every kind of operation.
pub(super) fn uniform<const N: usize>(
    block: &Lane<'_, N>,
    out: &mut Uniform,
    mut filled: usize,
) -> usize {
    let q = opaque(_mm256_set1_epi16(Q));
    // 32 candidates a round, which is what `out` has spare room for, and 16 in the last.
    for round in 0..4 {
        let first = candidates(block, 6 * round);
        let second = if round < 3 {
            candidates(block, 6 * round + 3)
        } else {
            q
        };
        let below_q = _mm256_packs_epi16(_mm256_sub_epi16(first, q), _mm256_sub_epi16(second, q));
        let masks = _mm256_movemask_epi8(below_q).to_le_bytes();

        filled = filled.min(256);
        let mut keep = |eight: __m128i, mask: u8| {
            let kept = _mm_shuffle_epi8(eight, load_half(&KEEP.0[usize::from(mask)]));
            store_half(&mut out.0[filled..], kept);
            filled += u32::from(mask).count_ones() as usize;
        };
        keep(_mm256_castsi256_si128(first), masks[0]);
        keep(_mm256_extracti128_si256::<1>(first), masks[2]);
        if round < 3 {
            keep(_mm256_castsi256_si128(second), masks[1]);
            keep(_mm256_extracti128_si256::<1>(second), masks[3]);
        }
    }
    filled
}

/// The sixteen 12-bit values in three words from `first` on.
#[inline]
#[target_feature(enable = "avx2")]
fn candidates<const N: usize>(block: &Lane<'_, N>, first: usize) -> __m256i {
    // The halves hold words (0, 1) and (2, 1). Value j starts at byte 3j / 2.
    const SPREAD: [u8; 32] = table![|i| (3 * (i / 2) / 2 + i % 2) as u8 % 16; 32];
    let word = |i: usize| opaque(_mm256_set1_epi64x(block.word(first + i) as i64));
    let words = _mm256_blend_epi32::<0b0000_0011>(word(1), word(0));
    let words = opaque(_mm256_blend_epi32::<0b0011_0000>(words, word(2)));
    let spread = _mm256_shuffle_epi8(words, load(&SPREAD));
    let left_aligned = _mm256_mullo_epi16(spread, opaque(_mm256_set1_epi32(0x0001_0010)));
    _mm256_srli_epi16::<4>(left_aligned)
}

/// Each nibble is a coefficient. `vpshufb` looks it up in a register, so no address is secret.
#[target_feature(enable = "avx2")]
pub(super) fn noise_eta2(bytes: &[u8; 128], out: &mut Poly) {
    const PLUS_TWO: [u8; 32] =
        table![|i| (2 + (i & 3).count_ones() - (i & 12).count_ones()) as u8; 32];
    let plus_two = |v| {
        let nibbles = _mm256_and_si256(v, _mm256_set1_epi8(0xf));
        _mm256_shuffle_epi8(load(&PLUS_TWO), nibbles)
    };
    let zero = _mm256_setzero_si256();
    for i in 0..4 {
        // Unpacking stays within halves, so first give each half its share of all four vectors.
        let order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
        let bytes = _mm256_permutevar8x32_epi32(load(&bytes[32 * i..]), order);
        let (even, odd) = (plus_two(bytes), plus_two(_mm256_srli_epi16::<4>(bytes)));
        let (front, back) = (
            _mm256_unpacklo_epi8(even, odd),
            _mm256_unpackhi_epi8(even, odd),
        );
        let widened = [
            _mm256_unpacklo_epi8(front, zero),
            _mm256_unpackhi_epi8(front, zero),
            _mm256_unpacklo_epi8(back, zero),
            _mm256_unpackhi_epi8(back, zero),
        ];
        for (j, v) in widened.into_iter().enumerate() {
            set(out, 4 * i + j, _mm256_sub_epi16(v, _mm256_set1_epi16(2)));
        }
    }
}

/// Each six bits are a coefficient: the set bits of three, less those of the other three.
#[target_feature(enable = "avx2")]
pub(super) fn noise_eta3(bytes: &[u8], out: &mut Poly) {
    const SET_BITS: [u8; 32] = table![|i| (i & 7).count_ones() as u8; 32];
    let bytes = &bytes[..192];
    let count = |v| _mm256_shuffle_epi8(load(&SET_BITS), _mm256_and_si256(v, _mm256_set1_epi16(7)));
    for i in 0..16 {
        let six = unpack::<6>(bytes, i);
        let (x, y) = (_mm256_srli_epi16::<10>(six), _mm256_srli_epi16::<13>(six));
        set(out, i, _mm256_sub_epi16(count(x), count(y)));
    }
}
