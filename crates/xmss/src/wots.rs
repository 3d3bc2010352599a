//! WOTS+, the one-time signature (RFC 8391 §3.1), and the L-tree that makes a leaf of its key.

use kemlane_hashtree::{Parents, Part, Walk, Walks};

use crate::address::{Kind, Position};
use crate::hash::Hasher;
use crate::params::MAX_CHAINS;

/// Walks each chain of one key, up to its digit of `digest` or on from there.
pub(crate) fn walk_chains(
    hasher: &Hasher<'_>,
    at: Position,
    digest: &[u8],
    values: &mut [u8],
    part: Part,
) {
    let room = &mut [Walk::default(); MAX_CHAINS];
    hasher.run(Walks {
        at: at.address(Kind::Chain),
        walks: hasher.set.wots.walks(digest, part, room),
        values,
    });
}

/// Algorithm 8. The leaf replaces the first value of the one-time public key.
pub(crate) fn compress(hasher: &Hasher<'_>, at: Position, public_key: &mut [u8]) {
    let (n, mut count, mut height) = (hasher.set.n, hasher.set.wots.chains(), 0);
    while count > 1 {
        hasher.run(Parents {
            at: at.address(Kind::LTree).at(height, 0),
            nodes: &mut public_key[..count * n],
        });
        if count % 2 == 1 {
            public_key.copy_within((count - 1) * n..count * n, count / 2 * n);
        }
        (count, height) = (count.div_ceil(2), height + 1);
    }
}
