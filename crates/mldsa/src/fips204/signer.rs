//! The hashes of ML-DSA.Sign_internal (algorithm 7), scheduled across the lanes.
//!
//! ```text
//! μ ──▶ ρ″ ──▶ mask 0 ──▶ commit ──▶ c̃ ──▶ c ──▶ respond ──▶ commit ──▶ c̃ ──▶ c ──▶ respond …
//!        ├───────────────────────────▶ mask 1 ─────────────────┘
//!        └───────────────────────────▶ mask 2 …
//! ```
//!
//! c̃ and c are one serial chain, and a mask depends only on ρ″ and its number. So later masks fill
//! the other lanes, and with eight lanes two attempts run at once. Attempts are answered in order,
//! so the signature is the standard's: the first that passes.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use kemlane_cpu::{Backend, Secret, Zero, declassify, dispatch, wiping_stack};
use kemlane_keccak::Function::Shake256;
use kemlane_keccak::lanes::{Lane, Progress};

use super::matrix::rows_to_buffer;
use super::queue::{self, Worker};
use super::sampling::{Challenge, MaskBytes, RATE, absorb_seed};
use super::scratch;
use super::set::{Set, TRANSCRIPT_LEN};
use super::sign::{Attempt, Loaded};
use crate::kernels::{Kernels, Poly};
use crate::{Error, Message};

/// Appendix C allows a limit that is reached with probability under 2⁻²⁵⁶: 814 or more, and 821 in the errata.
const ATTEMPTS: usize = 1000;

/// The stack in which signing may leave secrets, beyond any scratch space that is there.
const STACK_DEPTH: usize = 12 * 1024;

/// The most attempts whose masks are held.
const MASKS: usize = 4;

/// A signature to make.
pub(crate) struct Request<'a> {
    /// A checked key.
    pub(crate) private: &'a [u8],
    pub(crate) loaded: Option<Loaded<'a>>,
    pub(crate) message: Message<'a>,
    pub(crate) rnd: &'a [u8; 32],
    pub(crate) signature: &'a mut [u8],
}

pub(crate) fn sign(backend: Backend, set: &'static Set, request: Request) -> Result<(), Error> {
    fn run<B: Kernels>(kernels: B, set: &'static Set, request: Request) -> bool {
        let shape = match request.loaded {
            Some(_) => Shape {
                masks: B::WIDTH.min(MASKS),
                commitments: kernels.attempts_at_once(),
                rows: 0,
            },
            None => Shape {
                masks: 1,
                commitments: 1,
                rows: rows_to_buffer(set, B::WIDTH, 1),
            },
        };
        let mut request = Some(request);
        shape.with_room(set, 1, |mut room| {
            let signers = &mut [Signer::new(kernels, set, shape, &mut room)];
            queue::run::<false, _>(
                kernels,
                signers,
                &mut request.take().map(Request::shorten).into_iter(),
            );
            signers[0].has_failed()
        })
    }
    outcome(dispatch!(backend, run, set, request))
}

/// The keys must be loaded.
#[cfg(feature = "alloc")]
pub(crate) fn sign_batch(
    backend: Backend,
    set: &'static Set,
    mut requests: Vec<Request>,
) -> Result<(), Error> {
    fn run<B: Kernels>(kernels: B, set: &'static Set, mut requests: Vec<Request>) -> bool {
        // Other signatures fill the lanes with no waste, so a second mask is only for the last few.
        let shape = Shape {
            masks: B::WIDTH.min(2),
            commitments: 1,
            rows: 0,
        };
        let count = requests.len().min(B::WIDTH);
        shape.with_room(set, count, |mut room| {
            let mut signers: Vec<_> = (0..count)
                .map(|_| Signer::new(kernels, set, shape, &mut room))
                .collect();
            queue::run::<true, _>(
                kernels,
                &mut signers,
                &mut requests.drain(..).map(Request::shorten),
            );
            signers.iter().any(Signer::has_failed)
        })
    }
    if requests.len() <= 1 {
        return requests
            .pop()
            .map_or(Ok(()), |request| sign(backend, set, request));
    }
    outcome(dispatch!(backend, run, set, requests))
}

