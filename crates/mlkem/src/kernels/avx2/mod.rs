//! The kernels on 16 coefficients at a time.

mod ntt;
mod pack;
mod sample;
mod vector;

use kemlane_cpu::Avx2;
use kemlane_keccak::lanes::Lane;

use super::forward::forward_to_modules;
use super::{Encoded, Kernels, Poly, Uniform};

/// Calls a function that needs some of AVX2, BMI1, BMI2 and POPCNT, and is otherwise safe.
macro_rules! proved_by {
    ($token:expr, $call:expr) => {{
        let _: Avx2 = $token;
        // SAFETY: an `Avx2` exists only where those features can run.
        unsafe { $call }
    }};
}

impl Kernels for Avx2 {
    forward_to_modules!();

    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved_by!(self, call(f))
    }

    fn sample_noise(self, bytes: &[u8], out: &mut Poly) {
        match bytes.try_into() {
            Ok(bytes) => proved_by!(self, sample::noise_eta2(bytes, out)),
            Err(_) => proved_by!(self, sample::noise_eta3(bytes, out)),
        }
    }

    fn ntt(self, f: &mut Poly) {
        proved_by!(self, ntt::forward(f));
    }

    fn ntt_of_noise(self, f: &mut Poly) {
        proved_by!(self, ntt::forward_of_noise(f));
    }

    fn canonicalise(self, f: &mut Poly) {
        proved_by!(self, pack::canonicalise(f));
    }
}
