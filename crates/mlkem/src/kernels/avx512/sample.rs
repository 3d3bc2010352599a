//! Rejection sampling and noise.

use core::arch::x86_64::*;

use kemlane_keccak::lanes::Lane;

use super::pack::unpack;
use super::vector::{load, load_short, opaque, set, store};
use crate::field::{Q, table};
use crate::kernels::{Poly, Uniform};

/// Takes 32 candidates at a time straight from the interleaved state, and 16 at the end.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
#[inline(never)] // It is called for every block of every kind of operation.
pub(super) fn uniform<const N: usize>(
    block: &Lane<'_, N>,
    out: &mut Uniform,
    mut filled: usize,
) -> usize {
    for first in [0, 6, 12, 18] {
        let word = |i: usize| match first + i {
            i @ ..21 => block.word(i) as i64,
            _ => 0,
        };
        let bytes = _mm512_setr_epi64(word(0), word(1), word(2), word(3), word(4), word(5), 0, 0);
        let (candidates, in_block) = (candidates(bytes), if first < 18 { !0 } else { 0xffff });
        let accepted = _mm512_mask_cmplt_epu16_mask(in_block, candidates, _mm512_set1_epi16(Q));
        // Merging into the source avoids a false dependency of the zeroing form on Zen 4.
        let kept = _mm512_mask_compress_epi16(candidates, accepted, candidates);
        store(&mut out.0[filled.min(256)..], kept);
        filled += accepted.count_ones() as usize;
    }
    filled
}

/// The 12-bit values in 48 bytes. Unlike [`unpack`], this shifts on a port that shuffles leave free.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn candidates(bytes: __m512i) -> __m512i {
    // Value j starts at byte 3j / 2.
    const SPREAD: [u8; 64] = table![|i| (3 * (i / 2) / 2 + i % 2) as u8; 64];
    let spread = _mm512_permutexvar_epi8(opaque(load(&SPREAD)), bytes);
    let shifted = _mm512_srlv_epi16(spread, _mm512_set1_epi32(4 << 16));
    _mm512_and_si512(shifted, _mm512_set1_epi16(0xfff))
}

/// Each `BITS` = 2η bits are a coefficient. It is looked up in registers, so no address is secret.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub(super) fn noise<const BITS: usize>(bytes: &[u8], out: &mut Poly) {
    let values: &[i16; 64] = &const {
        let half = (1 << (BITS / 2)) - 1;
        table![|i| (i & half).count_ones() as i16 - (i >> (BITS / 2) & half).count_ones() as i16; 64]
    };
    let (low, high) = (opaque(load(values)), opaque(load(&values[32..])));
    for (i, bytes) in bytes[..32 * BITS].chunks_exact(4 * BITS).enumerate() {
        let coefficients = match BITS {
            4 => _mm512_permutexvar_epi16(nibbles(bytes), low),
            _ => _mm512_permutex2var_epi16(low, unpack::<BITS, 0>(load_short(bytes)), high),
        };
        set(out, i, coefficients);
    }
}

/// [`unpack`] for 16 bytes, with one shuffle instead of two.
#[inline]
#[target_feature(enable = "avx512f")]
fn nibbles(bytes: &[u8]) -> __m512i {
    let word = |i: usize| i64::from_le_bytes(bytes.as_chunks().0[i]);
    let wide = opaque(_mm512_cvtepu8_epi32(_mm_set_epi64x(word(1), word(0))));
    _mm512_or_si512(wide, _mm512_slli_epi32::<12>(wide))
}
