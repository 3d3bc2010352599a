//! ML-DSA.KeyGen_internal (algorithm 6), which also checks an expanded key by making it again.
//!
//! ```text
//! H(ξ) ──▶ s₁, s₂ ──┬──▶ t[0] … t[k - 1] ──▶ tr
//!     └──▶ Â ───────┘
//! ```

use core::ops::Range;

use kemlane_cpu::{Backend, Secret, declassify, dispatch, wiping_stack};
use kemlane_keccak::Function::Shake256;
use kemlane_keccak::lanes::{Digest, Jobs, Lane, Progress};
use subtle::ConstantTimeEq;

use super::encoding::{decode_s, encode_s, t1_at, t1_column};
use super::matrix::{Entry, Matrix, rows_to_buffer};
use super::sampling::{absorb_seed, squeeze_short};
use super::set::Set;
use super::trailing::Trailing;
use super::{declassified, scratch};
use crate::Error;
use crate::field::{D, canonical, power2round};

use crate::kernels::{Kernels, Poly, Short, vectorised};

/// The stack in which [`key_gen`] may leave secrets, beyond any scratch space that is there.
const STACK_DEPTH: usize = 8 * 1024;

/// What a key is made from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Seed(&'a [u8; 32]),
    Expanded(&'a [u8]),
}

/// Where a loaded key keeps what every signature needs.
#[cfg_attr(not(feature = "alloc"), allow(dead_code))]
pub(crate) struct Kept<'a> {
    pub(crate) rows: &'a mut [Poly],
    pub(crate) s: &'a mut [Short],
    pub(crate) t0_hat: &'a mut [Poly],
}

/// Writes both keys in their byte forms. Only an expanded key can be refused.
pub(crate) fn generate(
    backend: Backend,
    set: &'static Set,
    source: Source,
    (public, private): (&mut [u8], &mut [u8]),
    kept: Option<Kept>,
) -> Result<(), Error> {
    if let Source::Expanded(given) = source
        && given.len() != private.len()
    {
        return Err(Error::ExpandedKeyLength {
            expected: private.len(),
            actual: given.len(),
        });
    }
    let keys = [public, private];
    let is_consistent = dispatch!(backend, with_room, set, source, keys, kept);
    is_consistent.then_some(()).ok_or(Error::InconsistentKey)
}

fn with_room<B: Kernels>(
    kernels: B,
    set: &'static Set,
    source: Source,
    [public, private]: [&mut [u8]; 2],
    mut kept: Option<Kept>,
) -> bool {
    let (ring_len, shorts) = match kept {
        Some(_) => (0, 0),
        None => (
            rows_to_buffer(set, B::WIDTH, 1) * set.row_len(),
            set.l + set.k,
        ),
    };
    scratch::public(ring_len, |rows: &mut [Poly]| {
        scratch::secret(shorts, |s: &mut [Short]| {
            scratch::secret(set.l + 1, |work| {
                let kept = match &mut kept {
                    Some(Kept { rows, s, t0_hat }) => Kept { rows, s, t0_hat },
                    None => Kept {
                        rows,
                        s,
                        t0_hat: &mut [],
                    },
                };
                wiping_stack::<STACK_DEPTH, _>(|| {
                    key_gen(kernels, set, source, [public, private], kept, work)
                })
            })
        })
    })
}

/// Returns whether the source is consistent.
fn key_gen<B: Kernels>(
    kernels: B,
    set: &'static Set,
    source: Source,
    [public, private]: [&mut [u8]; 2],
    kept: Kept,
    work: &mut [Poly],
) -> bool {
    // Line 1: (ρ, ρ′, K).
    let (mut seeds, mut margins) = (Secret::<[u8; 128]>::ZERO, 0);
    let unsampled = match source {
        Source::Seed(xi) => {
            let dimensions = [set.k as u8, set.l as u8];
            kernels.run(&mut Digest::new(Shake256, [xi, &dimensions], &mut *seeds));
            set.l + set.k
        }
        Source::Expanded(given) => {
            seeds[..32].copy_from_slice(&given[..32]);
            seeds[96..].copy_from_slice(&given[32..64]);
            for (i, s) in kept.s.iter_mut().enumerate() {
                decode_s(kernels, set, &given[set.s_at(i)], s);
                margins = s.fields().iter().fold(margins, |any, &field| {
                    any | (2 * set.eta).wrapping_sub(field)
                });
            }
            0
        }
    };
    // ρ starts the public key.
    declassify(&mut seeds[..32]);
    public[..32].copy_from_slice(&seeds[..32]);
    private[..32].copy_from_slice(&seeds[..32]);
    private[32..64].copy_from_slice(&seeds[96..]);

    kernels.run(&mut Generation {
        kernels,
        set,
        rho_prime: &seeds[32..].as_chunks().0[0],
        nonces: 0..unsampled as u8,
        unsampled,
        has_s1_hat: false,
        matrix: Matrix::new(set, &*seeds),
        written: 0,
        tr: Trailing::NEW,
        public,
        private,
        kept,
        work,
    });

    let Source::Expanded(given) = source else {
        return true;
    };
    // Whether a key is consistent is what the caller is told.
    declassified(bool::from(given.ct_eq(private)) & (margins >> 7 == 0))
}

