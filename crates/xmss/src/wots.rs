//! WOTS+, the one-time signature (RFC 8391 §3.1), and the L-tree that makes a leaf of its key.

use core::cmp::Reverse;

use crate::address::{Kind, Position};
use crate::hash::{Hasher, Task, Walk};
use crate::params::MAX_CHAINS;
use crate::sets::Set;

/// Walks each chain of one key, between the steps that `span` gives for its digit of `digest`.
pub(crate) fn walk_chains(
    hasher: &Hasher<'_>,
    at: Position,
    digest: &[u8],
    values: &mut [u8],
    span: impl Fn(u8) -> (u8, u8),
) {
    let walks = &mut [Walk::default(); MAX_CHAINS][..hasher.set.chains()];
    for ((chain, walk), digit) in (0..).zip(&mut *walks).zip(digits(hasher.set, digest)) {
        let (from, to) = span(digit);
        *walk = Walk { chain, from, to };
    }
    // The short walks then fill the lanes that would idle at the end.
    walks.sort_unstable_by_key(|walk| Reverse(walk.to - walk.from));
    hasher.run(Task::Chains { at, walks, values });
}

/// The digest in base w, and then its checksum.
///
/// Algorithm 5 shifts the checksum to the top of its bytes, and reads digits from there. With
/// w = 256 its formula would shift the top byte out, so this takes the digits directly.
fn digits(set: &Set, digest: &[u8]) -> impl Iterator<Item = u8> {
    let (bits, last) = (set.log_w as usize, set.last_digit());
    let digit = move |i: usize| digest[i * bits / 8] >> (8 - bits - i * bits % 8) & last;
    let message = (0..set.message_digits()).map(digit);
    let checksum: u32 = message.clone().map(|digit| u32::from(last - digit)).sum();
    let places = (0..set.chains() - set.message_digits()).rev();
    message.chain(places.map(move |place| (checksum >> (place * bits)) as u8 & last))
}

/// Algorithm 8. The leaf replaces the first value of the one-time public key.
pub(crate) fn compress(hasher: &Hasher<'_>, at: Position, public_key: &mut [u8]) {
    let (n, mut count, mut height) = (hasher.set.n, hasher.set.chains(), 0);
    while count > 1 {
        hasher.run(Task::Parents {
            at,
            kind: Kind::LTree,
            height,
            first: 0,
            nodes: &mut public_key[..count * n],
        });
        if count % 2 == 1 {
            public_key.copy_within((count - 1) * n..count * n, count / 2 * n);
        }
        (count, height) = (count.div_ceil(2), height + 1);
    }
}
