//! Two unlike sets of jobs as one.

use kemlane_keccak::lanes::{Jobs, Lane, Progress};

/// The first set has the first claim on a free lane, so it should have the longer chain.
pub(super) struct Beside<'a, A, B>(pub(super) &'a mut A, pub(super) &'a mut B);

#[derive(Clone, Copy)]
pub(super) enum Job<A, B> {
    First(A),
    Second(B),
}

impl<A: Jobs, B: Jobs> Jobs for Beside<'_, A, B> {
    type Job = Job<A::Job, B::Job>;

    #[inline(always)]
    fn start(&mut self) -> Option<Self::Job> {
        match self.0.start() {
            Some(job) => Some(Job::First(job)),
            None => self.1.start().map(Job::Second),
        }
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Self::Job, block: usize, lane: &mut Lane<'_, N>) {
        match job {
            Job::First(job) => self.0.absorb(job, block, lane),
            Job::Second(job) => self.1.absorb(job, block, lane),
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Self::Job,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        match job {
            Job::First(job) => self.0.squeeze(job, block, lane),
            Job::Second(job) => self.1.squeeze(job, block, lane),
        }
    }
}
