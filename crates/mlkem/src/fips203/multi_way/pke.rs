//! The arithmetic of K-PKE (FIPS 203 §5), on one group of instances.
//!
//! A way without an item computes on what its scratch space holds, and its results go nowhere.

use alloc::{boxed::Box, vec::Vec};

use kemlane_cpu::Secret;

use super::ntt::{self, Twisted, times, twiddle};
use super::pack::{canonical, compress, decompress, encode, noise_eta2, sample_noise};
use super::vector::{Vector, Ways};
use super::{Wide, filled, transpose};
use crate::field::R;
use crate::fips203::keys::Expansion;
use crate::fips203::sampling::Noise;
use crate::fips203::{Layout, PrivateKey, PublicKey};

pub(super) struct Workspace<B: Ways, const K: usize> {
    b: B,
    /// K + 1 of them. A product overwrites its vector.
    polys: Vec<Secret<Wide<B>>>,
    twisted: Secret<[Twisted<B>; K]>,
    noise: Secret<[B::Row; 96]>,
    encoded: Secret<[B::Row; 192]>,
    /// The words of m.
    pub(super) message: Secret<[B::Row; 16]>,
}

impl<B: Ways, const K: usize> Workspace<B, K> {
    #[inline(never)] // Any temporary leaves the stack before the work starts.
    pub(super) fn new(b: B) -> Box<Self> {
        Box::new(Self {
            b,
            polys: filled(K + 1, || Secret::ZERO),
            twisted: Secret::ZERO,
            noise: Secret::ZERO,
            encoded: Secret::ZERO,
            message: Secret::ZERO,
        })
    }

