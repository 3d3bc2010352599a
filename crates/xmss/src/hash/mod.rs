//! The keyed hash functions of RFC 8391 §5.1 and SP 800-208 §5.
//!
//! Nearly all hashes have fixed shapes, and come many at a time. Those are [`Task`]s, written once
//! over vectors of words: SHAKE has as many lanes as the backend, and SHA-2 has one.

mod message;
mod sha2_lane;
mod shake_lanes;
mod tasks;

use sha2::{Sha256, Sha512};

use crate::Backend;
use crate::params::MAX_N;
use crate::sets::{HashFunction, Set};
pub(crate) use tasks::{Task, Walk};

/// A hash value in its first `n` bytes.
pub(crate) type Node = [u8; MAX_N];

/// The number that leads a hash's input.
#[derive(Clone, Copy)]
enum Domain {
    F = 0,
    H = 1,
    Message = 2,
    Prf = 3,
    #[cfg(any(feature = "std", feature = "hazmat"))]
    PrfKeygen = 4,
}

/// The bytes that the [`Domain`] takes. SP 800-208 gives truncated hashes four.
const fn domain_len(n: usize) -> usize {
    if n < 32 { 4 } else { n }
}

/// `W` little-endian words in each of `N` lanes.
type Words<const N: usize, const W: usize> = [[u64; N]; W];

/// A hash function with `W` words of output, in `N` lanes. Only those set in `busy` have a result.
trait LaneHash<const N: usize, const W: usize> {
    /// Hashes `domain ‖ key ‖ first ‖ second`.
    fn hash<const A: usize, const B: usize>(
        &mut self,
        busy: u32,
        domain: Domain,
        input: (&Words<N, W>, &Words<N, A>, &Words<N, B>),
    ) -> Words<N, W>;

    /// PRF(SEED, ADRS).
    fn prf(&mut self, busy: u32, address: &Words<N, 4>) -> Words<N, W>;
}

/// The hash functions of one key.
#[derive(Clone, Copy)]
pub(crate) struct Hasher<'a> {
    pub(crate) set: &'static Set,
    pub(crate) backend: Backend,
    pub(crate) public_seed: &'a [u8],
}

impl Hasher<'_> {
    /// Never inlined, so that whatever it leaves on the stack lies below the caller's frame.
    #[inline(never)]
    pub(crate) fn run(&self, task: Task<'_>) {
        // The constants are the words in a value, and those in a SHAKE block.
        match (self.set.function, self.set.n) {
            (HashFunction::Sha256, 24) => sha2_lane::run::<Sha256, 3>(self, task),
            (HashFunction::Sha256, 32) => sha2_lane::run::<Sha256, 4>(self, task),
            (HashFunction::Sha512, 64) => sha2_lane::run::<Sha512, 8>(self, task),
            (HashFunction::Shake128, 16) => shake_lanes::run::<2, 21>(self, task),
            (HashFunction::Shake128, 32) => shake_lanes::run::<4, 21>(self, task),
            (HashFunction::Shake256, 24) => shake_lanes::run::<3, 17>(self, task),
            (HashFunction::Shake256, 32) => shake_lanes::run::<4, 17>(self, task),
            (HashFunction::Shake256, 64) => shake_lanes::run::<8, 17>(self, task),
            _ => unreachable!("no parameter set has this hash"),
        }
    }
}

/// The same value in every lane.
#[inline(always)]
fn broadcast<const N: usize, const W: usize>(value: &[u8]) -> Words<N, W> {
    let words = value.as_chunks().0;
    core::array::from_fn(|i| [u64::from_le_bytes(words[i]); N])
}
