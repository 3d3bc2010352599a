//! ML-DSA.Verify_internal (algorithm 8). All that it reads is public.
//!
//! ```text
//! tr ──▶ μ ─────────────────────────┬──▶ c̃′
//! c ──┬──▶ w′₁[0] … w′₁[k - 1] ─────┘
//! Â ──┘
//! ```
//!
//! A parsed key has tr and Â already. Otherwise the serial hashes start first, and Â fills the other lanes.

#[cfg(feature = "alloc")]
use alloc::{vec, vec::Vec};
use core::mem::take;

use kemlane_cpu::{Backend, Zero, dispatch};
use kemlane_keccak::Function::Shake256;
use kemlane_keccak::lanes::{Lane, Progress};

use super::encoding::{Hints, decode_z, encode_w1, t1_column};
use super::matrix::{Entry, Matrix, rows_to_buffer};
use super::queue::{self, Worker};
use super::sampling::{Challenge, RATE};
use super::scratch;
use super::set::{Set, TRANSCRIPT_LEN};
use super::trailing::Trailing;
use crate::kernels::{Kernels, Poly};
use crate::{Error, Message};

/// That a key signed a message: one item of a batch.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), allow(unreachable_pub))]
pub struct Claim<'a> {
    pub(crate) set: &'static Set,
    pub(crate) public: &'a [u8],
    /// The key's rows and tr, if it has been parsed.
    pub(crate) parsed: Option<(&'a [Poly], &'a [u8; 64])>,
    pub(crate) message: Message<'a>,
    pub(crate) signature: &'a [u8],
}

type Verdict = Result<(), Error>;

pub(crate) fn verify(backend: Backend, claim: Claim) -> Verdict {
    fn run<B: Kernels>(kernels: B, claim: Claim) -> Verdict {
        scratch::public(claim.room(B::WIDTH, 1), |room| {
            let mut verdict = Err(Error::InvalidSignature);
            let items = &mut core::iter::once((claim, &mut verdict));
            queue::run::<false, _>(kernels, &mut [Verifier::new(kernels, room)], items);
            verdict
        })
    }
    dispatch!(backend, run, claim)
}

#[cfg(feature = "alloc")]
pub(crate) fn verify_batch(backend: Backend, claims: &[Claim]) -> Vec<Verdict> {
    fn run<B: Kernels>(kernels: B, claims: &[Claim], verdicts: &mut [Verdict]) {
        let count = claims.len().min(B::WIDTH);
        let sharing = (claims.iter().filter(|claim| claim.parsed.is_none()))
            .take(count)
            .count();
        let each = claims
            .iter()
            .map(|claim| claim.room(B::WIDTH, sharing))
            .max();
        let each = each.unwrap_or_default();
        scratch::public(count * each, |mut room| {
            let verifier = |_| Verifier::new(kernels, scratch::take(&mut room, each));
            let mut verifiers: Vec<_> = (0..count).map(verifier).collect();
            let items = &mut claims.iter().copied().zip(verdicts);
            queue::run::<true, _>(kernels, &mut verifiers, items);
        });
    }
    if let [claim] = claims {
        return vec![verify(backend, *claim)];
    }
    let mut verdicts = vec![Err(Error::InvalidSignature); claims.len()];
    dispatch!(backend, run, claims, &mut verdicts);
    verdicts
}

impl<'a> Claim<'a> {
    /// The polynomials that it needs: ẑ, ĉ and one of w′, and then a ring of rows.
    fn room(&self, lanes: usize, sharing: usize) -> usize {
        let rows = self
            .parsed
            .map_or(rows_to_buffer(self.set, lanes, sharing), |_| 0);
        (1 + rows) * self.set.row_len() + 1
    }

