//! Bounds-checked loads and stores. The other NEON modules need no `unsafe`.

use core::arch::aarch64::*;

use crate::kernels::{Integer, Poly};

/// The first 16 bytes of `from`.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn load_bytes<T: Integer>(from: &[T]) -> uint8x16_t {
    assert!(size_of_val(from) >= 16);
    // SAFETY: the length was checked, and bytes need no alignment.
    unsafe { vld1q_u8(from.as_ptr().cast()) }
}

/// Overwrites the first 16 bytes of `to`.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn store_bytes<T: Integer>(to: &mut [T], value: uint8x16_t) {
    assert!(size_of_val(to) >= 16);
    // SAFETY: the length was checked, bytes need no alignment, and any bits are a valid `T`.
    unsafe { vst1q_u8(to.as_mut_ptr().cast(), value) }
}

/// The first 8 elements of `from`.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn load(from: &[i16]) -> int16x8_t {
    vreinterpretq_s16_u8(load_bytes(from))
}

/// Coefficients `8i..8i + 8`.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn get(f: &Poly, i: usize) -> int16x8_t {
    load(&f[8 * i..])
}

#[inline]
#[target_feature(enable = "neon")]
pub(super) fn set(f: &mut Poly, i: usize, value: int16x8_t) {
    store_bytes(&mut f[8 * i..], vreinterpretq_u8_s16(value));
}

/// Hides a value from the optimiser, which would otherwise trade one multiply or shuffle for a
/// longer sequence.
#[inline]
#[target_feature(enable = "neon")]
pub(super) fn opaque(mut value: int16x8_t) -> int16x8_t {
    // SAFETY: the template is a comment.
    unsafe {
        core::arch::asm!("/* {0:v} */", inout(vreg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
