//! Eight lanes of SHA-256 on the SHA extensions.
//!
//! `sha256rnds2` can start two to four times as often as it can finish, so four lanes are interleaved.
//! That is assembly, because the compiler takes them apart again to save registers.

use core::arch::{naked_asm, x86_64::*};
use core::mem::transmute;

use super::rounds::K_256;

/// The instructions want four words of one lane in a register: ABEF, CDGH, and the block's quarters.
/// Lanes 0 to 3 are in the lower halves of each row, and the others in the upper.
type Rows = [[__m256i; 4]; 6];

/// Inlined, so that the compiler drops the shuffles of words that are constant or unused.
///
/// # Safety
/// The CPU must have AVX2 and the SHA extensions.
#[inline(always)]
pub(super) unsafe fn compress(state: &mut [[u32; 8]; 8], block: &[[u32; 8]; 16], busy: u32) {
    // SAFETY: the caller vouches for the instructions. Words and vectors are plain bits.
    unsafe {
        let [a, b, c, d, e, f, g, h] = transmute::<[[u32; 8]; 8], [__m256i; 8]>(*state);
        let [w0, w1, w2, w3] = transmute::<[[u32; 8]; 16], [[__m256i; 4]; 4]>(*block);
        let mut rows: Rows = [
            transpose([f, e, b, a]),
            transpose([h, g, d, c]),
            transpose(w0),
            transpose(w1),
            transpose(w2),
            transpose(w3),
        ];
        for half in (0..2).filter(|half| busy >> (4 * half) & 0xf != 0) {
            four_lanes((&raw mut rows).cast::<__m128i>().add(half), &K_256);
        }
        let ([f1, e1, b1, a1], [h1, g1, d1, c1]) = (transpose(rows[0]), transpose(rows[1]));
        let mut after = [a1, b1, c1, d1, e1, f1, g1, h1];
        for (after, before) in after.iter_mut().zip([a, b, c, d, e, f, g, h]) {
            *after = _mm256_add_epi32(*after, before);
        }
        *state = transmute::<[__m256i; 8], [[u32; 8]; 8]>(after);
    }
}

/// Each half of the four vectors is a 4 × 4 matrix.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    [
        _mm256_unpacklo_epi64(ab_low, cd_low),
        _mm256_unpackhi_epi64(ab_low, cd_low),
        _mm256_unpacklo_epi64(ab_high, cd_high),
        _mm256_unpackhi_epi64(ab_high, cd_high),
    ]
}

/// The SHA instructions have no VEX form, and Intel's cores stall on them while the upper half of any
/// register is in use. The compiler clears those halves before a call.
#[unsafe(naked)]
unsafe extern "sysv64" fn four_lanes(rows: *mut __m128i, constants: &[u32; 64]) {
    naked_asm!(include_str!("sha_ni.s"))
}
