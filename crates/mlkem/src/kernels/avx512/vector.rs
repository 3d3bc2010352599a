//! Bounds-checked loads and stores. The other AVX-512 modules need no `unsafe`.

use core::arch::x86_64::*;

use crate::kernels::{Integer, Poly};

/// The first 64 bytes of `from`.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn load<T: Integer>(from: &[T]) -> __m512i {
    assert!(size_of_val(from) >= 64);
    // SAFETY: the length was checked, and the load may be unaligned.
    unsafe { _mm512_loadu_si512(from.as_ptr().cast()) }
}

/// Overwrites the first 32 elements of `to`.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn store(to: &mut [i16], value: __m512i) {
    assert!(to.len() >= 32);
    // SAFETY: the length was checked, and the store may be unaligned.
    unsafe { _mm512_storeu_si512(to.as_mut_ptr().cast(), value) }
}

/// All of `from`, which is under 64 bytes, and then zeros.
#[inline]
#[target_feature(enable = "avx512bw")]
pub(super) fn load_short(from: &[u8]) -> __m512i {
    assert!(from.len() < 64);
    // SAFETY: the mask keeps the load within `from`.
    unsafe { _mm512_maskz_loadu_epi8((1 << from.len()) - 1, from.as_ptr().cast()) }
}

/// Overwrites all of `to`, which is under 64 bytes.
#[inline]
#[target_feature(enable = "avx512bw")]
pub(super) fn store_short(to: &mut [u8], value: __m512i) {
    assert!(to.len() < 64);
    // SAFETY: the mask keeps the store within `to`.
    unsafe { _mm512_mask_storeu_epi8(to.as_mut_ptr().cast(), (1 << to.len()) - 1, value) }
}

/// Coefficients `32i..32i + 32`.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn get(f: &Poly, i: usize) -> __m512i {
    load(&f[32 * i..])
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn set(f: &mut Poly, i: usize, value: __m512i) {
    store(&mut f[32 * i..], value);
}

/// Hides a value from the optimiser, which would otherwise trade one multiply or shuffle for a
/// longer sequence.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn opaque(mut value: __m512i) -> __m512i {
    // SAFETY: the template is a comment.
    unsafe {
        core::arch::asm!("/* {0} */", inout(zmm_reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
