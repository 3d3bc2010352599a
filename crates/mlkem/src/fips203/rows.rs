//! The arithmetic of K-PKE's key generation (FIPS 203 §5.1), a row at a time.

use core::array::from_fn;

use kemlane_cpu::Secret;

use super::sampling::{Matrix, Noise};
use crate::kernels::{Kernels, Poly};

#[repr(C, align(64))]
pub(super) struct Rows<const K: usize> {
    s_twisted: Secret<[Poly; K]>,
    t_and_e: Secret<[Poly; 2]>,
}

impl<const K: usize> Rows<K> {
    pub(super) const EMPTY: Self = Self {
        s_twisted: Secret::ZERO,
        t_and_e: Secret::ZERO,
    };

    /// `t̂[i] = Â[i] ∘ ŝ + ê[i]`, encoded into `ek`. Row 0 comes first, and also makes ŝ.
    #[inline(always)]
    pub(super) fn compute(
        &mut self,
        kernels: impl Kernels,
        i: usize,
        (a_hat, noise): (&Matrix<K>, &Noise<K>),
        s_hat: &mut [Poly; K],
        ek: &mut [u8],
    ) {
        let [t, e] = &mut *self.t_and_e;
        kernels.sample_noise(noise.get(K + i), e);
        if i == 0 {
            // Step by step, not polynomial by polynomial: independent transforms overlap in the CPU.
            for (j, s) in s_hat.iter_mut().enumerate() {
                kernels.sample_noise(noise.get(j), s);
            }
            s_hat.iter_mut().for_each(|s| kernels.ntt_of_noise(s));
            s_hat.iter_mut().for_each(|s| kernels.canonicalise(s));
            for (s, twisted) in s_hat.iter().zip(&mut *self.s_twisted) {
                kernels.twist(s, twisted);
            }
        }
        kernels.ntt_of_noise(e);

        let row = from_fn(|j| a_hat[i][j].poly());
        kernels.inner_product(row, s_hat, &self.s_twisted, t);
        kernels.times_r(t);
        kernels.add(t, e);
        kernels.canonicalise(t);
        kernels.encode(t, &mut ek.as_chunks_mut().0[i]);
    }
}
