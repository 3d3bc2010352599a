//! Bounds-checked loads and stores. The other AVX2 modules need no `unsafe`.

use core::arch::x86_64::*;

use crate::kernels::{Integer, Poly};

/// The first 32 bytes of `from`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn load<T: Integer>(from: &[T]) -> __m256i {
    assert!(size_of_val(from) >= 32);
    // SAFETY: the length was checked, and the load may be unaligned.
    unsafe { _mm256_loadu_si256(from.as_ptr().cast()) }
}

/// The first 16 bytes of `from`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn load_half<T: Integer>(from: &[T]) -> __m128i {
    assert!(size_of_val(from) >= 16);
    // SAFETY: the length was checked, and the load may be unaligned.
    unsafe { _mm_loadu_si128(from.as_ptr().cast()) }
}

/// Overwrites the first 32 bytes of `to`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn store<T: Integer>(to: &mut [T], value: __m256i) {
    assert!(size_of_val(to) >= 32);
    // SAFETY: the length was checked, the store may be unaligned, and any bits are a valid `T`.
    unsafe { _mm256_storeu_si256(to.as_mut_ptr().cast(), value) }
}

/// Overwrites the first 16 bytes of `to`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn store_half<T: Integer>(to: &mut [T], value: __m128i) {
    assert!(size_of_val(to) >= 16);
    // SAFETY: the length was checked, the store may be unaligned, and any bits are a valid `T`.
    unsafe { _mm_storeu_si128(to.as_mut_ptr().cast(), value) }
}

/// Coefficients `16i..16i + 16`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn get(f: &Poly, i: usize) -> __m256i {
    load(&f[16 * i..])
}

#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn set(f: &mut Poly, i: usize, value: __m256i) {
    store(&mut f[16 * i..], value);
}

/// Hides a constant from the optimiser, which would otherwise trade one multiply or shuffle by it
/// for a longer sequence.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn opaque(mut value: __m256i) -> __m256i {
    // SAFETY: the template is a comment.
    unsafe {
        core::arch::asm!("/* {0} */", inout(ymm_reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
