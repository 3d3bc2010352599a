//! The hashes of parsing, encapsulation and decapsulation, as one set of jobs.
//!
//! ```text
//! H(ek) ──(encapsulation only)──▶ G(m ‖ h) ──▶ PRF(r, 0) … PRF(r, 2k)
//! J(z ‖ c)
//! Â[0, 0] … Â[k - 1, k - 1]
//! ```
//!
//! Long chains start first and short jobs last, so that all lanes finish together.

use kemlane_cpu::Secret;
use kemlane_keccak::Function::{Sha3_256, Sha3_512, Shake256};
use kemlane_keccak::lanes::{Jobs, Lane, Progress};

use super::Layout;
use super::keys::Expansion;
use super::layout::EkParts;
use super::sampling::{Entry, Noise};
use crate::kernels::Kernels;

/// The secret outputs of the hashes.
pub(super) struct Derived<const K: usize> {
    /// `(K, r) = G(m ‖ h)`.
    pub(super) key_and_coins: Secret<[[u8; 32]; 2]>,
    pub(super) noise: Noise<K>,
    /// `J(z ‖ c)`.
    pub(super) rejection_key: Secret<[u8; 32]>,
}

impl<const K: usize> Derived<K> {
    pub(super) const EMPTY: Self = Self {
        key_and_coins: Secret::ZERO,
        noise: Noise::FOR_ENCRYPTION,
        rejection_key: Secret::ZERO,
    };
}

/// The hashes that one operation needs. Add them, then [`run`](Self::run).
pub(super) struct Hashes<'a, B, const K: usize> {
    kernels: B,
    expansion: Option<(EkParts<'a>, &'a mut Expansion<K>)>,
    derivation: Option<(&'a [u8; 32], &'a mut Derived<K>)>,
    rejection: Option<(&'a [u8; 32], &'a [u8])>,
    /// G's second input, once it is known.
    h: Option<[u8; 32]>,
    // The jobs that are ready and have not started.
    h_ready: bool,
    j_ready: bool,
    g_ready: bool,
    entries: core::ops::Range<usize>,
    nonces: core::ops::Range<u8>,
}

impl<'a, B: Kernels, const K: usize> Hashes<'a, B, K> {
    #[inline(always)]
    pub(super) fn new(kernels: B) -> Self {
        Self {
            kernels,
            expansion: None,
            derivation: None,
            rejection: None,
            h: None,
            h_ready: false,
            j_ready: false,
            g_ready: false,
            entries: 0..0,
            nonces: 0..0,
        }
    }

    /// Fills in `key`'s Â and H(ek).
    #[inline(always)]
    pub(super) fn expanding(mut self, ek: EkParts<'a>, key: &'a mut Expansion<K>) -> Self {
        self.expansion = Some((ek, key));
        (self.h_ready, self.entries) = (true, 0..K * K);
        self
    }

    /// G(m ‖ h) and the noise. With no `h` given, they wait for that of [`Self::expanding`].
    #[inline(always)]
    pub(super) fn deriving(
        mut self,
        m: &'a [u8; 32],
        h: Option<&[u8; 32]>,
        out: &'a mut Derived<K>,
    ) -> Self {
        self.derivation = Some((m, out));
        (self.h, self.g_ready) = (h.copied(), h.is_some());
        self
    }

    /// J(z ‖ c), which goes beside the outputs of [`Self::deriving`].
    #[inline(always)]
    pub(super) fn rejecting(mut self, z: &'a [u8; 32], c: &'a [u8]) -> Self {
        (self.rejection, self.j_ready) = (Some((z, c)), true);
        self
    }

    #[inline(always)]
    pub(super) fn run(mut self) {
        self.kernels.run(&mut self);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Job {
    H,
    J,
    G,
    Matrix(Entry),
    Prf(u8),
}

/// A job starts only if its part was added.
const ADDED: &str = "a job ran without its input";

impl<B: Kernels, const K: usize> Jobs for Hashes<'_, B, K> {
    type Job = Job;

    #[inline(always)]
    fn start(&mut self) -> Option<Job> {
        use core::mem::take;
        if take(&mut self.h_ready) {
            Some(Job::H)
        } else if take(&mut self.j_ready) {
            Some(Job::J)
        } else if take(&mut self.g_ready) {
            Some(Job::G)
        } else if let Some(index) = self.entries.next() {
            Some(Job::Matrix(Entry::new::<K>(index)))
        } else {
            self.nonces.next().map(Job::Prf)
        }
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<'_, N>) {
        match job {
            Job::H => {
                let (ek, _) = self.expansion.as_ref().expect(ADDED);
                lane.absorb(Sha3_256, block, &[], ek.whole);
            }
            Job::J => {
                let (z, c) = self.rejection.as_ref().expect(ADDED);
                lane.absorb(Shake256, block, *z, c);
            }
            Job::G => {
                let (m, _) = self.derivation.as_ref().expect(ADDED);
                lane.absorb(Sha3_512, 0, *m, self.h.as_ref().expect(ADDED));
            }
            Job::Matrix(entry) => {
                let (ek, _) = self.expansion.as_ref().expect(ADDED);
                entry.absorb(ek.rho, block, lane);
            }
            Job::Prf(n) => {
                let (_, derived) = self.derivation.as_ref().expect(ADDED);
                Noise::<K>::absorb(&derived.key_and_coins[1], n, block, lane);
            }
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        match job {
            Job::H if block < Sha3_256.last_block(Layout::<K>::EK_LEN) => Progress::Continue,
            Job::H => {
                let (_, key) = self.expansion.as_mut().expect(ADDED);
                lane.squeeze(&mut key.h);
                if self.derivation.is_some() && self.h.is_none() {
                    (self.h, self.g_ready) = (Some(key.h), true);
                }
                Progress::Done
            }
            Job::J if block < Shake256.last_block(32 + Layout::<K>::CIPHERTEXT_LEN) => {
                Progress::Continue
            }
            Job::J => {
                let (_, derived) = self.derivation.as_mut().expect(ADDED);
                lane.squeeze(&mut *derived.rejection_key);
                Progress::Done
            }
            Job::G => {
                let (_, derived) = self.derivation.as_mut().expect(ADDED);
                lane.squeeze(derived.key_and_coins.as_flattened_mut());
                self.nonces = 0..2 * K as u8 + 1;
                Progress::Done
            }
            Job::Matrix(entry) => {
                let (_, key) = self.expansion.as_mut().expect(ADDED);
                entry.squeeze(self.kernels, lane, &mut key.a_hat)
            }
            Job::Prf(n) => {
                let (_, derived) = self.derivation.as_mut().expect(ADDED);
                derived.noise.squeeze(*n, block, lane)
            }
        }
    }
}
