//! The lanes of x86-64.

mod rounds;
mod sha_ni;
mod vectors;

use core::arch::asm;
use core::arch::x86_64::{__m256i, __m512i};

use kemlane_cpu::{AnyToken, Avx2, Avx512, Backend, ShaNi};

use crate::lanes::{Kernel, Work, run_on};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Vectors {
    Avx2(Narrow),
    Avx512(Avx512),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrow {
    _avx2: Avx2,
    pub(crate) sha_ni: Option<ShaNi>,
}

macro_rules! run {
    ($name:ident, $word:ty) => {
        #[inline(always)]
        pub(crate) fn $name(self, work: impl Work<$word>) {
            #[target_feature(enable = "avx2")]
            fn narrow(kernel: Narrow, work: impl Work<$word>) {
                run_on(kernel, work);
                // SAFETY: it only clears registers that a call may change.
                unsafe { asm!("vzeroall", clobber_abi("sysv64"), options(nomem, nostack)) };
            }
            #[target_feature(enable = "avx512f")]
            fn wide(kernel: Avx512, work: impl Work<$word>) {
                run_on(kernel, work);
                clear_wide_registers();
            }
            // SAFETY: the tokens prove the features.
            unsafe {
                match self {
                    Self::Avx2(kernel) => narrow(kernel, work),
                    Self::Avx512(kernel) => wide(kernel, work),
                }
            }
        }
    };
}

impl Vectors {
    #[inline]
    pub(crate) fn of(backend: Backend) -> Option<Self> {
        let sha_ni = ShaNi::of(backend);
        match backend.token() {
            AnyToken::Portable(_) => None,
            AnyToken::Avx2(_avx2) => Some(Self::Avx2(Narrow { _avx2, sha_ni })),
            AnyToken::Avx512(avx512) => Some(Self::Avx512(avx512)),
        }
    }

    run!(run_256, u32);
    run!(run_512, u64);
}

#[inline]
#[target_feature(enable = "avx512f")]
fn clear_wide_registers() {
    // SAFETY: it only clears registers that a call may change.
    unsafe {
        asm!(
            "vzeroall",
            ".irp i, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
            "vpxord zmm\\i, zmm\\i, zmm\\i",
            ".endr",
            clobber_abi("sysv64"),
            options(nomem, nostack),
        );
    }
}

/// Defines `$name`, which is [`rounds::compress`] on `$lanes` words to a vector.
macro_rules! in_vectors {
    ($name:ident, $feature:literal, $vector:ty, $word:ty, $lanes:literal) => {
        #[inline(never)]
        #[target_feature(enable = $feature)]
        fn $name(state: &mut [[$word; $lanes]; 8], block: &[[$word; $lanes]; 16]) {
            // SAFETY: this function has the vector's feature.
            unsafe { rounds::compress::<$vector, $word, $lanes>(state, block) }
        }
    };
}

in_vectors!(narrow_256, "avx2", __m256i, u32, 8);
in_vectors!(narrow_512, "avx2", __m256i, u64, 4);
in_vectors!(wide_256, "avx512f", __m512i, u32, 16);
in_vectors!(wide_512, "avx512f", __m512i, u64, 8);

impl Kernel<u32, 8> for Narrow {
    #[inline(always)]
    fn compress(self, state: &mut [[u32; 8]; 8], block: &[[u32; 8]; 16], busy: u32) {
        // SAFETY: the tokens prove the features.
        unsafe {
            match self.sha_ni {
                Some(_) => sha_ni::compress(state, block, busy),
                None => narrow_256(state, block),
            }
        }
    }
}

macro_rules! kernel {
    ($token:ty, $word:ty, $lanes:literal, $function:ident) => {
        impl Kernel<$word, $lanes> for $token {
            #[inline(always)]
            fn compress(
                self,
                state: &mut [[$word; $lanes]; 8],
                block: &[[$word; $lanes]; 16],
                _busy: u32,
            ) {
                // SAFETY: `self` proves the feature.
                unsafe { $function(state, block) }
            }
        }
    };
}

kernel!(Narrow, u64, 4, narrow_512);
kernel!(Avx512, u32, 16, wide_256);
kernel!(Avx512, u64, 8, wide_512);
