//! The tokens of x86-64. Their public fields prove nothing, and choose between ways that are all correct.

use core::arch::x86_64::{__cpuid, __m256i, __m512i};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{AnyToken, Backend, Token, Zero};

cpufeatures::new!(avx2, "avx2", "bmi1", "bmi2", "popcnt");
// The compiler takes AVX-512F to imply AVX2 and FMA, so those are checked too.
cpufeatures::new!(
    avx512,
    "avx2",
    "fma",
    "avx512f",
    "avx512bw",
    "avx512vl",
    "avx512vbmi",
    "avx512vbmi2",
    "popcnt"
);
cpufeatures::new!(ifma, "avx512ifma");
cpufeatures::new!(sha_ni, "sha", "sse3", "ssse3", "sse4.1");

/// Proof that AVX2, BMI1, BMI2 and POPCNT can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Avx2 {
    /// Zen 1 and 2 run vector shifts and vector stores on one and the same pipe.
    /// There, some rotations are cheaper on the multiplier.
    pub rotate_by_multiplying: bool,
}

impl Token for Avx2 {
    const NAME: &'static str = "avx2";
    const LANES: usize = 4;

    fn detect() -> Option<Self> {
        avx2::get().then(|| Self {
            rotate_by_multiplying: Signature::get().family() == 0x17,
        })
    }
}

/// Proof that AVX-512 F, BW, VL, VBMI and VBMI2, and POPCNT, can run: Ice Lake, Zen 4 or later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Avx512 {
    /// Shuffles across a whole vector take longer on AMD's CPUs.
    pub quick_shuffles: bool,
    /// Zen 4 runs a 512-bit instruction as two halves, so eight lanes take twice as long as four.
    pub half_width: bool,
}

impl Token for Avx512 {
    const NAME: &'static str = "avx512";
    const LANES: usize = 8;

    fn detect() -> Option<Self> {
        let family = avx512::get().then(Signature::get)?.family();
        Some(Self {
            quick_shuffles: family < 0x17,
            half_width: family == 0x19,
        })
    }
}

/// Proof that AVX-512 IFMA can run, and all that [`Avx512`] proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ifma;

impl Ifma {
    /// Only the `avx512` backend has it, so that `KEMLANE_BACKEND` can turn it off.
    pub fn of(backend: Backend) -> Option<Self> {
        (matches!(backend.token(), AnyToken::Avx512(_)) && ifma::get()).then_some(Self)
    }
}

/// Proof that the SHA extensions, and SSE up to 4.1, can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaNi;

impl ShaNi {
    /// The `portable` backend never has it, so that `KEMLANE_BACKEND` can turn it off.
    pub fn of(backend: Backend) -> Option<Self> {
        (!matches!(backend.token(), AnyToken::Portable(_)) && sha_ni::get()).then_some(Self)
    }
}

#[allow(unsafe_code)]
impl Zero for __m256i {
    // SAFETY: any bits are a valid vector.
    const ZERO: Self = unsafe { core::mem::zeroed() };
}

#[allow(unsafe_code)]
impl Zero for __m512i {
    // SAFETY: likewise.
    const ZERO: Self = unsafe { core::mem::zeroed() };
}

/// CPUID's leaf 1. Cached, since a hypervisor takes microseconds to answer.
#[derive(Clone, Copy)]
pub(crate) struct Signature(u32);

impl Signature {
    pub(crate) fn get() -> Self {
        static CACHE: AtomicU32 = AtomicU32::new(0);
        if CACHE.load(Relaxed) == 0 {
            CACHE.store(__cpuid(1).eax, Relaxed);
        }
        Self(CACHE.load(Relaxed))
    }

    /// AMD has 17h for Zen 1 and 2, 19h for Zen 3 and 4, and 1Ah for Zen 5. Intel's are lower.
    fn family(self) -> u32 {
        (self.0 >> 8 & 0xf) + (self.0 >> 20 & 0xff)
    }

    /// Intel's family 6, model 106 or 108.
    pub(crate) fn is_ice_lake_server(self) -> bool {
        matches!(self.0 & 0xfff_0ff0, 0x6_06a0 | 0x6_06c0)
    }
}

#[cfg(test)]
mod tests {
    use std::is_x86_feature_detected as has;

    use super::*;

    /// `cargo xtask emulate` runs this with AVX-512 too.
    #[test]
    fn detection_agrees_with_std() {
        assert_eq!(Avx2::detect().is_some(), has!("avx2") && has!("bmi2"));
        let expected = has!("avx512vbmi") && has!("avx512vbmi2") && has!("avx512vl");
        assert_eq!(Avx512::detect().is_some(), expected);
        for backend in Backend::available() {
            let expected = backend.name() == "avx512" && has!("avx512ifma");
            assert_eq!(Ifma::of(backend).is_some(), expected, "{backend}");
            let expected = backend.name() != "portable" && has!("sha");
            assert_eq!(ShaNi::of(backend).is_some(), expected, "{backend}");
        }
    }

    #[test]
    fn known_cores_are_told_apart() {
        let [ice_lake, sapphire_rapids, zen_2, zen_4, zen_5] =
            [0x6_06a6, 0x8_06f8, 0x83_0f10, 0xa1_0f11, 0xb0_0f21].map(Signature);
        let all = [ice_lake, sapphire_rapids, zen_2, zen_4, zen_5];
        assert_eq!(all.map(Signature::family), [6, 6, 0x17, 0x19, 0x1a]);
        let slowed = all.map(Signature::is_ice_lake_server);
        assert_eq!(slowed, [true, false, false, false, false]);
    }
}
