//! The kernels on 16 coefficients at a time.

mod ntt;
mod pack;
mod sample;
mod vector;

use kemlane_keccak::lanes::{Avx2, Lane};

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
    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2")]
        fn call<T>(f: impl FnOnce() -> T) -> T {
            f()
        }
        proved_by!(self, call(f))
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

    fn canonicalise(self, f: &mut Poly) {
        proved_by!(self, pack::canonicalise(f));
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
