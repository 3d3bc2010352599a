//! The polynomial arithmetic of FIPS 204 §7, on a backend's vectors.
//!
//! Every backend keeps coefficients in the standard's order, and all give the same integers at each
//! step. Each kernel states its ranges, and is tested at their extremes. Those that treat every
//! coefficient alike are plain loops, which the compiler vectorises.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod avx512;
#[cfg(all(
    target_arch = "aarch64",
    target_endian = "little",
    target_feature = "neon"
))]
#[allow(unsafe_code)]
mod neon;
mod ntt;
pub(crate) mod pack;
mod portable;
mod products;
#[cfg(test)]
mod tests;
mod vector;

use core::ops::{Deref, DerefMut};

use kemlane_cpu::Zero;
use kemlane_keccak::lanes::{Lane, Lanes};

use crate::field::{Q, Rounding, canonical, centred, margin};
use vector::{Vectors, unrolled};

/// An element of R_q or T_q.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Poly([i32; 256]);

impl Zero for Poly {
    const ZERO: Self = Self([0; 256]);
}

impl Deref for Poly {
    type Target = [i32; 256];

    #[inline(always)]
    fn deref(&self) -> &[i32; 256] {
        &self.0
    }
}

impl DerefMut for Poly {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [i32; 256] {
        &mut self.0
    }
}

/// A polynomial of s₁ or s₂, as the bytes `η - s ‖ η + s ‖ η - s`.
///
/// Since X²⁵⁶ = -1, each `η ± Xᵖs` is a window of 256 bytes. So a product with a challenge is a sum
/// of τ windows, which costs a third of a transform.
#[derive(Clone, Copy)]
pub(crate) struct Short(pub(crate) [u8; 768]);

impl Zero for Short {
    const ZERO: Self = Self([0; 768]);
}

impl Short {
    /// Where `η ± Xᵖs` starts.
    #[inline(always)]
    pub(crate) fn window(p: u8, is_negative: bool) -> u16 {
        256 - u16::from(p) + 256 * u16::from(is_negative)
    }

    /// `η - s`, which is what a key's encoding holds.
    #[inline(always)]
    pub(crate) fn fields(&mut self) -> &mut [u8; 256] {
        &mut self.0.as_chunks_mut().0[0]
    }

    /// Derives the rest from [`Self::fields`].
    #[inline(always)]
    pub(crate) fn complete(&mut self, eta: u8) {
        for i in 0..256 {
            (self.0[256 + i], self.0[512 + i]) = ((2 * eta).wrapping_sub(self.0[i]), self.0[i]);
        }
    }
}

/// The 23-bit values in one block of SHAKE128.
pub(crate) const CANDIDATES: usize = 56;

pub(crate) trait Kernels: Lanes + Vectors {
    /// How many of one signature's attempts are worth hashing side by side: 1 or 2.
    fn attempts_at_once(self) -> usize {
        1
    }

    /// CoeffFromThreeBytes (algorithm 14) on a block. Returns whether none is to be rejected.
    #[inline(always)]
    fn candidates<const N: usize>(self, block: &Lane<N>, out: &mut [i32; CANDIDATES]) -> bool {
        let mut bytes = [0; 3 * CANDIDATES + 1];
        block.squeeze(&mut bytes[..3 * CANDIDATES]);
        for (i, x) in out.iter_mut().enumerate() {
            let [b0, b1, b2, b3] = [0, 1, 2, 3].map(|j| bytes[3 * i + j]);
            *x = i32::from_le_bytes([b0, b1, b2, b3]) & 0x7f_ffff;
        }
        out.iter().fold(0, |any, x| any | (Q - 1 - x)) >= 0
    }

    /// Appends to `out[..filled]` the values whose flag is 0xff rather than 0, and returns the new
    /// length. It may write 16 bytes past that. The flags must be public.
    #[inline(always)]
    fn keep(self, values: &[u8; 16], flags: &[u8; 16], out: &mut [u8], mut filled: usize) -> usize {
        for (&value, &flag) in values.iter().zip(flags) {
            out[filled] = value;
            filled += usize::from(flag & 1);
        }
        filled
    }

    /// Packs `field` of each coefficient, which must fit, into `32 · BITS` bytes.
    #[inline(always)]
    fn pack<const BITS: usize>(self, f: &Poly, field: impl Fn(i32) -> i32, out: &mut [u8]) {
        vectorised!(self, {
            let mut fields = Poly::ZERO;
            (fields.iter_mut().zip(f.iter())).for_each(|(out, &x)| *out = field(x));
            self.pack_fields::<BITS>(&fields, out);
        });
    }

