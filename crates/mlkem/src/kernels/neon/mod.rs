//! The kernels on 8 coefficients at a time.

mod ntt;
mod pack;
mod sample;
mod vector;

use kemlane_keccak::lanes::{Lane, Neon};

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
    #[inline(never)] // Or the result of one loop is kept for the next, and spills to the stack.
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        f()
    }

    #[inline(always)]
    fn sample_uniform<const N: usize>(
        self,
        block: &Lane<'_, N>,
        out: &mut Uniform,
        filled: usize,
    ) -> usize {
        proved_by!(self, sample::uniform(block, out, filled))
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

    fn inner_product<const K: usize>(
        self,
        a: [&Poly; K],
        b: &[Poly; K],
        twisted: &[Poly; K],
        out: &mut Poly,
    ) {
        proved_by!(self, ntt::inner_product(a, b, twisted, out));
    }

    fn inverse_ntt(self, f: &mut Poly) {
        proved_by!(self, ntt::inverse(f));
    }

    fn encode(self, f: &Poly, out: &mut Encoded) {
        proved_by!(self, pack::encode(f, out));
    }

    fn decode(self, bytes: &Encoded, out: &mut Poly) -> bool {
        proved_by!(self, pack::decode(bytes, out))
    }

    fn compress<const D: usize>(self, f: &Poly, out: &mut [u8]) {
        proved_by!(self, pack::compress::<D>(f, out));
    }

    fn decompress<const D: usize>(self, bytes: &[u8], out: &mut Poly) {
        proved_by!(self, pack::decompress::<D>(bytes, out));
    }
}