    /// Lines 1 to 4, and the bound of line 13. Leaves ẑ in `z_hat`.
    fn decode(&self, kernels: impl Kernels, z_hat: &mut [Poly]) -> Result<Hints<'a>, Error> {
        let set = self.set;
        Error::check_verifying_key(set, self.public)?;
        Error::check_signature(set, self.signature)?;
        let (z_bytes, hints) = self.signature[set.c_tilde_len()..].split_at(set.l * set.z_len());
        for (i, z) in z_hat[..set.l].iter_mut().enumerate() {
            decode_z(kernels, set, &z_bytes[i * set.z_len()..], z);
            if !kernels.is_within(z, set.gamma1 - set.beta()) {
                return Err(Error::InvalidSignature);
            }
            kernels.ntt(z);
        }
        Hints::parse(set, hints).ok_or(Error::InvalidSignature)
    }

    fn c_tilde(&self) -> &'a [u8] {
        &self.signature[..self.set.c_tilde_len()]
    }
}

struct Verifier<'a, B> {
    kernels: B,
    task: Option<Task<'a>>,
    room: &'a mut [Poly],
    tr: [u8; 64],
    c: Challenge,
    /// `μ ‖ w1Encode(w′₁)`.
    transcript: [u8; TRANSCRIPT_LEN],
}

struct Task<'a> {
    claim: Claim<'a>,
    /// It says that the signature is invalid, until that is disproved.
    verdict: &'a mut Verdict,
    hints: Hints<'a>,
    matrix: Matrix<'a>,
    c_tilde: Trailing,
    // The hashes that can start.
    tr_ready: bool,
    mu_ready: bool,
    c_ready: bool,
    // What is known.
    has_mu: bool,
    has_c: bool,
    rows: usize,
}

impl Task<'_> {
    /// The transcript, and how much of it is final.
    #[inline(always)]
    fn written<'t>(&self, transcript: &'t [u8]) -> (&'t [u8], usize) {
        let (set, has_mu) = (self.claim.set, usize::from(self.has_mu));
        (
            &transcript[..set.transcript_len()],
            has_mu * (64 + self.rows * set.w1_len()),
        )
    }
}

#[derive(Clone, Copy)]
enum Job {
    Tr,
    Mu,
    Challenge,
    Matrix(Entry),
    CTilde,
}

impl<'a, B: Kernels> Verifier<'a, B> {
    #[inline(always)]
    fn new(kernels: B, room: &'a mut [Poly]) -> Self {
        Self {
            kernels,
            task: None,
            room,
            tr: Zero::ZERO,
            c: Zero::ZERO,
            transcript: Zero::ZERO,
        }
    }

    /// Lines 9 and 10, for the rows of Â that are there.
    #[inline(always)]
    fn recover_w1(&mut self) -> Option<()> {
        let (kernels, task) = (self.kernels, self.task.as_mut().filter(|task| task.has_c)?);
        let Claim {
            set,
            public,
            parsed,
            ..
        } = task.claim;
        let (z_and_c, rest) = self.room.split_at_mut(set.row_len());
        let (w, ring) = rest.split_first_mut()?;
        for i in task.rows..set.k {
            let row = match parsed {
                Some((rows, _)) => &rows[i * set.row_len()..],
                None => {
                    let (_, row) = task.matrix.next_row(ring)?;
                    t1_column(kernels, public, i, &mut row[set.l]);
                    row
                }
            };
            kernels.inverse_ntt_of_product(row, z_and_c, w);
            let mut w1 = [0; 256];
            kernels.high_bits(w, set.rounding, &mut w1);
            for j in task.hints.of(i) {
                w1[j] = set.rounding.use_hint(w[j]) as u8;
            }
            encode_w1(kernels, set, i, &w1, &mut self.transcript);
            task.rows += 1;
        }
        Some(())
    }
}

impl<'a, B: Kernels> Worker for Verifier<'a, B> {
    type Item = (Claim<'a>, &'a mut Verdict);
    type Job = Job;

