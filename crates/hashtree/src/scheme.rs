//! What a signature scheme and the walkers ask of each other.

use core::ops::Range;

use kemlane_cpu::Backend;

use crate::Column;
use crate::function::{Function, Lanes, Work};

/// Where a hash is, which makes it unique. Both standards have these fields, in encodings of their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    /// The layer of the hypertree, from the bottom.
    pub layer: u32,
    /// The tree's place in its layer.
    pub tree: u64,
    /// The standard's type.
    pub kind: u8,
    /// The one-time key.
    pub leaf: u32,
    /// A chain, or a height in a tree.
    pub major: u32,
    /// A step along the chain, or an index at that height.
    pub minor: u32,
}

impl Address {
    /// With other last fields.
    #[inline(always)]
    pub fn at(self, major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            ..self
        }
    }

    /// The starts of this leaf's `count` chains, and then of the following leaves'.
    #[inline(always)]
    pub fn chains(self, count: usize) -> impl Iterator<Item = Self> {
        core::iter::successors(Some(self.at(0, 0)), move |&last| {
            Some(match last.major as usize + 1 == count {
                true => Self {
                    leaf: last.leaf + 1,
                    ..self.at(0, 0)
                },
                false => last.at(last.major + 1, 0),
            })
        })
    }
}

/// One key's hashes. Mark every method `#[inline(always)]`.
pub trait Scheme: Sized {
    /// What they are made of.
    type Function: Function;
    /// The bytes in a value.
    const LEN: usize;

    /// Encodes an address into a lane.
    fn aim<const N: usize>(addresses: &mut Column<Self::Function, N>, lane: usize, at: Address);

    /// Sets `value` to the secret that starts the chain at `address`.
    fn secret<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<Self::Function, N>, u32),
        address: &Column<Self::Function, N>,
        secret_seed: &[u8],
        value: &mut Column<Self::Function, N>,
    );

    /// Takes `value` and `address` one step along their chain.
    fn step<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<Self::Function, N>, u32),
        address: &mut Column<Self::Function, N>,
        value: &mut Column<Self::Function, N>,
    );

    /// Replaces `left` by its parent.
    fn parent<const N: usize>(
        &self,
        lanes: (&mut impl Lanes<Self::Function, N>, u32),
        address: &Column<Self::Function, N>,
        left: &mut Column<Self::Function, N>,
        right: &mut Column<Self::Function, N>,
    );

    /// Runs `task` in the backend's lanes. The caller wipes the stack, if the task met secrets.
    #[inline(never)]
    fn run(&self, backend: Backend, task: impl Task) {
        Self::Function::run(backend, task.hashes(Self::LEN), Bound(self, task));
    }
}

/// Many hashes, on a row of values that lie end to end.
pub trait Task {
    /// How many can run at once, if a value has `len` bytes.
    fn hashes(&self, len: usize) -> usize;

    /// Runs them all.
    fn run<S: Scheme, const N: usize>(self, scheme: &S, lanes: &mut impl Lanes<S::Function, N>);
}

struct Bound<'a, S, T>(&'a S, T);

impl<S: Scheme, T: Task> Work<S::Function> for Bound<'_, S, T> {
    #[inline(always)]
    fn run<const N: usize>(self, lanes: &mut impl Lanes<S::Function, N>) {
        self.1.run(self.0, lanes);
    }
}

/// `0..count` in runs of up to `N`, each with the mask of its lanes.
#[inline(always)]
pub fn groups<const N: usize>(count: usize) -> impl Iterator<Item = (Range<usize>, u32)> {
    (0..count.div_ceil(N)).map(move |group| {
        let run = group * N..count.min(group * N + N);
        let busy = (1 << run.len()) - 1;
        (run, busy)
    })
}
