//! The arithmetic of K-PKE's encryption and decryption (FIPS 203 §5.2 and §5.3).

use core::array::from_fn;

use super::keys::{Expansion, decode_vector};
use super::layout::EkParts;
use super::sampling::{Matrix, Noise};
use super::{Layout, PrivateKey, PublicKey};
use crate::kernels::{Aligned, Kernels, Poly, Uniform};
use crate::secret::Secret;

/// A vector in the NTT domain, ready to be multiplied by many others.
#[repr(C, align(64))]
struct Multiplicand<const K: usize> {
    plain: Secret<[Poly; K]>,
    twisted: Secret<[Poly; K]>,
}

impl<const K: usize> Multiplicand<K> {
    const EMPTY: Self = Self {
        plain: Secret::ZERO,
        twisted: Secret::ZERO,
    };

    /// `out ← NTT⁻¹(aᵀ ∘ self)`.
    fn product(&self, kernels: impl Kernels, a: [&Poly; K], out: &mut Poly) {
        kernels.inner_product(a, &self.plain, &self.twisted, out);
        kernels.inverse_ntt(out);
    }
}

/// The key that [`encrypt`] uses.
pub(super) enum Recipient<'a, const K: usize> {
    Parsed(&'a PublicKey<K>),
    /// For one use. Once Â has served, t̂ is decoded over it, which keeps the stack within budget.
    Once(&'a mut Expansion<K>, EkParts<'a>),
}

impl<'a, const K: usize> Recipient<'a, K> {
    fn a_hat(&self) -> &Matrix<K> {
        match self {
            Self::Parsed(key) => &key.expansion.a_hat,
            Self::Once(expansion, _) => &expansion.a_hat,
        }
    }

    fn into_t_hat(self, kernels: impl Kernels) -> [&'a Poly; K] {
        match self {
            Self::Parsed(key) => key.t_hat.each_ref(),
            Self::Once(expansion, ek) => {
                let row = &mut expansion.a_hat[0];
                decode_vector(kernels, ek.t_hat, row.each_mut().map(Uniform::poly_mut));
                row.each_ref().map(Uniform::poly)
            }
        }
    }
}

/// Algorithm 14, from line 9: the matrix and the PRF outputs are given.
#[inline(never)] // Its frame must not add to that of the hashing.
pub(super) fn encrypt<const K: usize>(
    kernels: impl Kernels,
    key: Recipient<K>,
    m: &[u8; 32],
    noise: &Noise<K>,
    c: &mut [u8],
) {
    let mut y_hat = Multiplicand::<K>::EMPTY;
    for i in 0..K {
        kernels.sample_noise(noise.get(i), &mut y_hat.plain[i]);
        kernels.ntt_of_noise(&mut y_hat.plain[i]);
        kernels.twist(&y_hat.plain[i], &mut y_hat.twisted[i]);
    }
    let mut polys = Aligned(Secret::<[Poly; 2]>::ZERO);
    let [sum, term] = &mut *polys.0;
    let (c1, c2) = c.split_at_mut(32 * Layout::<K>::D_U * K);

    // u = NTT⁻¹(Âᵀ ∘ ŷ) + e₁
    for (i, out) in c1.chunks_exact_mut(32 * Layout::<K>::D_U).enumerate() {
        y_hat.product(kernels, from_fn(|j| key.a_hat()[j][i].poly()), sum);
        kernels.sample_noise(noise.get(K + i), term);
        kernels.add(sum, term);
        match Layout::<K>::D_U {
            10 => kernels.compress::<10>(sum, out),
            _ => kernels.compress::<11>(sum, out),
        }
    }

    // v = NTT⁻¹(t̂ᵀ ∘ ŷ) + e₂ + μ
    y_hat.product(kernels, key.into_t_hat(kernels), sum);
    kernels.sample_noise(noise.get(2 * K), term);
    kernels.add(sum, term);
    kernels.decompress::<1>(m, term);
    kernels.add(sum, term);
    match Layout::<K>::D_V {
        4 => kernels.compress::<4>(sum, c2),
        _ => kernels.compress::<5>(sum, c2),
    }
}

/// Algorithm 15.
#[inline(never)] // Its frame must not add to that of the hashing.
pub(super) fn decrypt<const K: usize>(
    kernels: impl Kernels,
    key: &PrivateKey<K>,
    c: &[u8],
    m: &mut [u8; 32],
) {
    let (c1, c2) = c.split_at(32 * Layout::<K>::D_U * K);
    let mut u_hat = Multiplicand::<K>::EMPTY;
    for (i, bytes) in c1.chunks_exact(32 * Layout::<K>::D_U).enumerate() {
        match Layout::<K>::D_U {
            10 => kernels.decompress::<10>(bytes, &mut u_hat.plain[i]),
            _ => kernels.decompress::<11>(bytes, &mut u_hat.plain[i]),
        }
        kernels.ntt(&mut u_hat.plain[i]);
        kernels.twist(&u_hat.plain[i], &mut u_hat.twisted[i]);
    }

    // w = v - NTT⁻¹(ŝᵀ ∘ NTT(u))
    let mut polys = Aligned(Secret::<[Poly; 2]>::ZERO);
    let [w, product] = &mut *polys.0;
    match Layout::<K>::D_V {
        4 => kernels.decompress::<4>(c2, w),
        _ => kernels.decompress::<5>(c2, w),
    }
    u_hat.product(kernels, key.s_hat.each_ref(), product);
    kernels.subtract(w, product);
    kernels.compress::<1>(w, m);
}
