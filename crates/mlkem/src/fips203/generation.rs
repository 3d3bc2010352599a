//! Key generation (FIPS 203 algorithms 13 and 16), as one set of hash jobs.
//!
//! H(ek) is a long serial chain that depends on everything else. So the key is made row by row,
//! and H absorbs each row of t̂ in a spare lane while the next row of Â is sampled.

use core::array::from_fn;

use kemlane_cpu::{Secret, declassify};
use kemlane_keccak::Function::{Sha3_256, Sha3_512};
use kemlane_keccak::lanes::{Jobs, Lane, Progress};

use super::keys::Expansion;
use super::rows::Rows;
use super::sampling::{Entry, Noise};
use super::{Layout, PrivateKey};
use crate::kernels::{Kernels, Poly};

#[repr(C, align(64))]
pub(super) struct Scratch<const K: usize> {
    rows: Rows<K>,
    rho_and_sigma: Secret<[[u8; 32]; 2]>,
    noise: Noise<K>,
    /// H gives up its lane when it catches up with the rows, and waits here.
    h_sponge: [u64; 25],
}

impl<const K: usize> Scratch<K> {
    pub(super) const EMPTY: Self = Self {
        rows: Rows::EMPTY,
        rho_and_sigma: Secret::ZERO,
        noise: Noise::FOR_KEY_GENERATION,
        h_sponge: [0; 25],
    };
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Running,
    Done,
}

pub(super) struct Generation<'a, B, const K: usize> {
    kernels: B,
    d: &'a [u8; 32],
    ek: &'a mut [u8],
    expansion: &'a mut Expansion<K>,
    s_hat: &'a mut [Poly; K],
    scratch: &'a mut Scratch<K>,

    g: State,
    entries_started: usize,
    /// How many entries of each row.
    entries_done: [usize; K],
    nonces_started: usize,
    /// A bit for each nonce.
    nonces_done: usize,
    rows_done: usize,
    h: State,
    h_blocks: usize,
    /// H starts before the last row is done.
    h_early: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Job {
    G,
    Matrix(Entry),
    Prf(u8),
    H,
}

impl<'a, B: Kernels, const K: usize> Generation<'a, B, K> {
    #[inline(always)]
    pub(super) fn new(
        kernels: B,
        seed: &'a [u8; 64],
        (ek, expansion, private): (&'a mut [u8], &'a mut Expansion<K>, &'a mut PrivateKey<K>),
        scratch: &'a mut Scratch<K>,
    ) -> Self {
        let [d, z] = from_fn(|i| &seed.as_chunks().0[i]);
        *private.z = *z;
        Self {
            kernels,
            d,
            ek: &mut ek[..Layout::<K>::EK_LEN],
            expansion,
            s_hat: &mut private.s_hat,
            scratch,
            g: State::Waiting,
            entries_started: 0,
            entries_done: [0; K],
            nonces_started: 0,
            nonces_done: 0,
            rows_done: 0,
            h: State::Waiting,
            h_blocks: 0,
            h_early: true,
        }
    }

    /// Says how many keys hash together. With one for each lane, H has no spare lane to fill,
    /// so it waits for the whole key and is never set aside.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(super) fn among(mut self, keys: usize) -> Self {
        self.h_early = keys < B::WIDTH;
        self
    }

    /// Whether the next block of ek has been written.
    #[inline(always)]
    fn h_has_input(&self) -> bool {
        let written = (self.h_blocks + 1) * Sha3_256.rate() <= 384 * self.rows_done;
        self.rows_done == K || self.h_early && written
    }

    /// How many nonces start before the next entry does.
    #[inline(always)]
    fn nonces_due(&self) -> usize {
        // Six entries and two lanes of noise fill three steps of eight lanes. What is then left
        // of ML-KEM-768 fits the cheaper permutation of four.
        if B::WIDTH == 8 && K == 3 {
            return if self.entries_started < 6 { 0 } else { 2 * K };
        }
        // A row's noise follows its entries, which take longer. The first row needs all of s too.
        match self.entries_started / K {
            0 => 0,
            rows_started => K + rows_started,
        }
    }

    /// Computes every row whose hashes have finished.
    #[inline(always)]
    fn advance(&mut self) {
        while self.rows_done < K {
            let (row, s) = (self.rows_done, (1 << K) - 1);
            let nonces = s | 1 << (K + row);
            if self.entries_done[row] < K || self.nonces_done & nonces != nonces {
                return;
            }
            self.compute_row(row);
            self.rows_done += 1;
        }
    }

    #[inline(never)]
    fn compute_row(&mut self, i: usize) {
        let Scratch { rows, noise, .. } = &mut *self.scratch;
        let inputs = (&self.expansion.a_hat, &*noise);
        rows.compute(self.kernels, i, inputs, self.s_hat, self.ek);
    }
}

impl<B: Kernels, const K: usize> Jobs for Generation<'_, B, K> {
    type Job = Job;

    #[inline(always)]
    fn start(&mut self) -> Option<Job> {
        match self.g {
            State::Waiting => {
                self.g = State::Running;
                return Some(Job::G);
            }
            State::Running => return None,
            State::Done => {}
        }
        if self.h == State::Waiting && self.h_has_input() {
            self.h = State::Running;
            return Some(Job::H);
        }
        if self.nonces_started < self.nonces_due() {
            self.nonces_started += 1;
            return Some(Job::Prf(self.nonces_started as u8 - 1));
        }
        (self.entries_started < K * K).then(|| {
            self.entries_started += 1;
            Job::Matrix(Entry::new::<K>(self.entries_started - 1))
        })
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<'_, N>) {
        let [rho, sigma] = &*self.scratch.rho_and_sigma;
        match job {
            Job::G => lane.absorb(Sha3_512, 0, self.d, &[K as u8]),
            Job::Matrix(entry) => entry.absorb(rho, block, lane),
            Job::Prf(n) => Noise::<K>::absorb(sigma, n, block, lane),
            Job::H => {
                if block == 0 && self.h_blocks > 0 {
                    (0..25).for_each(|i| lane.xor_word(i, self.scratch.h_sponge[i]));
                }
                lane.absorb(Sha3_256, self.h_blocks, &[], self.ek);
            }
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        match job {
            Job::G => {
                let seeds = &mut self.scratch.rho_and_sigma;
                lane.squeeze(seeds.as_flattened_mut());
                // ρ is part of the public key, and SampleNTT branches on it.
                declassify(&mut seeds[0]);
                self.ek[Layout::<K>::VECTOR_LEN..].copy_from_slice(&seeds[0]);
                self.g = State::Done;
                Progress::Done
            }
            Job::Matrix(entry) => {
                let progress = entry.squeeze(self.kernels, lane, &mut self.expansion.a_hat);
                if progress == Progress::Done {
                    self.entries_done[entry.row] += 1;
                    self.advance();
                }
                progress
            }
            Job::Prf(n) => {
                let progress = self.scratch.noise.squeeze(*n, block, lane);
                if progress == Progress::Done {
                    self.nonces_done |= 1 << *n;
                    self.advance();
                }
                progress
            }
            Job::H if self.h_blocks == Sha3_256.last_block(Layout::<K>::EK_LEN) => {
                lane.squeeze(&mut self.expansion.h);
                self.h = State::Done;
                Progress::Done
            }
            Job::H => {
                self.h_blocks += 1;
                if self.h_has_input() {
                    return Progress::Continue;
                }
                (self.h, self.scratch.h_sponge) = (State::Waiting, from_fn(|i| lane.word(i)));
                Progress::Done
            }
        }
    }
}
