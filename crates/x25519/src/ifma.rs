//! Eight lanes, with a 52-bit multiplier.

use core::arch::{asm, x86_64::*};

use kemlane_cpu::Ifma;

use crate::arithmetic::lanes::{Lanes, MAX_LANES, Multiply52};

macro_rules! proved {
    ($intrinsics:expr) => {
        // SAFETY: `self` proves the features. Each pointer is to eight integers, and may be unaligned.
        unsafe { $intrinsics }
    };
}

#[inline]
#[target_feature(enable = "avx512f")]
fn pin(mut x: __m512i) -> __m512i {
    // SAFETY: the template is a comment.
    unsafe { asm!("/* {0} */", inout(zmm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

/// LLVM would invert a mask that it can see into, and then fail to fold it into the instruction.
#[inline]
#[target_feature(enable = "avx512f")]
fn hide(mut mask: __mmask8) -> __mmask8 {
    // SAFETY: the template is a comment.
    unsafe { asm!("/* {0} */", inout(kreg) mask, options(pure, nomem, nostack, preserves_flags)) };
    mask
}

/// In registers, or LLVM would load or store under a secret mask.
#[inline]
#[target_feature(enable = "avx512f")]
fn blend(mask: __mmask8, yes: __m512i, no: __m512i) -> __m512i {
    let out;
    // SAFETY: one AVX-512F instruction, on registers.
    unsafe {
        asm!(
            "vpblendmq {} {{{}}}, {}, {}",
            lateout(zmm_reg) out, in(kreg) mask, in(zmm_reg) no, in(zmm_reg) yes,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    out
}

impl Lanes for Ifma {
    const COUNT: usize = 8;
    type Vector = __m512i;
    type Mask = __mmask8;

    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512ifma")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved!(call(f))
    }

    #[inline(always)]
    fn load(self, from: &[u64; MAX_LANES]) -> __m512i {
        proved!(_mm512_loadu_si512(from.as_ptr().cast()))
    }

    #[inline(always)]
    fn store(self, x: __m512i) -> [u64; MAX_LANES] {
        let mut to = [0; MAX_LANES];
        proved!(_mm512_storeu_si512(to.as_mut_ptr().cast(), x));
        to
    }

    #[inline(always)]
    fn splat(self, x: u64) -> __m512i {
        proved!(_mm512_set1_epi64(x as i64))
    }

    #[inline(always)]
    fn add(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_add_epi64(x, y))
    }

    #[inline(always)]
    fn subtract(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_sub_epi64(x, y))
    }

    #[inline(always)]
    fn and(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_and_si512(x, y))
    }

    #[inline(always)]
    fn xor(self, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_xor_si512(x, y))
    }

    #[inline(always)]
    fn shift_left(self, x: __m512i, bits: usize) -> __m512i {
        proved!(_mm512_sllv_epi64(x, self.splat(bits as u64)))
    }

    #[inline(always)]
    fn shift_right(self, x: __m512i, bits: usize) -> __m512i {
        proved!(_mm512_srlv_epi64(x, self.splat(bits as u64)))
    }

    #[inline(always)]
    fn has_bit(self, x: __m512i, bit: usize) -> __mmask8 {
        proved!(hide(_mm512_test_epi64_mask(x, self.splat(1 << bit))))
    }

    #[inline(always)]
    fn select(self, mask: __mmask8, yes: __m512i, no: __m512i) -> __m512i {
        proved!(blend(mask, yes, no))
    }

    #[inline(always)]
    fn select_public(self, mask: __mmask8, yes: __m512i, no: __m512i) -> __m512i {
        proved!(_mm512_mask_blend_epi64(mask, no, yes))
    }

    #[inline(always)]
    fn permute(self, x: __m512i, index: __m512i) -> __m512i {
        proved!(_mm512_permutexvar_epi64(index, x))
    }

    #[inline(always)]
    fn look_up(self, row: &[u64; 8], index: __m512i) -> __m512i {
        self.permute(self.load(row), index)
    }

    #[inline(always)]
    fn pin(self, x: __m512i) -> __m512i {
        proved!(pin(x))
    }
}

impl Multiply52 for Ifma {
    #[inline(always)]
    fn add_low(self, sum: __m512i, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_madd52lo_epu64(sum, x, y))
    }

    #[inline(always)]
    fn add_high(self, sum: __m512i, x: __m512i, y: __m512i) -> __m512i {
        proved!(_mm512_madd52hi_epu64(sum, x, y))
    }
}
