//! The check of a private key that `fn-dsa` leaves out. On a key that fails it, signing never ends.

use fn_dsa_comm::{codec, mq};
use zeroize::Zeroizing;

const Q: i32 = 12289;

/// Whether fG − gF = q over the integers, modulo xⁿ + 1 (the Falcon specification, 3.2).
/// The key holds f, g and F, and has been decoded once, so G = gF/f mod q exists and is small.
pub(super) fn solves_ntru_equation(log_n: u32, private: &[u8]) -> Option<bool> {
    let n = 1 << log_n;
    let [mut f, mut g, mut big_f, mut big_g] = [(); 4].map(|()| Zeroizing::new(vec![0; n]));
    let small_bits = if log_n == 9 { 6 } else { 5 };
    let mut rest = private.get(1..)?;
    for (poly, bits) in [(&mut f, small_bits), (&mut g, small_bits), (&mut big_f, 8)] {
        rest = &rest[codec::trim_i8_decode(rest, poly, bits)?..];
    }

    let ntt = |poly: &[i8]| {
        let mut transformed = Zeroizing::new(vec![0; n]);
        mq::mqpoly_small_to_int(log_n, poly, &mut transformed);
        mq::mqpoly_int_to_NTT(log_n, &mut transformed);
        transformed
    };
    let mut quotient = ntt(&g);
    mq::mqpoly_mul_ntt(log_n, &mut quotient, &ntt(&big_f));
    mq::mqpoly_div_ntt(log_n, &mut quotient, &ntt(&f)).then_some(())?;
    mq::mqpoly_NTT_to_int(log_n, &mut quotient);
    mq::mqpoly_int_to_small(log_n, &quotient, &mut big_g).then_some(())?;

    // No sum exceeds 1024 · 2 · 31 · 127.
    let mut product = Zeroizing::new(vec![0; 2 * n]);
    for (degree, (&f, &g)) in f.iter().zip(&*g).enumerate() {
        let terms = big_g.iter().zip(&*big_f);
        for (sum, (&big_g, &big_f)) in product[degree..].iter_mut().zip(terms) {
            *sum += i32::from(f) * i32::from(big_g) - i32::from(g) * i32::from(big_f);
        }
    }
    product[0] -= Q;
    let (low, high) = product.split_at(n);
    Some(
        low.iter()
            .zip(high)
            .fold(0, |or, (low, high)| or | (low - high))
            == 0,
    )
}