fn outcome(gave_up: bool) -> Result<(), Error> {
    if gave_up {
        Err(Error::TooManyAttempts)
    } else {
        Ok(())
    }
}

impl<'a> Request<'a> {
    /// To the lifetime of the room.
    fn shorten<'b>(self) -> Request<'b>
    where
        'a: 'b,
    {
        self
    }
}

/// How many attempts a signer has room for at each stage: powers of two. And how many rows of Â.
#[derive(Clone, Copy)]
struct Shape {
    masks: usize,
    commitments: usize,
    rows: usize,
}

struct Room<'a> {
    polys: &'a mut [Poly],
    masks: &'a mut [MaskBytes],
}

impl Shape {
    #[inline(always)]
    fn with_room<R>(self, set: &Set, signers: usize, mut work: impl FnMut(Room) -> R) -> R {
        let polys = set.l + self.commitments * set.k + self.rows * set.row_len();
        scratch::secret(signers * polys, |polys| {
            scratch::secret(signers * self.masks * set.l, |masks| {
                wiping_stack::<STACK_DEPTH, _>(|| work(Room { polys, masks }))
            })
        })
    }
}

/// What follows from an attempt's w.
#[derive(Clone, Copy)]
struct Commitment {
    /// `μ ‖ w1Encode(w₁)`.
    transcript: [u8; TRANSCRIPT_LEN],
    c_tilde: [u8; 64],
    c: Challenge,
}

impl Zero for Commitment {
    const ZERO: Self = Self {
        transcript: Zero::ZERO,
        c_tilde: Zero::ZERO,
        c: Zero::ZERO,
    };
}

/// How far a serial chain of two hashes has come: μ and ρ″, or c̃ and c.
#[derive(Clone, Copy, Default, PartialEq)]
enum Chain {
    #[default]
    NeedsFirst,
    Running,
    NeedsSecond,
    Done,
}

/// Attempts are counted from 0, and pass each stage in order.
#[derive(Default)]
struct Stages {
    seeds: Chain,
    /// The attempt whose mask is being started, and its next polynomial.
    expanding: usize,
    polynomial: usize,
    finished_polynomials: [usize; MASKS],
    committed: usize,
    challenges: [Chain; 2],
    answered: usize,
}

struct Signer<'a, B> {
    kernels: B,
    set: &'static Set,
    shape: Shape,
    request: Option<Request<'a>>,
    stages: Stages,
    gave_up: bool,
    mu: [u8; 64],
    rho_double_prime: Secret<[u8; 64]>,
    commitments: Secret<[Commitment; 2]>,
    masks: &'a mut [MaskBytes],
    w: &'a mut [Poly],
    work: &'a mut [Poly],
    ring: &'a mut [Poly],
}

#[derive(Clone, Copy)]
enum Job {
    Mu,
    RhoDoublePrime,
    Mask { nonce: u16, slot: u8, at: u8 },
    CTilde(u8),
    Challenge(u8),
}

impl<'a, B: Kernels> Signer<'a, B> {
    #[inline(always)]
    fn new(kernels: B, set: &'static Set, shape: Shape, room: &mut Room<'a>) -> Self {
        Self {
            kernels,
            set,
            shape,
            request: None,
            stages: Stages::default(),
            gave_up: false,
            mu: [0; 64],
            rho_double_prime: Secret::ZERO,
            commitments: Secret::ZERO,
            masks: scratch::take(&mut room.masks, shape.masks * set.l),
            w: scratch::take(&mut room.polys, shape.commitments * set.k),
            work: scratch::take(&mut room.polys, set.l),
            ring: scratch::take(&mut room.polys, shape.rows * set.row_len()),
        }
    }

