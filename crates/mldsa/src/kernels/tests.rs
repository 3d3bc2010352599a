//! Each kernel against its definition, on every backend, at the extremes of its range and between them.

use std::vec::Vec;

use chacha20::ChaCha8Rng;
use kemlane_cpu::{Backend, Zero, dispatch};
use rand_core::{Rng, SeedableRng};

use super::ntt::NTT_BOUND;
use super::pack::{pack_bytes, unpack_bytes};
use super::*;
use crate::field::{Q, power, zeta};

macro_rules! on_every_backend {
    ($(fn $name:ident($kernels:ident) $body:block)+) => {$(
        #[test]
        fn $name() {
            fn check($kernels: impl Kernels) $body
            Backend::available().for_each(|backend| dispatch!(backend, check));
        }
    )+};
}

/// Each end of the range throughout, the ends mixed, and values between them.
fn polys(low: i32, high: i32) -> Vec<Poly> {
    let mut rng = ChaCha8Rng::seed_from_u64(high as u64);
    let mut polys = std::vec![Poly([low; 256]), Poly([high; 256])];
    for _ in 0..3 {
        let between = |x: u32| low + (x % ((high - low) as u32 + 1)) as i32;
        polys.push(Poly([(); 256].map(|()| between(rng.next_u32()))));
        polys.push(Poly(
            [(); 256].map(|()| [low, high][rng.next_u32() as usize % 2]),
        ));
    }
    polys
}

fn reduced(x: i64) -> i32 {
    x.rem_euclid(Q.into()) as i32
}

/// Equation 7.1: the values of `f` at the roots of X²⁵⁶ + 1.
fn evaluations(f: &Poly) -> [i32; 256] {
    core::array::from_fn(|i| {
        let root = zeta(128 + i / 2) * if i % 2 == 0 { 1 } else { -1 };
        (f.iter()).rfold(0, |sum, &x| reduced(i64::from(sum) * root + i64::from(x)))
    })
}

fn bits_of(fields: impl IntoIterator<Item = i32>, bits: usize) -> Vec<u8> {
    let bits: Vec<u8> = (fields.into_iter())
        .flat_map(|x| (0..bits).map(move |i| (x >> i & 1) as u8))
        .collect();
    let byte = |bits: &[u8]| bits.iter().rfold(0, |byte, bit| byte << 1 | bit);
    bits.chunks(8).map(byte).collect()
}

fn check_packing<const BITS: usize>(kernels: impl Kernels) {
    let b = 1 << (BITS - 1);
    for f in polys(1 - b, b) {
        let (mut bytes, mut back) = (std::vec![0; 32 * BITS], Poly::ZERO);
        kernels.pack::<BITS>(&f, |x| b - x, &mut bytes);
        assert_eq!(bytes, bits_of(f.map(|x| b - x), BITS));
        kernels.unpack::<BITS>(&bytes, b, &mut back);
        assert_eq!(*back, *f);
    }
}

fn check_byte_packing<const BITS: usize>() {
    for f in polys(0, (1 << BITS) - 1) {
        let (fields, mut bytes, mut back) = (f.map(|x| x as u8), std::vec![0; 32 * BITS], [0; 256]);
        pack_bytes::<BITS>(&fields, &mut bytes);
        assert_eq!(bytes, bits_of(*f, BITS));
        unpack_bytes::<BITS>(&bytes, &mut back);
        assert_eq!(back, fields);
    }
}

#[test]
fn zeta_is_a_primitive_root_of_order_512() {
    assert_eq!((zeta(128), power(1753, 256)), (1753, i64::from(Q) - 1));
}

