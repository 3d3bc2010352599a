//! The operations of FIPS 180-4 §3.2 and §4.1 on whole vectors.

use core::arch::x86_64::*;

/// A vector of words `W`. Only `rounds::compress` uses it, whose caller vouches for the instructions.
pub(super) trait Vector<W>: Copy {
    fn splat(self, word: W) -> Self;
    fn add(self, other: Self) -> Self;
    /// To the right, as is `rotate`.
    fn shift(self, bits: u32) -> Self;
    fn rotate(self, bits: u32) -> Self;
    fn parity(self, y: Self, z: Self) -> Self;
    fn choose(self, y: Self, z: Self) -> Self;
    fn majority(self, y: Self, z: Self) -> Self;
}

macro_rules! vector {
    ($vector:ty, $word:ty, $($name:ident($($argument:tt)*) = $body:expr;)*) => {
        impl Vector<$word> for $vector {$(
            #[inline(always)]
            fn $name($($argument)*) -> Self {
                // SAFETY: see the trait.
                unsafe { $body }
            }
        )*}
    };
}

macro_rules! avx2 {
    ($word:ty, $set:ident, $add:ident, $right:ident, $left:ident) => {
        vector! { __m256i, $word,
            splat(self, word: $word) = $set(word as _);
            add(self, other: Self) = $add(self, other);
            shift(self, bits: u32) = $right(self, $set(bits as _));
            rotate(self, bits: u32) = _mm256_or_si256(
                $right(self, $set(bits as _)),
                $left(self, $set((<$word>::BITS - bits) as _)),
            );
            parity(self, y: Self, z: Self) = _mm256_xor_si256(_mm256_xor_si256(self, y), z);
            choose(self, y: Self, z: Self) =
                _mm256_xor_si256(_mm256_and_si256(self, y), _mm256_andnot_si256(self, z));
            // The next round's `y ^ z` is this one's `self ^ y`.
            majority(self, y: Self, z: Self) = _mm256_xor_si256(
                _mm256_and_si256(_mm256_xor_si256(self, y), _mm256_xor_si256(y, z)),
                y,
            );
        }
    };
}

macro_rules! avx512 {
    ($word:ty, $set:ident, $add:ident, $right:ident, $rotate:ident) => {
        vector! { __m512i, $word,
            splat(self, word: $word) = $set(word as _);
            add(self, other: Self) = $add(self, other);
            shift(self, bits: u32) = $right(self, $set(bits as _));
            rotate(self, bits: u32) = $rotate(self, $set(bits as _));
            // Each constant is a truth table.
            parity(self, y: Self, z: Self) = _mm512_ternarylogic_epi32::<0x96>(self, y, z);
            choose(self, y: Self, z: Self) = _mm512_ternarylogic_epi32::<0xca>(self, y, z);
            majority(self, y: Self, z: Self) = _mm512_ternarylogic_epi32::<0xe8>(self, y, z);
        }
    };
}

avx2! { u32, _mm256_set1_epi32, _mm256_add_epi32, _mm256_srlv_epi32, _mm256_sllv_epi32 }
avx2! { u64, _mm256_set1_epi64x, _mm256_add_epi64, _mm256_srlv_epi64, _mm256_sllv_epi64 }
avx512! { u32, _mm512_set1_epi32, _mm512_add_epi32, _mm512_srlv_epi32, _mm512_rorv_epi32 }
avx512! { u64, _mm512_set1_epi64, _mm512_add_epi64, _mm512_srlv_epi64, _mm512_rorv_epi64 }