    /// `polys[i] ← NTT(SamplePolyCBD_η₁(PRF(n)))`.
    fn sample<'a>(&mut self, i: usize, n: usize, noise: impl Fn(usize) -> &'a Noise<K>) {
        let words = &mut self.noise[..32 * Layout::<K>::ETA_1];
        transpose::read(self.b, words, |way| noise(way).get(n));
        sample_noise(self.b, words, &mut self.polys[i]);
        ntt::forward::<B, true>(self.b, &mut self.polys[i]);
    }

    /// Algorithm 13, from line 8. Writes ŝ and t̂ to their places in each dk.
    pub(super) fn generate<'a>(
        &mut self,
        keys: &[Expansion<K>],
        noise: impl Fn(usize) -> &'a Noise<K>,
        dks: &mut [&mut [u8]],
    ) {
        let b = self.b;
        for i in 0..K {
            self.sample(i, i, &noise);
            encode_sum::<B, false>(b, &self.polys[i], &self.polys[i], &mut self.encoded);
            transpose::write(b, &*self.encoded, dks, 384 * i);
        }
        let (polys, twisted) = (&mut self.polys, &mut *self.twisted);
        ntt::multiply(
            b,
            (keys, || K),
            |key, i, j| key.a_hat[i][j].poly(),
            polys,
            twisted,
        );
        for i in 0..K {
            self.sample(K, K + i, &noise);
            encode_sum::<B, true>(b, &self.polys[K], &self.polys[i], &mut self.encoded);
            transpose::write(b, &*self.encoded, dks, 384 * (K + i));
        }
    }

    /// Algorithm 14, from line 9. Hands `sink` the ciphertext's words, and the index of the first.
    pub(super) fn encrypt<'a>(
        &mut self,
        keys: &[PublicKey<K>],
        noise: impl Fn(usize) -> &'a Noise<K>,
        mut sink: impl FnMut(&[B::Row], usize),
    ) {
        let b = self.b;
        (0..K).for_each(|i| self.sample(i, i, &noise));
        self.multiply_by_public(keys);
        for (i, f) in self.polys.iter_mut().enumerate() {
            ntt::inverse(b, f);
            transpose::read(b, &mut self.noise[..64], |way| noise(way).get(K + i));
            let (inputs, out) = ((&**f, &*self.noise, &*self.message), &mut *self.encoded);
            let words = match i == K {
                false => compress_sum::<B, K, false>(b, inputs, out),
                true => compress_sum::<B, K, true>(b, inputs, out),
            };
            sink(words, 16 * Layout::<K>::D_U * i);
        }
    }

    /// `Âᵀ ∘ ŷ`, and below it `t̂ᵀ ∘ ŷ`.
    fn multiply_by_public(&mut self, keys: &[PublicKey<K>]) {
        ntt::multiply(
            self.b,
            (keys, || K + 1),
            #[inline(always)]
            |key, i, j| match key.expansion.a_hat[j].get(i) {
                Some(entry) => entry.poly(),
                None => &key.t_hat[j],
            },
            &mut self.polys,
            &mut self.twisted,
        );
    }

    /// Algorithm 15, from the ciphertext's words to [`Self::message`].
    pub(super) fn decrypt(&mut self, keys: &[PrivateKey<K>], c: &[B::Row]) {
        let (b, polys, twisted) = (self.b, &mut self.polys, &mut *self.twisted);
        let (c1, c2) = c.split_at(16 * Layout::<K>::D_U * K);
        for (words, u) in c1.chunks_exact(16 * Layout::<K>::D_U).zip(&mut *polys) {
            let rows = u.as_chunks_mut::<16>().0;
            vectorised!(b, {
                let d = Layout::<K>::D_U;
                for (words, rows) in words.chunks_exact(d).zip(rows) {
                    unrolled!(j < 16, rows[j] = decompress(b, d, words, j).row());
                }
            });
            ntt::forward::<B, false>(b, u);
        }
        ntt::multiply(b, (keys, || 1), |key, _, j| &key.s_hat[j], polys, twisted);
        ntt::inverse(b, &mut polys[0]);
        let (product, message) = (&*polys[0], &mut *self.message);
        vectorised!(b, {
            let d = Layout::<K>::D_V;
            let c2 = &c2[..16 * d];
            encode(
                b,
                1,
                message,
                #[inline(always)]
                |i, j| {
                    let v = decompress(b, d, &c2[d * i..][..d], j);
                    compress(b, 1, v - b.load(&product[16 * i + j]))
                },
            );
        });
    }
}

/// ByteEncode₁₂ of `f`, plus R times `product` if `ADD`.
fn encode_sum<B: Ways, const ADD: bool>(
    b: B,
    f: &Wide<B>,
    product: &Wide<B>,
    out: &mut [B::Row; 192],
) {
    vectorised!(b, {
        encode(
            b,
            12,
            out,
            #[inline(always)]
            |i, j| {
                let mut x = b.load(&f[16 * i + j]);
                if ADD {
                    x = x + times(b, b.load(&product[16 * i + j]), &const { twiddle(R) });
                }
                canonical(b, x)
            },
        );
    });
}

/// Adds the noise to `f`, and the message too if `f` is v. Returns its words of the ciphertext.
fn compress_sum<'a, B: Ways, const K: usize, const V: bool>(
    b: B,
    (f, noise, message): (&Wide<B>, &[B::Row; 96], &[B::Row; 16]),
    out: &'a mut [B::Row; 192],
) -> &'a [B::Row] {
    vectorised!(b, {
        let d = [Layout::<K>::D_U, Layout::<K>::D_V][usize::from(V)];
        let mut e = [b.splat(0); 4];
        encode(
            b,
            d,
            out,
            #[inline(always)]
            |i, j| {
                if j % 4 == 0 {
                    e = noise_eta2(b, &noise[4 * i + j / 4]);
                }
                let mut x = b.load(&f[16 * i + j]) + e[j % 4];
                if V {
                    x = x + decompress(b, 1, &message[i..], j);
                }
                compress(b, d, x)
            },
        );
        &out[..16 * d]
    })
}
