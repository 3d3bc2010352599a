//! K-PKE's key generation once ρ and σ are known (FIPS 203 algorithm 13, from line 2).

use core::slice::from_mut;

use kemlane_cpu::Zero;

use super::sampling::Sampling;
use crate::fips203::PrivateKey;
use crate::fips203::rows::Rows;
use crate::fips203::sampling::{Matrix, Noise};
use crate::kernels::{Kernels, Poly};

/// Fills in ŝ, and writes ByteEncode₁₂(t̂) to the front of `ek`. The caller runs the hashes.
#[inline(never)]
pub(super) fn generate<B: Kernels, const K: usize>(
    kernels: B,
    [rho, sigma]: [&[u8; 32]; 2],
    ek: &mut [u8],
    private: &mut PrivateKey<K>,
    run: impl FnOnce(&mut Sampling<B, K>),
) {
    let (mut a_hat, mut noise) = (Matrix::<K>::ZERO, Noise::FOR_KEY_GENERATION);
    let outputs = (sigma, from_mut(&mut noise));
    run(&mut Sampling::new(
        kernels,
        (rho, &mut a_hat),
        outputs,
        2 * K,
    ));
    multiply(kernels, &a_hat, &noise, ek, &mut private.s_hat);
}

/// `t̂ = Â ∘ ŝ + ê`, in a frame that does not add to that of the hashing.
#[inline(never)]
fn multiply<const K: usize>(
    kernels: impl Kernels,
    a_hat: &Matrix<K>,
    noise: &Noise<K>,
    ek: &mut [u8],
    s_hat: &mut [Poly; K],
) {
    let mut rows = Rows::EMPTY;
    (0..K).for_each(|i| rows.compute(kernels, i, (a_hat, noise), s_hat, ek));
}
