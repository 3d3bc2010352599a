//! The instructions that the format needs, on AVX2 and on AVX-512.
//!
//! They become single instructions only when inlined into [`Kernels::vectorised`], which is why
//! the code over them marks even its closures `inline(always)`.

use core::arch::x86_64::*;
use core::mem::transmute;
use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use kemlane_cpu::{Avx2, Avx512, Zero};

use crate::kernels::Kernels;

/// A backend that runs one instance in each 16-bit element of a vector.
pub(super) trait Ways: Kernels {
    const WAYS: usize = size_of::<Self::Row>() / 2;
    /// A vector in memory.
    type Row: Zero;
    type Vector: Vector<Row = Self::Row>;

    fn load(self, row: &Self::Row) -> Self::Vector;
    /// `pair` in every 32 bits.
    fn splat_pair(self, pair: [i16; 2]) -> Self::Vector;
    /// Fills each 128-bit part `i` from the front of `part(i)`.
    fn gather<'a, T: Integer>(self, part: impl Fn(usize) -> &'a [T]) -> Self::Vector;

    #[inline(always)]
    fn splat(self, x: i16) -> Self::Vector {
        self.splat_pair([x; 2])
    }
}

/// Only a backend makes one, so holding one proves that its instructions can run.
/// `>>` shifts zeros in. Shuffles stay within each 128-bit part.
pub(super) trait Vector:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    type Row;

    fn row(self) -> Self::Row;
    /// The 128-bit part `i`.
    fn part(self, i: usize) -> [u8; 16];
    /// Hides a value from the optimiser, which would otherwise trade one multiply or shuffle for
    /// a longer sequence.
    fn opaque(self) -> Self;
    fn shr_signed(self, bits: usize) -> Self;
    /// All ones where `self > other`.
    fn exceeds(self, other: Self) -> Self;
    fn min_unsigned(self, other: Self) -> Self;
    fn mul_low(self, other: Self) -> Self;
    fn mul_high(self, other: Self) -> Self;
    /// The product over 2¹⁵, rounded.
    fn mul_rounded(self, other: Self) -> Self;
    /// The 32-bit dot product of each pair.
    fn dot_pairs(self, other: Self) -> Self;
    fn add_32(self, other: Self) -> Self;
    /// The bytes of `self` that `indices` name. No address depends on them.
    fn look_up(self, indices: Self) -> Self;
    /// Interleaves elements of `BITS` bits: the low halves, then the high halves.
    fn zip<const BITS: usize>(self, other: Self) -> [Self; 2];
}

/// An integer type: it has no padding.
pub(super) trait Integer: 'static {}
impl Integer for u8 {}
impl Integer for i16 {}

#[inline(always)]
fn load_part<T: Integer>(from: &[T]) -> __m128i {
    assert!(size_of_val(from) >= 16);
    // SAFETY: the length was checked, and the load may be unaligned.
    unsafe { _mm_loadu_si128(from.as_ptr().cast()) }
}

/// Calls an intrinsic from a method of a backend or of its vector.
macro_rules! proved {
    ($call:expr) => {
        // SAFETY: `self` exists only where its backend's instructions can run.
        unsafe { $call }
    };
}

