//! Vectors of one integer, for any CPU.

use kemlane_cpu::Portable;

use super::Kernels;
use super::vector::Vectors;
use crate::field::{Q, Q_INVERSE};

/// The tokens of CPUs with no vectors.
pub(crate) trait Scalar: Copy {}

impl Scalar for Portable {}
impl Kernels for Portable {}

#[cfg(cortex_m4)]
impl Scalar for kemlane_cpu::CortexM4 {}
#[cfg(cortex_m4)]
impl Kernels for kemlane_cpu::CortexM4 {}

impl<T: Scalar> Vectors for T {
    const COUNT: usize = 1;
    type Vector = i32;
    type Sums = i64;

    #[inline(never)] // One copy of each kernel, as on the other backends.
    fn vectorised<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    #[inline(always)]
    fn load(self, from: &[i32]) -> i32 {
        from[0]
    }

    #[inline(always)]
    fn store(self, to: &mut [i32], x: i32) {
        to[0] = x;
    }

    #[inline(always)]
    fn load_bytes(self, from: &[u8]) -> i32 {
        i32::from_ne_bytes(from.as_chunks().0[0])
    }

    #[inline(always)]
    fn store_bytes(self, to: &mut [u8], x: i32) {
        to.as_chunks_mut().0[0] = x.to_ne_bytes();
    }

    #[inline(always)]
    fn splat(self, x: i32) -> i32 {
        x
    }

    #[inline(always)]
    fn add(self, x: i32, y: i32) -> i32 {
        x.wrapping_add(y)
    }

    #[inline(always)]
    fn subtract(self, x: i32, y: i32) -> i32 {
        x.wrapping_sub(y)
    }

    #[inline(always)]
    fn multiply(self, x: i32, y: i32) -> i32 {
        x.wrapping_mul(y)
    }

    #[inline(always)]
    fn multiply_high(self, x: i32, even: i32) -> i32 {
        ((i64::from(x) * i64::from(even)) >> 32) as i32
    }

    #[inline(always)]
    fn shift_right(self, x: i32, bits: u32) -> i32 {
        (x as u32 >> bits) as i32
    }

    #[inline(always)]
    fn lift(self, x: i32, modulus: i32) -> i32 {
        x + (x >> 31 & modulus)
    }

    #[inline(always)]
    fn narrow(self, [a, b, c, d]: [i32; 4]) -> i32 {
        i32::from_ne_bytes([a as u8, b as u8, c as u8, d as u8])
    }

    #[inline(always)]
    fn no_sums(self) -> i64 {
        0
    }

    #[inline(always)]
    fn multiply_add(self, sum: i64, x: i32, y: i32) -> i64 {
        sum + i64::from(x) * i64::from(y)
    }

    #[inline(always)]
    fn reduce(self, sum: i64) -> i32 {
        (self.multiply_add(sum, (sum as i32).wrapping_mul(Q_INVERSE), -Q) >> 32) as i32
    }

    #[inline(always)]
    fn zip(self, pair: [i32; 2]) -> [i32; 2] {
        pair
    }

    #[inline(always)]
    fn unzip(self, pair: [i32; 2]) -> [i32; 2] {
        pair
    }
}
