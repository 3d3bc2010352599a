//! Key generation (FIPS 203 algorithm 16). A whole group's arithmetic lies between its sampling
//! and its H(ek), so those are two runs of hashes.

use alloc::vec::Vec;
use core::ops::Range;

use kemlane_cpu::Secret;
use kemlane_keccak::Function::{Sha3_256, Sha3_512};
use kemlane_keccak::lanes::{Jobs, Lane, Progress};

use super::pke::Workspace;
use super::vector::Ways;
use super::{filled, hash_together};
use crate::Seed;
use crate::fips203::Layout;
use crate::fips203::keys::Expansion;
use crate::fips203::sampling::{Entry, Matrix, Noise};

pub(super) fn generate<B: Ways, const K: usize>(b: B, seeds: &[Seed], dks: &mut [&mut [u8]]) {
    let mut keys = filled(B::WAYS, || Expansion::<K>::EMPTY);
    let mut secrets = filled(B::WAYS, || (Secret::ZERO, Noise::FOR_KEY_GENERATION));
    let mut workspace = Workspace::new(b);
    for (seeds, dks) in seeds.chunks(B::WAYS).zip(dks.chunks_mut(B::WAYS)) {
        let spaces = keys.iter_mut().zip(&mut secrets);
        let sets =
            (seeds.iter().zip(spaces)).map(|(seed, (key, (rho_and_sigma, noise)))| Sampling {
                b,
                d: &seed.0[..32],
                rho_and_sigma,
                a_hat: &mut key.a_hat,
                noise,
                ready: 0..1,
            });
        hash_together(b, &mut sets.collect::<Vec<_>>());
        workspace.generate(&keys, |way| &secrets[way].1, dks);

        let mut digests = Vec::with_capacity(B::WAYS);
        for ((dk, seed), (rho_and_sigma, _)) in dks.iter_mut().zip(seeds).zip(&secrets) {
            let (ek, h_and_z) = dk[Layout::<K>::VECTOR_LEN..].split_at_mut(Layout::<K>::EK_LEN);
            let (h, z) = h_and_z.split_at_mut(32);
            ek[Layout::<K>::VECTOR_LEN..].copy_from_slice(&rho_and_sigma[0]);
            z.copy_from_slice(&seed.0[32..]);
            let ready = Some(());
            digests.push(Digest { ek, h, ready });
        }
        hash_together(b, &mut digests);
    }
}

/// G(d ‖ k), and then Â and the noise.
struct Sampling<'a, B, const K: usize> {
    b: B,
    d: &'a [u8],
    rho_and_sigma: &'a mut Secret<[[u8; 32]; 2]>,
    a_hat: &'a mut Matrix<K>,
    noise: &'a mut Noise<K>,
    /// The jobs that can start, numbered in that order.
    ready: Range<usize>,
}

#[derive(Clone, Copy)]
enum Job {
    G,
    Matrix(Entry),
    Prf(u8),
}

impl<B: Ways, const K: usize> Jobs for Sampling<'_, B, K> {
    type Job = Job;

    #[inline(always)]
    fn start(&mut self) -> Option<Job> {
        Some(match self.ready.next()? {
            0 => Job::G,
            n if n <= K * K => Job::Matrix(Entry::new::<K>(n - 1)),
            n => Job::Prf((n - 1 - K * K) as u8),
        })
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<N>) {
        let [rho, sigma] = &**self.rho_and_sigma;
        match job {
            Job::G => lane.absorb(Sha3_512, 0, &self.d[..32], &[K as u8]),
            Job::Matrix(entry) => entry.absorb(rho, block, lane),
            Job::Prf(n) => Noise::<K>::absorb(sigma, n, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        match job {
            Job::G => {
                lane.squeeze(self.rho_and_sigma.as_flattened_mut());
                self.ready = 1..1 + K * K + 2 * K;
                Progress::Done
            }
            Job::Matrix(entry) => entry.squeeze(self.b, lane, self.a_hat),
            Job::Prf(n) => self.noise.squeeze(*n, block, lane),
        }
    }
}

/// H(ek).
struct Digest<'a> {
    ek: &'a [u8],
    h: &'a mut [u8],
    ready: Option<()>,
}

impl Jobs for Digest<'_> {
    type Job = ();

    #[inline(always)]
    fn start(&mut self) -> Option<()> {
        self.ready.take()
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, (): (), block: usize, lane: &mut Lane<N>) {
        lane.absorb(Sha3_256, block, &[], self.ek);
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, (): &mut (), block: usize, lane: &Lane<N>) -> Progress {
        let done = block == Sha3_256.last_block(self.ek.len());
        if done {
            lane.squeeze(&mut self.h[..32]);
        }
        Progress::done_if(done)
    }
}
