//! The constants that the SIMD backends share, computed at compile time.
//!
//! The NTT treats a polynomial as 128 pairs of coefficients, numbered by bits p₆…p₀, and each layer
//! joins the pairs that differ in one bit. Multiplies are the scarce resource, which shapes two things:
//!
//! - For noise, the first two layers are multiplied out. Their products fit 16 bits, so each is one
//!   multiply instead of three.
//! - The inverse is a cyclic transform with Cooley–Tukey butterflies, after which pair p is multiplied
//!   by ζ⁻ᵖ. Unlike algorithm 10's, these butterflies grow slowly and need no reductions.

use super::{Aligned, NTT_BOUND, PRODUCT_BOUND};
use crate::field::{INVERSE_OF_128, Q, R, bit_rev7, bound_after, centred, table, zeta_to};

/// Algorithm 9's zeta for `pair` in the layer on `bit`.
pub(super) const fn forward(pair: usize, bit: usize) -> i32 {
    zeta_to(bit_rev7((128 + pair) >> (bit + 1)))
}

/// Algorithm 9's first zetas, centred. On quarters `[a, b, c, d]`, its first two layers make
/// `(a + Z₁c) ± (Z₂b + Z₃d)` and `(a - Z₁c) ± (Z₃b + Z₂d)`.
pub(super) const Z: [i16; 4] = table![|i| centred(zeta_to(bit_rev7(i))); 4];

/// The inverse's twiddle for `pair` in the layer on `bit`. For bit 0 it is 1.
pub(super) const fn inverse(pair: usize, bit: usize) -> i32 {
    zeta_to(-(((pair % (1 << bit)) << (7 - bit)) as i32))
}

/// The inverse's last factor, ζ⁻ᵖ R / 128.
pub(super) const fn inverse_scale(pair: usize) -> i32 {
    zeta_to(-(pair as i32)) * centred(INVERSE_OF_128 * R) as i32
}

const _: () = {
    let [_, z1, z2, z3] = table![|i| Z[i] as i32; 4];
    assert!(centred(z1 * z2) == Z[3] && centred(z1 * z3) == -Z[2]);
    // No layer overflows.
    assert!(bound_after(7, Q as i32) <= NTT_BOUND as i32);
    assert!(bound_after(5, 3 * (1 + z1.abs() + z2.abs() + z3.abs())) <= NTT_BOUND as i32);
    assert!(bound_after(6, 2 * PRODUCT_BOUND as i32) <= i16::MAX as i32);
};

/// A [`Factor`](crate::field::Factor) for each of a vector's `N` elements.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Factors<const N: usize> {
    pub(super) scaled: [i16; N],
    pub(super) companions: [i16; N],
}

/// `factors![|slot| constant; N]` gives each of a vector's N / 2 pairs its constant.
macro_rules! factors {
    (|$slot:ident| $constant:expr; $n:expr) => {{
        let factors = table![|$slot| $crate::field::Factor::new($constant); $n / 2];
        $crate::kernels::constants::Factors::<$n> {
            scaled: table![|i| factors[i / 2].scaled; $n],
            companions: table![|i| factors[i / 2].companion; $n],
        }
    }};
}
pub(super) use factors;

/// Compress_D's estimate of `2^D x / q` is the high half of `x` times this, or of `2x` for D = 11.
/// Within `COMPRESS_BOUND` it is the rounded quotient or one less.
pub(crate) const fn reciprocal(d: usize) -> i16 {
    let d = if d == 11 { 10 } else { d };
    (((1 << (16 + d)) + Q as i32 / 2) / Q as i32) as i16
}

/// Entry `mask` is the byte shuffle that moves the 16-bit elements whose bits are set to the front.
pub(super) static KEEP: Aligned<[[u8; 16]; 256]> = Aligned(table![|mask| {
    let (mut shuffle, mut rest, mut kept) = ([0; 16], mask, 0);
    while rest != 0 {
        shuffle[2 * kept] = 2 * rest.trailing_zeros() as u8;
        shuffle[2 * kept + 1] = shuffle[2 * kept] + 1;
        (rest, kept) = (rest & (rest - 1), kept + 1);
    }
    shuffle
}; 256]);

/// Makes a byte shuffle (`vpshufb`, `tbl`) write a zero.
pub(super) const NOTHING: u8 = 0x80;

/// The byte shuffle that puts the chosen 32-bit elements of each 16 bytes, which hold `2d` bits
/// apiece, at their bytes of the encoding.
pub(super) const fn gather<const N: usize>(d: usize, elements: u8) -> [u8; N] {
    let mut shuffle = [NOTHING; 16];
    let mut source = 0;
    while source < 16 {
        let element = source / 4;
        let target = 2 * d * element / 8 + source % 4;
        if elements >> element & 1 == 1 && 8 * target < 2 * d * (element + 1) {
            shuffle[target] = source as u8;
        }
        source += 1;
    }
    table![|i| shuffle[i % 16]; N]
}
