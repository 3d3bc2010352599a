//! The kernels on 32 coefficients at a time.

mod ntt;
mod pack;
mod sample;
mod vector;

use kemlane_cpu::Avx512;
use kemlane_keccak::lanes::Lane;

use super::forward::forward_to_modules;
use super::{Encoded, Kernels, Poly, Uniform};

/// Calls a function that needs some of the features that `Avx512` proves, and is otherwise safe.
macro_rules! proved_by {
    ($token:expr, $call:expr) => {{
        let _: Avx512 = $token;
        // SAFETY: an `Avx512` exists only where those features can run.
        unsafe { $call }
    }};
}

impl Kernels for Avx512 {
    forward_to_modules!();

    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512bw")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved_by!(self, call(f))
    }

    fn sample_noise(self, bytes: &[u8], out: &mut Poly) {
        match bytes.len() {
            128 => proved_by!(self, sample::noise::<4>(bytes, out)),
            _ => proved_by!(self, sample::noise::<6>(bytes, out)),
        }
    }

    fn ntt(self, f: &mut Poly) {
        proved_by!(self, ntt::forward::<false>(f));
    }

    fn ntt_of_noise(self, f: &mut Poly) {
        proved_by!(self, ntt::forward::<true>(f));
    }

    fn canonicalise(self, f: &mut Poly) {
        proved_by!(self, pack::canonicalise(f));
    }
}
