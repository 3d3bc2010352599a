//! Eight lanes of SHA-256 on the SHA extensions.
//!
//! `sha256rnds2` can start twice as often as it can finish, so lanes run in interleaved pairs.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::rounds::{K_256, sixteen};

/// The instructions want four words of one lane in a register: ABEF, CDGH, and the block's quarters.
/// Each entry here has those of lanes 0, 4, 1, 5, 2, 6, 3 and 7.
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
        let mut rows = [
            transpose([f, e, b, a]),
            transpose([h, g, d, c]),
            transpose(w0),
            transpose(w1),
            transpose(w2),
            transpose(w3),
        ];
        pairs(&mut rows, busy);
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

/// The 64 rounds of each busy lane.
///
/// The SHA instructions have no VEX form, and Intel's cores stall on them while the upper half of any
/// register is in use. So this has no AVX, and the compiler clears those halves before it calls.
#[inline(never)]
#[target_feature(enable = "sha,ssse3")]
fn pairs(rows: &mut Rows, mut busy: u32) {
    // SAFETY: the sizes are equal, the alignment is less, and both types are plain bits.
    let rows = unsafe { &mut *(&raw mut *rows).cast::<[[__m128i; 8]; 6]>() };
    // SAFETY: plain bits.
    let k = &const { unsafe { transmute::<[u32; 64], [__m128i; 16]>(K_256) } };
    while busy != 0 {
        // A last lane with no partner runs beside itself.
        let (first, rest) = (busy.trailing_zeros(), busy & (busy - 1));
        let second = if rest == 0 { busy } else { rest }.trailing_zeros();
        busy = rest & rest.wrapping_sub(1);
        let places = [first, second].map(|lane| (lane % 4 * 2 + lane / 4 % 2) as usize);
        let mut pair = places.map(|at| Lane {
            abef: rows[0][at],
            cdgh: rows[1][at],
            w: [rows[2][at], rows[3][at], rows[4][at], rows[5][at]],
        });
        sixteen!(|t| {
            pair[0].four_rounds(t, k[t]);
            pair[1].four_rounds(t, k[t]);
        });
        for (lane, at) in pair.iter().zip(places) {
            (rows[0][at], rows[1][at]) = (lane.abef, lane.cdgh);
        }
    }
}

struct Lane {
    abef: __m128i,
    cdgh: __m128i,
    w: [__m128i; 4],
}

impl Lane {
    /// Rounds `4t` to `4t + 3`, and the words for sixteen rounds later.
    #[inline]
    #[target_feature(enable = "sha,ssse3")]
    fn four_rounds(&mut self, t: usize, k: __m128i) {
        let w = [0, 1, 2, 3].map(|i| self.w[(t + i) % 4]);
        let wk = _mm_add_epi32(w[0], k);
        self.cdgh = _mm_sha256rnds2_epu32(self.cdgh, self.abef, wk);
        self.abef = _mm_sha256rnds2_epu32(self.abef, self.cdgh, _mm_shuffle_epi32::<0x0e>(wk));
        if t < 12 {
            let sum = _mm_sha256msg1_epu32(w[0], w[1]);
            let sum = _mm_add_epi32(sum, _mm_alignr_epi8::<4>(w[3], w[2]));
            self.w[t % 4] = _mm_sha256msg2_epu32(sum, w[3]);
        }
    }
}
