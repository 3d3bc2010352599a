//! The kernels in plain Rust, following FIPS 203 line by line. The oracle for the other backends.

use kemlane_cpu::Portable;
use kemlane_keccak::lanes::Lane;

use super::debug_assert_within;
use super::{COMPRESS_BOUND, Encoded, Kernels, NTT_BOUND, PRODUCT_BOUND, Poly, Uniform};
use crate::field::{Factor, INVERSE_OF_128, Q, R, bit_rev7, bound_after, canonical};
use crate::field::{montgomery_reduce, reduce_once, table, zeta_to};

static ZETAS: [Factor; 128] = table![|i| Factor::new(zeta_to(bit_rev7(i))); 128];

impl Kernels for Portable {
    #[inline(always)]
    fn vectorised<T>(self, f: impl FnOnce() -> T) -> T {
        f()
    }

    fn sample_uniform<const N: usize>(
        self,
        block: &Lane<'_, N>,
        out: &mut Uniform,
        mut filled: usize,
    ) -> usize {
        let mut bytes = [0; 168];
        block.squeeze(&mut bytes);
        for &[c0, c1, c2] in bytes.as_chunks().0 {
            let bits = i32::from_le_bytes([c0, c1, c2, 0]);
            for candidate in [bits as i16 & 0xfff, (bits >> 12) as i16] {
                // A rejected candidate is overwritten by the next, which saves a mispredicted branch.
                out.0[filled.min(256)] = candidate;
                filled += usize::from(candidate < Q);
            }
        }
        filled
    }

    fn sample_noise(self, bytes: &[u8], out: &mut Poly) {
        match bytes.len() {
            128 => centred_binomial::<2>(bytes, out),
            _ => centred_binomial::<3>(bytes, out),
        }
    }

    fn ntt(self, f: &mut Poly) {
        const { assert!(bound_after(7, Q as i32) <= NTT_BOUND as i32) };
        debug_assert_within(f, Q);
        ntt_layer::<128>(f);
        ntt_layer::<64>(f);
        ntt_layer::<32>(f);
        ntt_layer::<16>(f);
        ntt_layer::<8>(f);
        ntt_layer::<4>(f);
        ntt_layer::<2>(f);
    }

    fn inner_product<const K: usize>(
        self,
        a: [&Poly; K],
        b: &[Poly; K],
        twisted: &[Poly; K],
        out: &mut Poly,
    ) {
        let times = |x: i16, y: i16| i32::from(x) * i32::from(y);
        for n in (0..256).step_by(2) {
            let (mut c0, mut c1) = (0, 0);
            for ((a, b), twisted) in a.iter().zip(b).zip(twisted) {
                c0 += times(a[n], twisted[n]) + times(a[n + 1], twisted[n + 1]);
                c1 += times(a[n], b[n + 1]) + times(a[n + 1], b[n]);
            }
            (out[n], out[n + 1]) = (montgomery_reduce(c0), montgomery_reduce(c1));
        }
    }

    fn inverse_ntt(self, f: &mut Poly) {
        debug_assert_within(f, PRODUCT_BOUND);
        // Scaling first leaves |f| < q. Each layer at most doubles that, and 8q fits.
        const SCALE: Factor = Factor::new(INVERSE_OF_128 * R);
        f.iter_mut().for_each(|x| *x = SCALE.times(*x));
        inverse_ntt_layer::<2>(f);
        inverse_ntt_layer::<4>(f);
        inverse_ntt_layer::<8>(f);
        self.canonicalise(f);
        inverse_ntt_layer::<16>(f);
        inverse_ntt_layer::<32>(f);
        inverse_ntt_layer::<64>(f);
        self.canonicalise(f);
        inverse_ntt_layer::<128>(f);
        self.canonicalise(f);
    }

    fn encode(self, f: &Poly, out: &mut Encoded) {
        pack::<12>(f, out, |x| x);
    }

