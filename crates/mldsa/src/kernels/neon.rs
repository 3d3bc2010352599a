//! Vectors of four integers.

use core::arch::aarch64::*;

use kemlane_cpu::Neon;

use super::pack::Spread;
use super::vector::Vectors;
use super::{Kernels, Poly};
use crate::field::{Q, Q_INVERSE};

/// For the methods of [`Neon`].
macro_rules! proved {
    ($intrinsics:expr) => {
        // SAFETY: `self` proves the features. Each pointer is to a slice that has just been cut to
        // the length of the access, which may be unaligned.
        unsafe { $intrinsics }
    };
}

impl Kernels for Neon {
    fn unpack<const BITS: usize>(self, bytes: &[u8], b: i32, out: &mut Poly) {
        let spread = const { &Spread::<8>::new(BITS, 0) };
        let groups = bytes[..32 * BITS].as_chunks::<BITS>().0;
        for (i, (group, out)) in groups.iter().zip(out.as_chunks_mut::<8>().0).enumerate() {
            let mut padded = [0; 32];
            let window = bytes[BITS * i..32 * BITS].first_chunk().unwrap_or_else(|| {
                padded[..BITS].copy_from_slice(group);
                &padded
            });
            for half in [0, 4] {
                let (order, shifts) = (&spread.bytes[half..], self.load(&spread.shifts[half..]));
                let fields = proved!({
                    let order = vreinterpretq_u8_s32(self.load_bytes(order.as_flattened()));
                    let words = vqtbl2q_u8(vld1q_u8_x2(window.as_ptr()), order);
                    let shifted = vshlq_s32(vreinterpretq_s32_u8(words), vnegq_s32(shifts));
                    vandq_s32(shifted, self.splat((1 << BITS) - 1))
                });
                self.store(&mut out[half..], self.subtract(self.splat(b), fields));
            }
        }
    }
}

impl Vectors for Neon {
    const COUNT: usize = 4;
    type Vector = int32x4_t;
    type Sums = [int64x2_t; 2];

    #[inline(never)] // One copy of each kernel, as on the other backends.
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        f()
    }

    #[inline(always)]
    fn load(self, from: &[i32]) -> int32x4_t {
        proved!(vld1q_s32(from[..4].as_ptr()))
    }

    #[inline(always)]
    fn store(self, to: &mut [i32], x: int32x4_t) {
        proved!(vst1q_s32(to[..4].as_mut_ptr(), x));
    }

    #[inline(always)]
    fn load_bytes(self, from: &[u8]) -> int32x4_t {
        proved!(vreinterpretq_s32_u8(vld1q_u8(from[..16].as_ptr())))
    }

    #[inline(always)]
    fn store_bytes(self, to: &mut [u8], x: int32x4_t) {
        proved!(vst1q_u8(to[..16].as_mut_ptr(), vreinterpretq_u8_s32(x)));
    }

    #[inline(always)]
    fn splat(self, x: i32) -> int32x4_t {
        proved!(vdupq_n_s32(x))
    }

    #[inline(always)]
    fn add(self, x: int32x4_t, y: int32x4_t) -> int32x4_t {
        proved!(vaddq_s32(x, y))
    }

    #[inline(always)]
    fn subtract(self, x: int32x4_t, y: int32x4_t) -> int32x4_t {
        proved!(vsubq_s32(x, y))
    }

    #[inline(always)]
    fn multiply(self, x: int32x4_t, y: int32x4_t) -> int32x4_t {
        proved!(vmulq_s32(x, y))
    }

    #[inline(always)]
    fn multiply_high(self, x: int32x4_t, even: int32x4_t) -> int32x4_t {
        // The instruction doubles its product.
        proved!(vqdmulhq_s32(x, vshrq_n_s32::<1>(even)))
    }

    #[inline(always)]
    fn shift_right(self, x: int32x4_t, bits: u32) -> int32x4_t {
        proved!(vreinterpretq_s32_u32(vshlq_u32(
            vreinterpretq_u32_s32(x),
            self.splat(-(bits as i32))
        )))
    }

    #[inline(always)]
    fn lift(self, x: int32x4_t, modulus: int32x4_t) -> int32x4_t {
        let lifted = self.add(x, modulus);
        proved!(vreinterpretq_s32_u32(vminq_u32(
            vreinterpretq_u32_s32(x),
            vreinterpretq_u32_s32(lifted)
        )))
    }

    #[inline(always)]
    fn narrow(self, [a, b, c, d]: [int32x4_t; 4]) -> int32x4_t {
        proved!({
            let front = vuzp1q_s8(vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
            let back = vuzp1q_s8(vreinterpretq_s8_s32(c), vreinterpretq_s8_s32(d));
            vreinterpretq_s32_s8(vuzp1q_s8(front, back))
        })
    }

    #[inline(always)]
    fn no_sums(self) -> [int64x2_t; 2] {
        [proved!(vdupq_n_s64(0)); 2]
    }

    #[inline(always)]
    fn multiply_add(
        self,
        [low, high]: [int64x2_t; 2],
        x: int32x4_t,
        y: int32x4_t,
    ) -> [int64x2_t; 2] {
        proved!([
            vmlal_s32(low, vget_low_s32(x), vget_low_s32(y)),
            vmlal_high_s32(high, x, y)
        ])
    }

    #[inline(always)]
    fn reduce(self, sums: [int64x2_t; 2]) -> int32x4_t {
        let halves = |[low, high]: [int64x2_t; 2]| {
            self.unzip(proved!([
                vreinterpretq_s32_s64(low),
                vreinterpretq_s32_s64(high)
            ]))
        };
        let multiple = self.multiply(halves(sums)[0], self.splat(Q_INVERSE));
        halves(self.multiply_add(sums, multiple, self.splat(-Q)))[1]
    }

    #[inline(always)]
    fn zip(self, [x, y]: [int32x4_t; 2]) -> [int32x4_t; 2] {
        proved!([vzip1q_s32(x, y), vzip2q_s32(x, y)])
    }

    #[inline(always)]
    fn unzip(self, [x, y]: [int32x4_t; 2]) -> [int32x4_t; 2] {
        proved!([vuzp1q_s32(x, y), vuzp2q_s32(x, y)])
    }
}
