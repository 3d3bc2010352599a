//! Rejection sampling and noise.

use core::arch::aarch64::*;

use kemlane_keccak::lanes::Lane;

use super::pack::unpack;
use super::vector::{load, load_bytes, opaque, set, store_bytes};
use crate::field::{Q, table};
use crate::kernels::constants::KEEP;
use crate::kernels::{Poly, Uniform};

/// Reads the block straight from the interleaved state, and has no branch to mispredict.
#[target_feature(enable = "neon")]
pub(super) fn uniform<const N: usize>(
    block: &Lane<'_, N>,
    out: &mut Uniform,
    mut filled: usize,
) -> usize {
    // Three words make two vectors, from words (0, 1) and (1, 2). Candidate j starts at byte 3j / 2.
    const SPREAD: [[u8; 16]; 2] =
        table![|half| table![|i| (4 * half + 3 * (i / 2) / 2 + i % 2) as u8; 16]; 2];
    let shifts = load(&const { table![|j| -4 * (j as i16 % 2); 8] });
    // Summed over the accepted candidates, these give their mask in one byte and count in the other.
    let weights = opaque(load(&const { table![|j| 0x100i16 | 1 << j; 8] }));
    for first in [0, 3, 6, 9, 12, 15, 18] {
        for (half, spread) in SPREAD.iter().enumerate() {
            let word = |i: usize| vcreate_u8(block.word(first + half + i));
            let bytes = vqtbl1q_u8(vcombine_u8(word(0), word(1)), load_bytes(spread));
            let candidates = vandq_s16(
                vshlq_s16(vreinterpretq_s16_u8(bytes), shifts),
                vdupq_n_s16(0xfff),
            );

            let accepted = vreinterpretq_s16_u16(vcltq_s16(candidates, vdupq_n_s16(Q)));
            let [mask, count] = vaddvq_s16(vandq_s16(accepted, weights)).to_le_bytes();
            let keep = load_bytes(&KEEP.0[usize::from(mask)]);
            let kept = vqtbl1q_u8(vreinterpretq_u8_s16(candidates), keep);
            store_bytes(&mut out.0[filled.min(256)..], kept);
            filled += usize::from(count);
        }
    }
    filled
}

/// Each nibble is a coefficient. `tbl` looks it up in a register, so no address is secret.
#[target_feature(enable = "neon")]
pub(super) fn noise_eta2(bytes: &[u8; 128], out: &mut Poly) {
    const VALUES: [u8; 16] =
        table![|i| (i & 3).count_ones().wrapping_sub((i & 12).count_ones()) as u8; 16];
    let value = |nibbles| vqtbl1q_s8(vreinterpretq_s8_u8(load_bytes(&VALUES)), nibbles);
    for i in 0..8 {
        let bytes = load_bytes(&bytes[16 * i..]);
        let (even, odd) = (
            value(vandq_u8(bytes, vdupq_n_u8(0xf))),
            value(vshrq_n_u8::<4>(bytes)),
        );
        for (j, v) in [vzip1q_s8(even, odd), vzip2q_s8(even, odd)]
            .into_iter()
            .enumerate()
        {
            set(out, 4 * i + 2 * j, vmovl_s8(vget_low_s8(v)));
            set(out, 4 * i + 2 * j + 1, vmovl_high_s8(v));
        }
    }
}

/// Each six bits are a coefficient: the set bits of three, less those of the other three.
#[target_feature(enable = "neon")]
pub(super) fn noise_eta3(bytes: &[u8], out: &mut Poly) {
    // With the second three inverted, the count of set bits is the coefficient plus 3.
    unpack::<6>(bytes, 0, |i, six| {
        let counts = vcntq_u8(vreinterpretq_u8_s16(veorq_s16(six, vdupq_n_s16(0b111_000))));
        set(
            out,
            i,
            vsubq_s16(vreinterpretq_s16_u8(counts), vdupq_n_s16(3)),
        );
    });
}