struct Generation<'a, B> {
    kernels: B,
    set: &'static Set,
    rho_prime: &'a [u8; 64],
    /// The polynomials of `s₁ ‖ s₂` that have not started, and how many have not finished.
    nonces: Range<u8>,
    unsampled: usize,
    has_s1_hat: bool,
    matrix: Matrix<'a>,
    /// The bytes of the public key that are final.
    written: usize,
    tr: Trailing,
    public: &'a mut [u8],
    private: &'a mut [u8],
    kept: Kept<'a>,
    /// ŝ₁, and then a polynomial of t.
    work: &'a mut [Poly],
}

impl<B: Kernels> Generation<'_, B> {
    /// Lines 5 to 10, for the rows of Â that are there.
    #[inline(never)]
    fn advance(&mut self) {
        let (kernels, set) = (self.kernels, self.set);
        let (t, s1_hat) = self.work.split_last_mut().expect("the room was counted");
        if !core::mem::replace(&mut self.has_s1_hat, true) {
            for (i, s) in self.kept.s.iter_mut().enumerate() {
                encode_s(kernels, set, s, &mut self.private[set.s_at(i)]);
                vectorised!(kernels, s.complete(set.eta));
            }
            for (s1_hat, s1) in s1_hat.iter_mut().zip(&*self.kept.s) {
                kernels.add_short(s1, set.eta, s1_hat);
                kernels.ntt(s1_hat);
            }
        }
        while let Some((i, row)) = self.matrix.next_row(self.kept.rows) {
            kernels.inverse_ntt_of_product(row, s1_hat, t);
            kernels.add_short(&self.kept.s[set.l + i], set.eta, t);
            kernels.map(t, canonical);

            let (t1, t0) = (&mut self.public[t1_at(i)], &mut self.private[set.t0_at(i)]);
            kernels.pack::<10>(t, |t| power2round(t).0, t1);
            kernels.pack::<13>(t, |t| (1 << (D - 1)) - power2round(t).1, t0);
            // t₁ is the rest of the public key.
            declassify(t1);
            self.written = t1_at(i).end;

            if let Some(t0_hat) = self.kept.t0_hat.get_mut(i) {
                kernels.unpack::<13>(t0, 1 << (D - 1), t0_hat);
                kernels.ntt(t0_hat);
                t1_column(kernels, self.public, i, &mut row[set.l]);
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Job {
    Short { nonce: u8, filled: u16 },
    Matrix(Entry),
    Tr,
}

impl<B: Kernels> Jobs for Generation<'_, B> {
    type Job = Job;

    #[inline(always)]
    fn start(&mut self) -> Option<Job> {
        if let Some(nonce) = self.nonces.next() {
            return Some(Job::Short { nonce, filled: 0 });
        }
        if self.unsampled == 0 {
            self.advance();
        }
        if self.tr.start(self.public, self.written) {
            return Some(Job::Tr);
        }
        self.matrix.start(self.kept.rows).map(Job::Matrix)
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<N>) {
        match job {
            Job::Short { nonce, .. } => absorb_seed(self.rho_prime, nonce.into(), block, lane),
            Job::Matrix(entry) => self.matrix.absorb(entry, block, lane),
            Job::Tr => self.tr.absorb(self.public, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, _: usize, lane: &Lane<N>) -> Progress {
        match job {
            Job::Short { nonce, filled } => {
                let s = &mut self.kept.s[usize::from(*nonce)];
                let progress = squeeze_short(self.kernels, self.set.eta, lane, s, filled);
                self.unsampled -= usize::from(progress == Progress::Done);
                progress
            }
            Job::Matrix(entry) => self
                .matrix
                .squeeze(self.kernels, entry, lane, self.kept.rows),
            Job::Tr => {
                let progress = self.tr.squeeze(self.public, self.written, lane);
                if let Some(tr) = self.tr.output(self.public) {
                    self.private[64..128].copy_from_slice(tr);
                }
                progress
            }
        }
    }
}
