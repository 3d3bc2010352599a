//! The keyed hash functions of RFC 8391 §5.1 and SP 800-208 §5.
//!
//! Nearly all hashes have fixed shapes, and come many at a time. Those are `kemlane_hashtree`'s tasks.

mod keyed;
mod message;

use kemlane_hashtree::{Function, Scheme, Sha256, Sha512, Shake128, Shake256, Task};

use crate::Backend;
use crate::params::MAX_N;
use crate::sets::{HashFunction, Set};
use keyed::Keyed;

/// A hash value in its first `n` bytes.
pub(crate) type Node = [u8; MAX_N];

/// The number that leads a hash's input.
#[derive(Clone, Copy)]
enum Domain {
    F = 0,
    H = 1,
    Message = 2,
    Prf = 3,
    PrfKeygen = 4,
}

/// The bytes that the [`Domain`] takes. SP 800-208 gives truncated hashes four.
const fn domain_len(n: usize) -> usize {
    if n < 32 { 4 } else { n }
}

/// The hash functions of one key.
#[derive(Clone, Copy)]
pub(crate) struct Hasher<'a> {
    pub(crate) set: &'static Set,
    pub(crate) backend: Backend,
    pub(crate) public_seed: &'a [u8],
}

impl Hasher<'_> {
    /// Whatever it leaves on the stack lies below the caller's frame.
    #[inline(never)]
    pub(crate) fn run(&self, task: impl Task) {
        match (self.set.function, self.set.n) {
            (HashFunction::Sha256, 24) => self.run_as::<Sha256, 24>(task),
            (HashFunction::Sha256, 32) => self.run_as::<Sha256, 32>(task),
            (HashFunction::Sha512, 64) => self.run_as::<Sha512, 64>(task),
            (HashFunction::Shake128, 16) => self.run_as::<Shake128, 16>(task),
            (HashFunction::Shake128, 32) => self.run_as::<Shake128, 32>(task),
            (HashFunction::Shake256, 24) => self.run_as::<Shake256, 24>(task),
            (HashFunction::Shake256, 32) => self.run_as::<Shake256, 32>(task),
            (HashFunction::Shake256, 64) => self.run_as::<Shake256, 64>(task),
            _ => unreachable!("no parameter set has this hash"),
        }
    }

    fn run_as<F: Function, const LEN: usize>(&self, task: impl Task) {
        Keyed::<F, LEN>::new(self.public_seed).run(self.backend, task);
    }
}