    #[inline(always)]
    fn pack_fields<const BITS: usize>(self, fields: &Poly, out: &mut [u8]) {
        pack::pack::<BITS>(fields, out);
    }

    /// BitUnpack (algorithm 19) of `32 · BITS` bytes: each coefficient is `b` less its field.
    fn unpack<const BITS: usize>(self, bytes: &[u8], b: i32, out: &mut Poly) {
        pack::unpack::<BITS>(bytes, b, out);
    }

    /// [`ntt::forward`].
    fn ntt(self, f: &mut Poly) {
        debug_assert!(f.iter().all(|x| x.abs() <= Q));
        vectorised!(self, ntt::forward(self, f));
    }

    /// `NTT⁻¹(Σ a[j] ∘ b[j])`. In: as for [`products::inner`]. Out: `0 ≤ out < q`.
    fn inverse_ntt_of_product(self, a: &[Poly], b: &[Poly], out: &mut Poly) {
        vectorised!(self, products::inner(self, a, b, out));
        debug_assert!(out.iter().all(|x| x.abs() < Q));
        vectorised!(self, ntt::inverse(self, out));
    }

    /// `f += SIGN · c · s`, over the integers, where `c` is given by its [windows](Short::window).
    fn add_product<const SIGN: i32>(self, c: &[u16], s: &Short, eta: u8, f: &mut Poly) {
        vectorised!(self, products::add_windows::<_, SIGN>(self, s, eta, c, f));
    }

    /// `f += s`, over the integers.
    fn add_short(self, s: &Short, eta: u8, f: &mut Poly) {
        let add = |(f, &field): (&mut i32, &u8)| *f += i32::from(eta) - i32::from(field);
        vectorised!(self, f.iter_mut().zip(&s.0).for_each(add));
    }

    /// Replaces each coefficient by `map` of it.
    #[inline(always)]
    fn map(self, f: &mut Poly, map: impl Fn(i32) -> i32) {
        vectorised!(self, f.iter_mut().for_each(|x| *x = map(*x)));
    }

    /// Whether `‖f‖∞ < bound`, over the integers.
    fn is_within(self, f: &Poly, bound: i32) -> bool {
        vectorised!(self, f.iter().fold(0, |any, &x| any | margin(x, bound))) >= 0
    }

    /// Whether `‖LowBits(r)‖∞ < bound`. In: as for [`Rounding::decompose`].
    fn low_bits_are_within(self, r: &Poly, rounding: Rounding, bound: i32) -> bool {
        vectorised!(self, {
            let low_bits = r.iter().map(|&r| rounding.decompose(r).1);
            low_bits.fold(0, |any, r0| any | margin(r0, bound)) >= 0
        })
    }

    /// HighBits (algorithm 37). In: as for [`Rounding::decompose`].
    fn high_bits(self, r: &Poly, rounding: Rounding, out: &mut [u8; 256]) {
        vectorised!(self, {
            let len = 4 * Self::COUNT;
            for group in 0..256 / len {
                let (r, out) = (&r[group * len..][..len], &mut out[group * len..][..len]);
                let mut four = [self.splat(0); 4];
                unrolled!(for i in [0, 1, 2, 3] {
                    four[i] = self.high_bits_of(self.load(&r[i * Self::COUNT..]), rounding);
                });
                self.store_bytes(out, self.narrow(four));
            }
        });
    }

    /// `MakeHint(-ct0, r + ct0)` (algorithm 39), as 0 or 1. In: `-β ≤ r < q + β`, `0 ≤ ct0 < q`.
    /// Returns whether `‖ct0‖∞ < γ₂`.
    fn make_hints(self, r: &Poly, ct0: &Poly, rounding: Rounding, hints: &mut [u8; 256]) -> bool {
        let (mut sum, mut before) = (*ct0, [0; 256]);
        self.map(&mut sum, centred);
        let is_within = self.is_within(&sum, rounding.gamma2);
        vectorised!(
            self,
            (sum.iter_mut().zip(r.iter())).for_each(|(sum, r)| *sum = canonical(*sum + r))
        );
        self.high_bits(r, rounding, &mut before);
        self.high_bits(&sum, rounding, hints);
        vectorised!(
            self,
            (hints.iter_mut().zip(&before))
                .for_each(|(after, before)| *after = (*after ^ before).wrapping_neg() >> 7)
        );
        is_within
    }
}

/// Evaluates an expression with a backend's instructions.
macro_rules! vectorised {
    ($kernels:expr, $body:expr) => {
        $kernels.vectorised(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;