macro_rules! backend {
    (
        $backend:ty, $vector:ident($row:ty), $feature:literal, $class:ident,
        splat: $splat:ident,
        gather: |$part:ident| $gather:expr,
        exceeds: |$a:ident, $b:ident| $exceeds:expr,
        shifts: [$shl:ident, $shr:ident, $shr_signed:ident],
        zips: [$($bits:pat => $low:ident $high:ident),*],
        operators: [$($operator:ident $function:ident $op:ident),*],
        methods: [$($method:ident $intrinsic:ident),*],
    ) => {
        #[derive(Clone, Copy)]
        pub(super) struct $vector($row);

        impl Ways for $backend {
            type Row = $row;
            type Vector = $vector;

            #[inline(always)]
            fn load(self, row: &$row) -> $vector {
                $vector(*row)
            }

            #[inline(always)]
            fn splat_pair(self, [low, high]: [i16; 2]) -> $vector {
                $vector(proved!($splat(i32::from(low as u16) | i32::from(high) << 16)))
            }

            #[inline(always)]
            fn gather<'a, T: Integer>(self, $part: impl Fn(usize) -> &'a [T]) -> $vector {
                $vector(proved!($gather)).opaque()
            }
        }

        impl Vector for $vector {
            type Row = $row;

            #[inline(always)]
            fn row(self) -> $row {
                self.0
            }

            #[inline(always)]
            fn part(self, i: usize) -> [u8; 16] {
                // SAFETY: any bits are valid bytes.
                unsafe { transmute::<$row, [[u8; 16]; size_of::<$row>() / 16]>(self.0)[i] }
            }

            #[inline(always)]
            fn opaque(self) -> Self {
                #[inline]
                #[target_feature(enable = $feature)]
                fn hide(mut row: $row) -> $row {
                    // SAFETY: the template is a comment.
                    unsafe {
                        core::arch::asm!(
                            "/* {0} */", inout($class) row,
                            options(pure, nomem, nostack, preserves_flags),
                        );
                    }
                    row
                }
                Self(proved!(hide(self.0)))
            }

            #[inline(always)]
            fn mul_high(self, other: Self) -> Self {
                // The intrinsic is a widening multiply to the optimiser, which in loops often
                // fails to narrow it again.
                #[inline]
                #[target_feature(enable = $feature)]
                fn multiply(a: $row, b: $row) -> $row {
                    let high;
                    // SAFETY: the instruction has only these operands, and needs only this feature.
                    unsafe {
                        core::arch::asm!(
                            "vpmulhw {}, {}, {}", lateout($class) high, in($class) a, in($class) b,
                            options(pure, nomem, nostack, preserves_flags),
                        );
                    }
                    high
                }
                Self(proved!(multiply(self.0, other.0)))
            }

            #[inline(always)]
            fn shr_signed(self, bits: usize) -> Self {
                Self(proved!($shr_signed(self.0, _mm_cvtsi32_si128(bits as i32))))
            }

            #[inline(always)]
            fn exceeds(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self(proved!($exceeds))
            }

            #[inline(always)]
            fn zip<const BITS: usize>(self, other: Self) -> [Self; 2] {
                let (low, high) = match BITS {
                    $($bits => proved!(($low(self.0, other.0), $high(self.0, other.0))),)*
                };
                [Self(low).opaque(), Self(high).opaque()]
            }

            $(#[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(proved!($intrinsic(self.0, other.0)))
            })*
        }

        $(impl $operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $function(self, other: Self) -> Self {
                Self(proved!($op(self.0, other.0)))
            }
        })*

        backend!(@shift $vector, Shl shl $shl, Shr shr $shr);
    };
    (@shift $vector:ident, $($operator:ident $function:ident $op:ident),*) => {
        $(impl $operator<usize> for $vector {
            type Output = Self;

            #[inline(always)]
            fn $function(self, bits: usize) -> Self {
                Self(proved!($op(self.0, _mm_cvtsi32_si128(bits as i32))))
            }
        })*
    };
}

backend! {
    Avx2, Ymm(__m256i), "avx2", ymm_reg,
    splat: _mm256_set1_epi32,
    gather: |part| _mm256_set_m128i(load_part(part(1)), load_part(part(0))),
    exceeds: |a, b| _mm256_cmpgt_epi16(a, b),
    shifts: [_mm256_sll_epi16, _mm256_srl_epi16, _mm256_sra_epi16],
    zips: [
        16 => _mm256_unpacklo_epi16 _mm256_unpackhi_epi16,
        32 => _mm256_unpacklo_epi32 _mm256_unpackhi_epi32,
        _ => _mm256_unpacklo_epi64 _mm256_unpackhi_epi64
    ],
    operators: [
        Add add _mm256_add_epi16, Sub sub _mm256_sub_epi16,
        BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256
    ],
    methods: [
        mul_low _mm256_mullo_epi16, mul_rounded _mm256_mulhrs_epi16,
        dot_pairs _mm256_madd_epi16, add_32 _mm256_add_epi32,
        min_unsigned _mm256_min_epu16, look_up _mm256_shuffle_epi8
    ],
}

backend! {
    Avx512, Zmm(__m512i), "avx512bw", zmm_reg,
    splat: _mm512_set1_epi32,
    gather: |part| {
        // Inserts from memory leave the shuffle port free.
        let row = _mm512_castsi128_si512(load_part(part(0)));
        let row = Zmm(_mm512_inserti32x4::<1>(row, load_part(part(1)))).opaque();
        let row = Zmm(_mm512_inserti32x4::<2>(row.0, load_part(part(2)))).opaque();
        _mm512_inserti32x4::<3>(row.0, load_part(part(3)))
    },
    exceeds: |a, b| _mm512_movm_epi16(_mm512_cmpgt_epi16_mask(a, b)),
    shifts: [_mm512_sll_epi16, _mm512_srl_epi16, _mm512_sra_epi16],
    zips: [
        16 => _mm512_unpacklo_epi16 _mm512_unpackhi_epi16,
        32 => _mm512_unpacklo_epi32 _mm512_unpackhi_epi32,
        _ => _mm512_unpacklo_epi64 _mm512_unpackhi_epi64
    ],
    operators: [
        Add add _mm512_add_epi16, Sub sub _mm512_sub_epi16,
        BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512
    ],
    methods: [
        mul_low _mm512_mullo_epi16, mul_rounded _mm512_mulhrs_epi16,
        dot_pairs _mm512_madd_epi16, add_32 _mm512_add_epi32,
        min_unsigned _mm512_min_epu16, look_up _mm512_shuffle_epi8
    ],
}
