//! Runs a set of hashes in however many lanes the backend has.

use crate::digest::Digest;
use crate::state::{Lane, States};

/// Whether a job wants another permutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The job keeps its lane.
    Continue,
    /// The lane is free.
    Done,
}

impl Progress {
    /// [`Progress::Done`] if `done`.
    #[inline(always)]
    pub fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::Continue }
    }
}

/// A set of hashes, some of which may wait for the output of others.
///
/// A job starts on a zeroed lane. Each step then calls `absorb`, permutes and calls `squeeze`, with
/// `block` counting the job's steps from 0. The schedule is not secret, so it must not depend on secrets.
pub trait Jobs {
    /// Whether these are many operations' hashes, which can keep any number of lanes busy.
    const IS_BATCH: bool = false;

    /// Names a running job, and holds what it remembers between steps.
    type Job: Copy;

    /// Hands out the most urgent job whose input is ready.
    /// The run ends when this returns `None` while no job is running.
    fn start(&mut self) -> Option<Self::Job>;

    /// Whether the last [`Jobs::start`] found the running jobs to be of no more use, which ends the run.
    #[inline(always)]
    fn is_over(&self) -> bool {
        false
    }

    /// Feeds `job` its next block, if it has input left.
    fn absorb<const N: usize>(&mut self, job: Self::Job, block: usize, lane: &mut Lane<'_, N>);

    /// Takes `job`'s output, if it has any yet.
    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Self::Job,
        block: usize,
        lane: &Lane<'_, N>,
    ) -> Progress;
}

/// A backend that can run [`Jobs`]. Holding one proves that the CPU supports it.
pub trait Lanes: Copy {
    /// How many sponges advance at once.
    const WIDTH: usize;

    /// Runs `jobs` to the end, and wipes the sponges.
    fn run(self, jobs: &mut impl Jobs);

    /// [`Lanes::run`] for a hash that has the lanes to itself, which some backends do faster.
    #[doc(hidden)]
    #[inline(always)]
    fn run_alone(self, digest: &mut Digest) {
        self.run(digest);
    }
}

/// Keccak-f\[1600\] on `N` lanes.
pub(crate) trait Permutation<const N: usize> {
    /// How many lanes the hashes of one operation should take.
    #[inline(always)]
    fn lanes_for_one(&self) -> usize {
        N
    }

    /// Zeroes the lanes whose bits are set in `lanes`.
    #[inline(always)]
    fn clear(&mut self, states: &mut States<N>, lanes: u32) {
        let keep: [u64; N] = core::array::from_fn(|i| (u64::from(lanes) >> i & 1).wrapping_sub(1));
        for vector in &mut states.0 {
            vector
                .iter_mut()
                .zip(keep)
                .for_each(|(word, keep)| *word &= keep);
        }
    }

    /// Permutes the lanes whose bits are set in `busy`, the cheapest way there is. The others may change.
    fn permute(&mut self, states: &mut States<N>, busy: u32);
}

/// The body of [`Lanes::run`], inlined so that it is compiled with the backend's instructions.
#[inline(always)]
pub(crate) fn run<const N: usize, J: Jobs>(permutation: &mut impl Permutation<N>, jobs: &mut J) {
    let mut states = States::<N>::ZERO;
    let mut running: [Option<(J::Job, usize)>; N] = [None; N];
    let lanes = if J::IS_BATCH {
        N
    } else {
        permutation.lanes_for_one()
    };
    loop {
        let mut fresh = 0;
        for (lane, slot) in running.iter_mut().enumerate().take(lanes) {
            if slot.is_none() {
                let Some(job) = jobs.start() else { break };
                *slot = Some((job, 0));
                fresh |= 1 << lane;
            }
        }
        if jobs.is_over() {
            return;
        }
        if fresh != 0 {
            permutation.clear(&mut states, fresh);
        }

        let mut busy = 0;
        for (lane, slot) in running.iter().enumerate() {
            if let Some((job, block)) = *slot {
                jobs.absorb(job, block, &mut states.lane(lane));
                busy |= 1 << lane;
            }
        }
        if busy == 0 {
            return;
        }
        permutation.permute(&mut states, busy);

        for (lane, slot) in running.iter_mut().enumerate() {
            if let Some((job, block)) = slot {
                match jobs.squeeze(job, *block, &states.lane(lane)) {
                    Progress::Continue => *block += 1,
                    Progress::Done => *slot = None,
                }
            }
        }
    }
}