    fn decode(self, bytes: &Encoded, out: &mut Poly) -> bool {
        unpack::<12>(bytes, out);
        let signs = out.iter().fold(-1, |signs, x| signs & (x - Q));
        out.iter_mut().for_each(|x| *x = reduce_once(*x));
        signs < 0
    }

    fn compress<const D: usize>(self, f: &Poly, out: &mut [u8]) {
        debug_assert_within(f, COMPRESS_BOUND);
        pack::<D>(f, out, |x| {
            // ⌊(2^D x + (q - 1)/2) / q⌋, by a reciprocal: division may take a secret-dependent time.
            const RECIPROCAL: u64 = (1u64 << 35).div_ceil(Q as u64);
            let numerator = ((canonical(x) as u32) << D) + Q as u32 / 2;
            ((u64::from(numerator) * RECIPROCAL) >> 35) as i16 & ((1 << D) - 1)
        });
    }

    fn decompress<const D: usize>(self, bytes: &[u8], out: &mut Poly) {
        unpack::<D>(bytes, out);
        // For D = 1 a compiler that knows y is a bit may branch on it, so hide where y came from.
        for y in core::hint::black_box(out) {
            *y = ((i32::from(*y) * i32::from(Q) + (1 << (D - 1))) >> D) as i16;
        }
    }
}

fn ntt_layer<const LEN: usize>(f: &mut Poly) {
    for (i, block) in f.chunks_exact_mut(2 * LEN).enumerate() {
        let (zeta, (low, high)) = (ZETAS[128 / LEN + i], block.split_at_mut(LEN));
        for (a, b) in low.iter_mut().zip(high) {
            let t = zeta.times(*b);
            (*a, *b) = (*a + t, *a - t);
        }
    }
}

fn inverse_ntt_layer<const LEN: usize>(f: &mut Poly) {
    for (i, block) in f.chunks_exact_mut(2 * LEN).enumerate() {
        let (zeta, (low, high)) = (ZETAS[256 / LEN - 1 - i], block.split_at_mut(LEN));
        for (a, b) in low.iter_mut().zip(high) {
            (*a, *b) = (*a + *b, zeta.times(*b - *a));
        }
    }
}

/// Four coefficients from each η bytes.
fn centred_binomial<const ETA: usize>(bytes: &[u8], out: &mut Poly) {
    let field = (1 << ETA) - 1;
    let low_bits: u32 = const { ((1 << (8 * ETA)) - 1) / ((1 << ETA) - 1) };
    for (bytes, out) in (bytes.as_chunks::<ETA>().0.iter()).zip(out.as_chunks_mut::<4>().0) {
        let bits = bytes.iter().rfold(0, |bits, &b| bits << 8 | u32::from(b));
        // Each η-bit field becomes the count of its set bits.
        let counts: u32 = (0..ETA).map(|j| bits >> j & low_bits).sum();
        for (i, out) in out.iter_mut().enumerate() {
            let pair = counts >> (2 * ETA * i);
            *out = (pair & field) as i16 - (pair >> ETA & field) as i16;
        }
    }
}

/// Eight D-bit values make D bytes.
fn pack<const D: usize>(f: &Poly, out: &mut [u8], value: impl Fn(i16) -> i16) {
    for (eight, out) in (f.as_chunks::<8>().0.iter()).zip(out.as_chunks_mut::<D>().0) {
        let bits = eight
            .iter()
            .rfold(0, |bits, &x| bits << D | value(x) as u128);
        out.copy_from_slice(&bits.to_le_bytes()[..D]);
    }
}

#[inline(never)] // On AArch64 it spills, which must not add to the frame of encryption.
fn unpack<const D: usize>(bytes: &[u8], out: &mut Poly) {
    for (bytes, eight) in (bytes.as_chunks::<D>().0.iter()).zip(out.as_chunks_mut::<8>().0) {
        let bits = bytes.iter().rfold(0, |bits, &b| bits << 8 | u128::from(b));
        *eight = core::array::from_fn(|i| (bits >> (D * i)) as i16 & ((1 << D) - 1));
    }
}
