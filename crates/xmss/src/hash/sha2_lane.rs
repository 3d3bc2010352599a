//! SHA-2, one hash at a time.

use sha2::Digest;

use super::{Domain, Hasher, LaneHash, Task, Words, broadcast, domain_len};
use crate::params::MAX_N;

/// A value has `W` words.
#[inline(never)]
pub(super) fn run<D: Digest + Clone, const W: usize>(hasher: &Hasher<'_>, task: Task<'_>) {
    let mut seeded = D::new();
    seeded.update(&Domain::Prf.padded()[MAX_N - domain_len(8 * W)..]);
    seeded.update(hasher.public_seed);
    task.run::<1, W>(hasher, &mut Sha2 { seeded });
}

struct Sha2<D> {
    /// Has absorbed what every PRF call starts with. Unless n = 24, that is a whole block.
    seeded: D,
}

impl<D: Digest + Clone, const W: usize> LaneHash<1, W> for Sha2<D> {
    #[inline(always)]
    fn hash<const A: usize, const B: usize>(
        &mut self,
        _busy: u32,
        domain: Domain,
        (key, first, second): (&Words<1, W>, &Words<1, A>, &Words<1, B>),
    ) -> Words<1, W> {
        let (mut input, start) = ([0; 4 * MAX_N], domain_len(8 * W));
        input[start - 1] = domain as u8;
        write(&mut input[start..], key);
        write(&mut input[start + 8 * W..], first);
        write(&mut input[start + 8 * (W + A)..], second);
        broadcast(&D::digest(&input[..start + 8 * (W + A + B)]))
    }

    #[inline(always)]
    fn prf(&mut self, _busy: u32, address: &Words<1, 4>) -> Words<1, W> {
        let mut input = [0; 32];
        write(&mut input, address);
        broadcast(&self.seeded.clone().chain_update(input).finalize())
    }
}

#[inline(always)]
fn write<const K: usize>(out: &mut [u8], words: &Words<1, K>) {
    for (bytes, [word]) in out.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_le_bytes();
    }
}
