//! Noise, compression and byte encoding. Sixteen coefficients of D bits are D rows of 16-bit words,
//! so every field lies at the same place in each element and shifts do all the work.

use super::Wide;
use super::ntt::shrink;
use super::vector::{Vector, Ways};
use crate::field::{Q, table};
use crate::kernels::constants::reciprocal;

/// SamplePolyCBD_η (algorithm 8) of 32η words.
pub(super) fn sample_noise<B: Ways>(b: B, words: &[B::Row], f: &mut Wide<B>) {
    const SET_BITS: [u8; 16] = table![|i| i.count_ones() as u8; 16];
    vectorised!(b, {
        if words.len() == 64 {
            for (word, f) in words.iter().zip(f.as_chunks_mut::<4>().0) {
                let four = noise_eta2(b, word);
                unrolled!(j < 4, f[j] = four[j].row());
            }
            return;
        }
        let set_bits = b.gather(|_| &SET_BITS);
        for (words, f) in (words.as_chunks::<6>().0.iter()).zip(f.as_chunks_mut::<16>().0) {
            unrolled!(j < 16, {
                let (x, y) = (
                    field(b, words, 6 * j, 3, 0),
                    field(b, words, 6 * j + 3, 3, 0),
                );
                f[j] = (set_bits.look_up(x) - set_bits.look_up(y)).row();
            });
        }
    });
}

/// The four coefficients in one word of noise with η = 2.
#[inline(always)]
pub(super) fn noise_eta2<B: Ways>(b: B, word: &B::Row) -> [B::Vector; 4] {
    const VALUES: [u8; 16] =
        table![|i| (i & 3).count_ones().wrapping_sub((i & 12).count_ones()) as u8; 16];
    let (values, word, nibbles) = (b.gather(|_| &VALUES), b.load(word), b.splat(0x0f0f));
    let even = values.look_up(word & nibbles);
    let odd = values.look_up(word >> 4 & nibbles);
    [
        (even << 8).shr_signed(8),
        (odd << 8).shr_signed(8),
        even.shr_signed(8),
        odd.shr_signed(8),
    ]
}

/// ByteEncode_d into 16d words. `value(i, j)` is coefficient `16i + j`, and is called in order.
#[inline(always)]
pub(super) fn encode<B: Ways>(
    b: B,
    d: usize,
    words: &mut [B::Row],
    mut value: impl FnMut(usize, usize) -> B::Vector,
) {
    let words = &mut words[..16 * d];
    for i in 0..16 {
        let mut word = b.splat(0);
        unrolled!(j < 16, {
            let (x, shift) = (value(i, j), d * j % 16);
            word = if shift == 0 { x } else { word | x << shift };
            if shift + d >= 16 {
                words[d * i + d * j / 16] = word.row();
                word = x >> (16 - shift);
            }
        });
    }
}

/// Decompress_d of value `j` in `words`.
#[inline(always)]
pub(super) fn decompress<B: Ways>(b: B, d: usize, words: &[B::Row], j: usize) -> B::Vector {
    match d {
        1 => (b.load(&words[0]) << (15 - j)).shr_signed(15) & b.splat(Q / 2 + 1),
        _ => field(b, words, d * j, d, 15 - d).mul_rounded(b.splat(Q)),
    }
}

/// The `len` bits from bit `start` of `words`, moved to bit `to`.
#[inline(always)]
fn field<B: Ways>(b: B, words: &[B::Row], start: usize, len: usize, to: usize) -> B::Vector {
    let (word, from) = (b.load(&words[start / 16]), start % 16);
    let mut x = word >> from.saturating_sub(to) << to.saturating_sub(from);
    if from + len > 16 {
        x = x | b.load(&words[start / 16 + 1]) << (16 - from + to);
    }
    x & b.splat(((1 << len) - 1) << to)
}

/// Compress_d, for `|x| ≤ COMPRESS_BOUND`. The first quotient is the rounded one or one less.
#[inline(always)]
pub(super) fn compress<B: Ways>(b: B, d: usize, x: B::Vector) -> B::Vector {
    const RECIPROCALS: [i16; 12] = table![|d| reciprocal(d); 12];
    let operand = if d == 11 { x + x } else { x };
    let quotient = operand.mul_high(b.splat(RECIPROCALS[d]));
    let remainder = (x << d) - quotient.mul_low(b.splat(Q).opaque());
    (quotient - remainder.exceeds(b.splat(Q / 2))).opaque() & b.splat((1 << d) - 1)
}

/// `x` mod q in `0..q`.
#[inline(always)]
pub(super) fn canonical<B: Ways>(b: B, x: B::Vector) -> B::Vector {
    let x = shrink(b, x);
    x.min_unsigned(x + b.splat(Q))
}
