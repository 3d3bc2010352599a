//! The kernels on 8 coefficients at a time.

mod ntt;
mod pack;
mod sample;
mod vector;

use kemlane_cpu::Neon;
use kemlane_keccak::lanes::Lane;

use super::forward::forward_to_modules;
use super::{Encoded, Kernels, Poly, Uniform};

/// Calls a function that needs NEON, and is otherwise safe.
macro_rules! proved_by {
    ($token:expr, $call:expr) => {{
        let _: Neon = $token;
        // SAFETY: a `Neon` exists only where NEON can run.
        unsafe { $call }
    }};
}

impl Kernels for Neon {
    forward_to_modules!();

    #[inline(never)] // Or the result of one loop is kept for the next, and spills to the stack.
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        f()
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
}
