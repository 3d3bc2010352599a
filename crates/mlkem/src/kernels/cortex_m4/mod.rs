//! The kernels on two coefficients at a time, with ARMv7E-M's DSP instructions.
//!
//! Every product with a constant comes out below q/2, so each kernel is within its stated range.

mod ntt;
mod pack;
mod pair;
mod sample;

use kemlane_cpu::{CortexM4, Portable};
use kemlane_keccak::lanes::Lane;

use self::pair::{factor, load, times, update};
use super::{COMPRESS_BOUND, Encoded, Kernels, PRODUCT_BOUND, Poly, Uniform, debug_assert_within};
use crate::field::{Q, R, bit_rev7, table, zeta_to};

const ONE: u32 = factor(1);

// Nothing large is inlined: flash is scarce, and so are registers.
impl Kernels for CortexM4 {
    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        f()
    }

    fn sample_uniform<const N: usize>(
        self,
        block: &Lane<'_, N>,
        out: &mut Uniform,
        filled: usize,
    ) -> usize {
        sample::uniform(block, out, filled)
    }

    #[inline(never)]
    fn sample_noise(self, bytes: &[u8], out: &mut Poly) {
        match bytes.try_into() {
            Ok(bytes) => sample::noise_eta2(bytes, out),
            Err(_) => Portable.sample_noise(bytes, out),
        }
    }

    fn ntt(self, f: &mut Poly) {
        debug_assert_within(f, Q);
        ntt::forward(f);
    }

    #[inline(never)]
    fn inner_product<const K: usize>(
        self,
        a: [&Poly; K],
        b: &[Poly; K],
        twisted: &[Poly; K],
        out: &mut Poly,
    ) {
        for i in 0..128 {
            let (mut even, mut odd) = (0, 0);
            for k in 0..K {
                let a = load(a[k], i);
                even = pair::add_dot(even, a, load(&twisted[k], i));
                odd = pair::add_crossed(odd, a, load(&b[k], i));
            }
            pair::store(out, i, pair::montgomery_reduce(even, odd));
        }
    }

    fn inverse_ntt(self, f: &mut Poly) {
        debug_assert_within(f, PRODUCT_BOUND);
        ntt::inverse(f);
    }

    #[inline(never)]
    fn encode(self, f: &Poly, out: &mut Encoded) {
        pack::encode(f, out);
    }

    #[inline(never)]
    fn decode(self, bytes: &Encoded, out: &mut Poly) -> bool {
        pack::decode(bytes, out)
    }

    #[inline(never)]
    fn compress<const D: usize>(self, f: &Poly, out: &mut [u8]) {
        debug_assert_within(f, COMPRESS_BOUND);
        pack::compress::<D>(f, out);
    }

    #[inline(never)]
    fn decompress<const D: usize>(self, bytes: &[u8], out: &mut Poly) {
        pack::decompress::<D>(bytes, out);
    }

    #[inline(never)]
    fn twist(self, b: &Poly, out: &mut Poly) {
        static GAMMAS: [u32; 128] = table![|i| factor(zeta_to(2 * bit_rev7(i) + 1)); 128];
        update(out, |i, _| times(load(b, i), [ONE, GAMMAS[i]]));
    }

    #[inline(never)]
    fn add(self, f: &mut Poly, g: &Poly) {
        update(f, |i, x| pair::add(x, load(g, i)));
    }

    #[inline(never)]
    fn subtract(self, f: &mut Poly, g: &Poly) {
        update(f, |i, x| pair::subtract(x, load(g, i)));
    }

    #[inline(never)]
    fn times_r(self, f: &mut Poly) {
        update(f, |_, x| times(x, const { [factor(R); 2] }));
    }

    #[inline(never)]
    fn canonicalise(self, f: &mut Poly) {
        update(f, |_, x| pair::lift(times(x, [ONE; 2])));
    }
}
