//! Arithmetic and encodings, from FIPS 204 §7.

use std::array::from_fn;
use std::sync::LazyLock;

pub(crate) const Q: i64 = 8_380_417;

pub(crate) type Poly = [i64; 256];

/// ζ to the power of each index with its bits reversed.
static ZETAS: LazyLock<Poly> =
    LazyLock::new(|| from_fn(|i| (0..(i as u8).reverse_bits()).fold(1, |z, _| z * 1753 % Q)));

/// Algorithm 41, reduced only at the end.
pub(crate) fn ntt(w: &Poly) -> Poly {
    let (mut w, mut zetas) = (*w, ZETAS[1..].iter());
    for len in [128, 64, 32, 16, 8, 4, 2, 1] {
        for (block, zeta) in w.chunks_mut(2 * len).zip(&mut zetas) {
            let (low, high) = block.split_at_mut(len);
            for (a, b) in low.iter_mut().zip(high) {
                let t = zeta * *b % Q;
                (*a, *b) = (*a + t, *a - t);
            }
        }
    }
    w.map(|c| c % Q)
}

/// Algorithm 42, to coefficients in [0, q).
pub(crate) fn inverse_ntt(w: &Poly) -> Poly {
    let (mut w, mut zetas) = (w.map(|c| c % Q), ZETAS.iter().rev());
    for len in [1, 2, 4, 8, 16, 32, 64, 128] {
        for (block, zeta) in w.chunks_mut(2 * len).zip(&mut zetas) {
            let (low, high) = block.split_at_mut(len);
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (*a + *b, zeta * (*b - *a) % Q);
            }
        }
    }
    w.map(|c| (c * 8_347_681).rem_euclid(Q))
}

/// The product of a sparse `c` and `s` modulo X²⁵⁶ + 1, over the integers.
pub(crate) fn multiply(c: &Poly, s: &Poly) -> Poly {
    let mut wide = [0; 512];
    for (i, c) in c.iter().enumerate().filter(|(_, c)| **c != 0) {
        for (sum, s) in wide[i..].iter_mut().zip(s) {
            *sum += c * s;
        }
    }
    from_fn(|i| wide[i] - wide[i + 256])
}

/// `f` of the coefficients that correspond.
pub(crate) fn zip(a: &[Poly], b: &[Poly], f: impl Fn(i64, i64) -> i64) -> Vec<Poly> {
    let poly = |(a, b): (&Poly, &Poly)| from_fn(|i| f(a[i], b[i]));
    a.iter().zip(b).map(poly).collect()
}

pub(crate) fn map(a: &[Poly], f: impl Fn(i64) -> i64) -> Vec<Poly> {
    a.iter().map(|poly| poly.map(&f)).collect()
}

pub(crate) fn norm(a: &[Poly]) -> i64 {
    a.as_flattened().iter().map(|c| c.abs()).max().unwrap()
}

/// `r` mod± `alpha`.
pub(crate) fn centred(r: i64, alpha: i64) -> i64 {
    let r = r.rem_euclid(alpha);
    if r > alpha / 2 { r - alpha } else { r }
}

/// The low `bits` of `f` of each coefficient, least significant first.
pub(crate) fn pack(a: &[Poly], bits: usize, f: impl Fn(i64) -> i64) -> Vec<u8> {
    let (mut bytes, mut pending, mut count) = (Vec::new(), 0, 0);
    for &c in a.as_flattened() {
        pending |= (f(c) & ((1 << bits) - 1)) << count;
        count += bits;
        while count >= 8 {
            bytes.push(pending as u8);
            (pending, count) = (pending >> 8, count - 8);
        }
    }
    bytes
}

/// One polynomial with 18 or 20 `bits` to a coefficient.
pub(crate) fn unpack(bytes: &[u8], bits: usize) -> Poly {
    from_fn(|i| {
        let three = &bytes[i * bits / 8..][..3];
        let word = u32::from_le_bytes([three[0], three[1], three[2], 0]);
        i64::from(word >> (i * bits % 8)) & ((1 << bits) - 1)
    })
}

pub(crate) fn bit_len(n: i64) -> usize {
    n.ilog2() as usize + 1
}
