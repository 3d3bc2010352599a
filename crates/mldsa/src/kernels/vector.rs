//! The vector operations in which the arithmetic is written, once for every backend.

use crate::field::{Factor, Q, Rounding};

/// A CPU token's vectors of 32-bit integers. Sums and low products wrap.
///
/// Mark every method `#[inline(always)]`, so that it is compiled with the backend's instructions.
pub(crate) trait Vectors: Copy {
    /// The integers in a vector.
    const COUNT: usize;
    /// [`Self::zip`] stays within parts of a vector that are this long.
    const PART: usize = Self::COUNT;

    type Vector: Copy;
    /// As many 64-bit sums of products, in any order.
    type Sums: Copy;

    /// Calls `f`, compiled with this backend's instructions if it is inlined.
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T;

    /// The first `COUNT` integers of `from`.
    fn load(self, from: &[i32]) -> Self::Vector;
    fn store(self, to: &mut [i32], x: Self::Vector);
    /// The first `4 · COUNT` bytes of `from`.
    fn load_bytes(self, from: &[u8]) -> Self::Vector;
    fn store_bytes(self, to: &mut [u8], x: Self::Vector);
    fn splat(self, x: i32) -> Self::Vector;

    fn add(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn subtract(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn multiply(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    /// `⌊x · even / 2³²⌋`.
    fn multiply_high(self, x: Self::Vector, even: Self::Vector) -> Self::Vector;
    /// Shifts zeros in.
    fn shift_right(self, x: Self::Vector, bits: u32) -> Self::Vector;
    /// Adds `modulus` where `-modulus ≤ x < 0`, and keeps `0 ≤ x < 2³⁰`.
    fn lift(self, x: Self::Vector, modulus: Self::Vector) -> Self::Vector;
    /// Four vectors of integers from 0 to 127, as one of bytes in the same order.
    fn narrow(self, four: [Self::Vector; 4]) -> Self::Vector;

    fn no_sums(self) -> Self::Sums;
    fn multiply_add(self, sums: Self::Sums, x: Self::Vector, y: Self::Vector) -> Self::Sums;
    /// Montgomery reduction: `sums / 2³²` mod q, of magnitude at most `|sums| / 2³² + q / 2`.
    fn reduce(self, sums: Self::Sums) -> Self::Vector;

    /// Interleaves each part of one vector with that of the other: `[x₀ y₀ x₁ y₁], [x₂ y₂ x₃ y₃]`.
    fn zip(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
    /// Undoes [`Self::zip`].
    fn unzip(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
    /// For vectors of two parts, swaps the second of one with the first of the other.
    #[inline(always)]
    fn swap_parts(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2] {
        pair
    }

    #[inline(always)]
    fn splat_factor(self, factor: Factor) -> Factor<Self::Vector> {
        Factor {
            value: self.splat(factor.value),
            quotient: self.splat(factor.quotient),
        }
    }

    /// Barrett multiplication, for any `x`. The quotient is within `ε = |x| / 2³²` of the true one
    /// before it is rounded down, so the result lies between `-εq` and `q + εq`.
    #[inline(always)]
    fn times(self, x: Self::Vector, factor: Factor<Self::Vector>) -> Self::Vector {
        let excess = self.multiply(self.multiply_high(x, factor.quotient), self.splat(Q));
        self.subtract(self.multiply(x, factor.value), excess)
    }

    /// `x` mod q, for `-q ≤ x < 2q`.
    #[inline(always)]
    fn canonical(self, x: Self::Vector) -> Self::Vector {
        let q = self.splat(Q);
        self.lift(self.subtract(self.lift(x, q), q), q)
    }

    /// The first half of [`Rounding::decompose`].
    #[inline(always)]
    fn high_bits_of(self, r: Self::Vector, rounding: Rounding) -> Self::Vector {
        let (m, reciprocal) = (
            self.splat(rounding.m),
            self.splat(rounding.reciprocal as i32),
        );
        let r = self.shift_right(self.add(r, self.splat(rounding.gamma2 - 1)), 9);
        let r1 = self.shift_right(self.multiply(r, reciprocal), 26);
        self.lift(self.subtract(r1, m), m)
    }
}

/// Repeats `body`, so that arrays of vectors stay in registers at any optimisation level.
macro_rules! unrolled {
    (for $i:ident in [$($value:literal),+] $body:block) => {
        $({
            let $i: usize = $value;
            $body
        })+
    };
}
pub(super) use unrolled;
