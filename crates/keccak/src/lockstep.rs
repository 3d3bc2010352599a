//! Whole vectors of sponges, for hashes that all have one shape. For Kemlane's crates; not stable.
//!
//! The scheduler feeds each lane by itself. When one hash's output is the next one's input, as in
//! a hash chain, it is cheaper never to take the words out of their vectors.

use kemlane_cpu::{Backend, dispatch};

use crate::scheduler::Permutation;
use crate::state::States;

/// `N` interleaved sponges. They start as zero, and are wiped at the end.
pub trait Sponges<const N: usize> {
    /// Word `x + 5y` of every lane shares one vector.
    fn words(&mut self) -> &mut [[u64; N]; 25];

    /// Permutes the lanes whose bits are set in `busy`, of which there is at least one.
    /// The others may change.
    fn permute(&mut self, busy: u32);
}

/// Work for any number of lanes.
pub trait Work {
    /// Mark it `#[inline(always)]`, so that it is compiled with the backend's instructions.
    fn run<const N: usize>(self, sponges: &mut impl Sponges<N>);
}

/// Runs `work` in the backend's lanes. The caller wipes the stack, if secrets may be spilled there.
pub fn run(backend: Backend, work: impl Work) {
    dispatch!(backend, Lockstep::lockstep, work);
}

/// A backend, which calls [`run_on`] with its instructions enabled.
pub(crate) trait Lockstep {
    fn lockstep(self, work: impl Work);
}

#[inline(always)]
pub(crate) fn run_on<const N: usize>(permutation: impl Permutation<N>, work: impl Work) {
    work.run(&mut Running {
        states: States::ZERO,
        permutation,
    });
}

struct Running<P, const N: usize> {
    states: States<N>,
    permutation: P,
}

impl<P: Permutation<N>, const N: usize> Sponges<N> for Running<P, N> {
    #[inline(always)]
    fn words(&mut self) -> &mut [[u64; N]; 25] {
        &mut self.states.0
    }

    #[inline(always)]
    fn permute(&mut self, busy: u32) {
        assert!(busy != 0 && busy >> N == 0);
        self.permutation.permute(&mut self.states, busy);
    }
}