    /// Once the run has ended. A signature that was left unwritten must never pass for one.
    fn has_failed(&self) -> bool {
        self.gave_up || self.request.is_some()
    }

    /// Where attempt `number` keeps its mask, and its commitment.
    #[inline(always)]
    fn slots(&self, number: usize) -> (usize, usize) {
        (
            number & (self.shape.masks - 1),
            number & (self.shape.commitments - 1),
        )
    }

    #[inline(always)]
    fn attempt(&mut self, number: usize) -> Option<(Attempt<'_, B>, &mut Commitment, &mut [u8])> {
        let ((mask, slot), set) = (self.slots(number), self.set);
        let request = self.request.as_mut()?;
        let attempt = Attempt {
            kernels: self.kernels,
            set,
            private: request.private,
            loaded: request.loaded,
            ring: self.ring,
            work: self.work,
            mask: &self.masks[mask * set.l..][..set.l],
            w: &mut self.w[slot * set.k..][..set.k],
        };
        Some((attempt, &mut self.commitments[slot], request.signature))
    }

    /// Answers the attempts that have their challenge, oldest first. `None` if that ends the request.
    #[inline(always)]
    fn respond(&mut self) -> Option<()> {
        loop {
            let (number, len) = (self.stages.answered, self.set.c_tilde_len());
            let (mask, slot) = self.slots(number);
            if self.stages.challenges[slot] != Chain::Done {
                return Some(());
            }
            let (attempt, Commitment { c_tilde, c, .. }, signature) = self.attempt(number)?;
            let is_accepted = attempt.respond(&c_tilde[..len], c, signature);
            self.stages.challenges[slot] = Chain::NeedsFirst;
            self.stages.finished_polynomials[mask] = 0;
            self.stages.answered += 1;
            if is_accepted || self.stages.answered == ATTEMPTS {
                self.gave_up |= !is_accepted;
                self.request = None;
                return None;
            }
        }
    }

    /// Commits to the next attempt, if its mask is there and its w has room.
    #[inline(always)]
    fn commit(&mut self) -> Option<Job> {
        let (number, mu) = (self.stages.committed, &self.mu);
        let (mask, slot) = self.slots(number);
        let has_mask =
            number < self.stages.expanding && self.stages.finished_polynomials[mask] == self.set.l;
        if !has_mask || self.stages.challenges[slot] != Chain::NeedsFirst {
            return None;
        }
        self.commitments[slot].transcript[..64].copy_from_slice(mu);
        let (attempt, commitment, _) = self.attempt(number)?;
        attempt.commit(&mut commitment.transcript);
        self.stages.challenges[slot] = Chain::Running;
        self.stages.committed += 1;
        Some(Job::CTilde(slot as u8))
    }

    /// Starts a polynomial of the mask of one of the next `attempts` to be answered (line 11).
    #[inline(always)]
    fn expand_mask(&mut self, attempts: usize) -> Option<Job> {
        let ((slot, _), stages, l) = (
            self.slots(self.stages.expanding),
            &mut self.stages,
            self.set.l,
        );
        if stages.seeds != Chain::Done || stages.expanding >= stages.answered + attempts {
            return None;
        }
        let job = Job::Mask {
            nonce: (stages.expanding * l + stages.polynomial) as u16,
            slot: slot as u8,
            at: (slot * l + stages.polynomial) as u8,
        };
        stages.polynomial += 1;
        if stages.polynomial == l {
            (stages.expanding, stages.polynomial) = (stages.expanding + 1, 0);
        }
        Some(job)
    }
}

impl<'a, B: Kernels> Worker for Signer<'a, B> {
    type Item = Request<'a>;
    type Job = Job;

    fn begin(&mut self, request: Request<'a>) {
        self.stages = Stages::default();
        if let Some(mu) = request.message.mu() {
            (self.mu, self.stages.seeds) = (*mu, Chain::NeedsSecond);
        }
        self.request = Some(request);
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        self.request.is_none()
    }