on_every_backend! {
    fn the_ntt_evaluates_at_the_roots(kernels) {
        for f in polys(-Q, Q) {
            let mut f_hat = f;
            kernels.ntt(&mut f_hat);
            assert!(f_hat.iter().all(|x| x.abs() <= NTT_BOUND));
            assert_eq!(f_hat.map(|x| reduced(x.into())), evaluations(&f));
        }
    }

    fn the_inverse_undoes_it_at_the_edge_of_overflow(kernels) {
        for f_hat in polys(1 - Q, Q - 1) {
            let mut f = f_hat;
            vectorised!(kernels, ntt::inverse(kernels, &mut f));
            assert!(f.iter().all(|x| (0..Q).contains(x)));
            assert_eq!(evaluations(&f), f_hat.map(|x| reduced(i64::from(x) << 32)));
        }
    }

    fn products_are_pointwise(kernels) {
        let (narrow, wide) = (polys(-Q, Q), polys(-NTT_BOUND, NTT_BOUND));
        for (i, terms) in [8, 8, 8, 8, 7, 5, 4, 1].into_iter().enumerate() {
            let (mut a, b, mut out) = ([narrow[i]; 8], [wide[i.max(1)]; 8], Poly::ZERO);
            a[0] = wide[i];
            kernels.inverse_ntt_of_product(&a, &b[..terms], &mut out);
            let sum = |j| (0..terms).map(|t| i64::from(a[t][j]) * i64::from(b[t][j])).sum();
            assert_eq!(evaluations(&out), core::array::from_fn(|j| reduced(sum(j))));
        }
    }

    fn sums_of_windows_are_products_in_the_ring(kernels) {
        for (eta, tau) in [(2, 39), (4, 49), (2, 60)] {
            for (i, s) in polys(-i32::from(eta), eta.into()).into_iter().enumerate() {
                let mut short = Short::ZERO;
                *short.fields() = s.map(|x| (i32::from(eta) - x) as u8);
                short.complete(eta);
                // With one sign throughout, a constant s reaches β.
                let c: Vec<_> = (0..tau).map(|t| ((t * 51 % 256) as u8, i > 1 && t % 3 == 0)).collect();
                let mut expected = [0; 256];
                for (&(p, is_negative), j) in c.iter().flat_map(|term| (0..256).map(move |j| (term, j))) {
                    let place = usize::from(p) + j;
                    expected[place % 256] += if is_negative == (place >= 256) { s[j] } else { -s[j] };
                }
                let windows: Vec<_> = c.iter().map(|&(p, sign)| Short::window(p, sign)).collect();
                let mut f = Poly::ZERO;
                kernels.add_product::<1>(&windows, &short, eta, &mut f);
                assert_eq!(*f, expected);
                kernels.add_product::<-1>(&windows, &short, eta, &mut f);
                kernels.add_short(&short, eta, &mut f);
                assert_eq!(*f, *s);
            }
        }
    }

    fn fields_are_packed_from_the_lowest_bit(kernels) {
        check_packing::<10>(kernels);
        check_packing::<13>(kernels);
        check_packing::<18>(kernels);
        check_packing::<20>(kernels);
        check_byte_packing::<3>();
        check_byte_packing::<4>();
        check_byte_packing::<6>();
    }

    fn a_bound_is_exclusive_in_every_place(kernels) {
        let (rounding, bound) = (Rounding::new((Q - 1) / 88), 95_154);
        for (j, (x, is_within)) in (0..256).flat_map(|j| {
            [(bound, false), (-bound, false), (bound - 1, true), (1 - bound, true)].map(|case| (j, case))
        }) {
            let mut f = Poly::ZERO;
            f[j] = x;
            assert_eq!(kernels.is_within(&f, bound), is_within);
            f[j] += 2 * rounding.gamma2 * (j as i32 % 44);
            assert_eq!(kernels.low_bits_are_within(&f, rounding, bound), is_within);
        }
    }

    fn hints_mark_where_the_high_bits_change(kernels) {
        for gamma2 in [(Q - 1) / 88, (Q - 1) / 32] {
            let rounding = Rounding::new(gamma2);
            let high_bits = |x: i32| rounding.decompose(reduced(x.into())).0;
            for (r, mut ct0) in polys(-196, Q + 195).into_iter().zip(polys(1 - gamma2, gamma2 - 1)) {
                let (mut hints, mut w1) = ([0; 256], [0; 256]);
                let expected = core::array::from_fn(|j| u8::from(high_bits(r[j]) != high_bits(r[j] + ct0[j])));
                kernels.map(&mut ct0, canonical);
                assert!(kernels.make_hints(&r, &ct0, rounding, &mut hints));
                assert_eq!(hints, expected);
                kernels.high_bits(&ct0, rounding, &mut w1);
                assert_eq!(w1, ct0.map(|x| high_bits(x) as u8));
                for edge in [gamma2, Q - gamma2] {
                    ct0[200] = edge;
                    assert!(!kernels.make_hints(&r, &ct0, rounding, &mut hints));
                }
            }
        }
    }
}