    #[inline(never)]
    fn begin(&mut self, (claim, verdict): Self::Item) {
        let hints = match claim.decode(self.kernels, self.room) {
            Ok(hints) => hints,
            Err(error) => return *verdict = Err(error),
        };
        let (tr, mu) = (claim.parsed.map(|(_, tr)| tr), claim.message.mu());
        self.tr = tr.copied().unwrap_or(Zero::ZERO);
        self.transcript[..64].copy_from_slice(mu.unwrap_or(&Zero::ZERO));
        self.task = Some(Task {
            claim,
            verdict,
            hints,
            matrix: Matrix::new(claim.set, claim.public),
            c_tilde: Trailing::NEW,
            tr_ready: mu.is_none() && tr.is_none(),
            mu_ready: mu.is_none() && tr.is_some(),
            c_ready: true,
            has_mu: mu.is_some(),
            has_c: false,
            rows: 0,
        });
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        self.task.is_none()
    }

    #[inline(always)]
    fn start_urgent(&mut self) -> Option<Job> {
        self.recover_w1();
        let task = self.task.as_mut()?;
        let (transcript, written) = task.written(&self.transcript);
        if let Some(c_tilde) = task.c_tilde.output(transcript) {
            // Line 13.
            if c_tilde.starts_with(task.claim.c_tilde()) {
                *task.verdict = Ok(());
            }
            self.task = None;
            None
        } else if take(&mut task.tr_ready) {
            Some(Job::Tr)
        } else if take(&mut task.mu_ready) {
            Some(Job::Mu)
        } else if take(&mut task.c_ready) {
            Some(Job::Challenge)
        } else {
            (task.c_tilde.start(transcript, written)).then_some(Job::CTilde)
        }
    }

    #[inline(always)]
    fn start_spare(&mut self) -> Option<Job> {
        let task = (self.task.as_mut()).filter(|task| task.claim.parsed.is_none())?;
        let ring = &self.room[task.claim.set.row_len() + 1..];
        task.matrix.start(ring).map(Job::Matrix)
    }

    #[inline(always)]
    fn absorbs(job: &Job, block: usize) -> bool {
        block == 0 || !matches!(job, Job::Matrix(_))
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<N>) {
        let Some(task) = &self.task else { return };
        match job {
            // Lines 5 to 8, and 12.
            Job::Matrix(entry) => task.matrix.absorb(entry, block, lane),
            Job::Tr => lane.absorb(Shake256, block, &[], task.claim.public),
            Job::Mu => task.claim.message.absorb(&self.tr, block, lane),
            Job::Challenge => Challenge::absorb(task.claim.c_tilde(), block, lane),
            Job::CTilde => task
                .c_tilde
                .absorb(task.written(&self.transcript).0, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        let Some(task) = &mut self.task else {
            return Progress::Done;
        };
        let (kernels, set) = (self.kernels, task.claim.set);
        match job {
            Job::Matrix(entry) => {
                let ring = &mut self.room[set.row_len() + 1..];
                task.matrix.squeeze(kernels, entry, lane, ring)
            }
            Job::Tr if (block + 1) * RATE <= task.claim.public.len() => Progress::Continue,
            Job::Tr => {
                lane.squeeze(&mut self.tr);
                task.mu_ready = true;
                Progress::Done
            }
            Job::Mu if !task.claim.message.ends_in(block) => Progress::Continue,
            Job::Mu => {
                lane.squeeze(&mut self.transcript[..64]);
                task.has_mu = true;
                Progress::Done
            }
            Job::Challenge => {
                task.has_c = self.c.squeeze(set, block, lane) == Progress::Done;
                if task.has_c {
                    self.c.ntt(kernels, &mut self.room[set.l]);
                }
                Progress::done_if(task.has_c)
            }
            Job::CTilde => {
                let (transcript, written) = task.written(&self.transcript);
                task.c_tilde.squeeze(transcript, written, lane)
            }
        }
    }
}