    #[inline(always)]
    fn start_urgent(&mut self) -> Option<Job> {
        self.respond()?;
        let Stages {
            seeds,
            challenges: [first, second],
            ..
        } = &mut self.stages;
        let (chain, job) = match (*seeds, *first, *second) {
            (Chain::NeedsFirst, ..) => (seeds, Job::Mu),
            (Chain::NeedsSecond, ..) => (seeds, Job::RhoDoublePrime),
            (_, Chain::NeedsSecond, _) => (first, Job::Challenge(0)),
            (.., Chain::NeedsSecond) => (second, Job::Challenge(1)),
            _ => return self.commit().or_else(|| self.expand_mask(1)),
        };
        *chain = Chain::Running;
        Some(job)
    }

    #[inline(always)]
    fn start_spare(&mut self) -> Option<Job> {
        self.request.as_ref()?;
        self.expand_mask(self.shape.masks)
    }

    #[inline(always)]
    fn absorbs(job: &Job, block: usize) -> bool {
        block == 0 || !matches!(job, Job::Mask { .. })
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Job, block: usize, lane: &mut Lane<N>) {
        let (Some(request), set) = (&self.request, self.set) else {
            return;
        };
        match job {
            // Line 6.
            Job::Mu => request
                .message
                .absorb(&request.private[64..128], block, lane),
            // Line 7: H(K ‖ rnd ‖ μ).
            Job::RhoDoublePrime => {
                lane.xor_words(0, &request.private[32..64]);
                lane.xor_words(4, request.rnd);
                lane.absorb(Shake256, 0, &[0; 64], &self.mu);
            }
            Job::Mask { nonce, .. } => absorb_seed(&self.rho_double_prime, nonce, block, lane),
            // Line 15.
            Job::CTilde(slot) => {
                let transcript = &self.commitments[usize::from(slot)].transcript;
                lane.absorb(Shake256, block, &[], &transcript[..set.transcript_len()]);
            }
            // Line 16.
            Job::Challenge(slot) => {
                let c_tilde = &self.commitments[usize::from(slot)].c_tilde;
                Challenge::absorb(&c_tilde[..set.c_tilde_len()], block, lane);
            }
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, job: &mut Job, block: usize, lane: &Lane<N>) -> Progress {
        let (Some(request), set, stages) = (&self.request, self.set, &mut self.stages) else {
            return Progress::Done;
        };
        match *job {
            Job::Mu if !request.message.ends_in(block) => return Progress::Continue,
            Job::Mu => {
                lane.squeeze(&mut self.mu);
                stages.seeds = Chain::NeedsSecond;
            }
            Job::RhoDoublePrime => {
                lane.squeeze(&mut *self.rho_double_prime);
                stages.seeds = Chain::Done;
            }
            Job::Mask { slot, at, .. } => {
                let blocks = &mut self.masks[usize::from(at)];
                lane.squeeze(&mut blocks[block]);
                if block + 1 < blocks.len() {
                    return Progress::Continue;
                }
                stages.finished_polynomials[usize::from(slot)] += 1;
            }
            Job::CTilde(_) if (block + 1) * RATE <= set.transcript_len() => {
                return Progress::Continue;
            }
            Job::CTilde(slot) => {
                let c_tilde = &mut self.commitments[usize::from(slot)].c_tilde;
                lane.squeeze(c_tilde);
                // Even a rejected attempt's c̃ is a random oracle's answer to a w₁ that nobody can guess.
                declassify(&mut c_tilde[..set.c_tilde_len()]);
                stages.challenges[usize::from(slot)] = Chain::NeedsSecond;
            }
            Job::Challenge(slot) => {
                let c = &mut self.commitments[usize::from(slot)].c;
                if c.squeeze(set, block, lane) == Progress::Continue {
                    return Progress::Continue;
                }
                stages.challenges[usize::from(slot)] = Chain::Done;
            }
        }
        Progress::Done
    }
}
