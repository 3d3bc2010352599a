//! One tree: growing the row that is kept, and signing with a leaf.

use alloc::{vec, vec::Vec};

use kemlane_hashtree::{Grow, Parents, Part, Reveal};

use super::{cores, wipe_stack};
use crate::address::{Kind, Position};
use crate::hash::Hasher;
use crate::wots;

/// The chains of this many leaves fill the lanes of every backend exactly.
const LEAVES_AT_ONCE: usize = 16;

/// What it takes to compute any node of any tree.
pub(super) struct Forest<'a> {
    pub(super) hasher: Hasher<'a>,
    pub(super) secret_seed: &'a [u8],
}

impl Forest<'_> {
    /// The kept row of the tree that holds `at`. `progress` hears how many leaves are done.
    pub(super) fn row(&self, at: Position, progress: &mut dyn FnMut(u64)) -> Vec<u8> {
        let (set, start) = (self.hasher.set, Position { leaf: 0, ..at });
        let mut row = vec![0; set.row_len()];
        let leaves_per_piece = LEAVES_AT_ONCE
            .max(1 << set.kept_height)
            .min(1 << set.tree_height());
        let pieces = row.chunks_mut((leaves_per_piece >> set.kept_height) * set.n);
        let grow = |(i, piece): (usize, &mut [u8])| {
            let first = start.plus(i * leaves_per_piece);
            let mut nodes = self.leaves(first, leaves_per_piece);
            for height in 0..set.kept_height {
                self.halve(first, height, &mut nodes);
            }
            piece.copy_from_slice(&nodes);
        };
        let mut report = |pieces: usize| progress((pieces * leaves_per_piece) as u64);
        cores::for_each(pieces.enumerate(), grow, &mut report);
        row
    }

    /// The root above a kept row.
    pub(super) fn root(&self, at: Position, row: &[u8]) -> Vec<u8> {
        let (set, mut nodes) = (self.hasher.set, row.to_vec());
        for height in set.kept_height..set.tree_height() {
            self.halve(Position { leaf: 0, ..at }, height, &mut nodes);
        }
        nodes
    }

    /// Writes leaf `at`'s one-time signature on `digest`, and its authentication path.
    pub(super) fn sign(&self, at: Position, row: &[u8], digest: &[u8], signature: &mut [u8]) {
        let (set, n) = (self.hasher.set, self.hasher.set.n);
        let (values, path) = signature.split_at_mut(set.wots_len());
        self.chains(at, 0, values);
        wots::walk_chains(&self.hasher, at, digest, values, Part::Signer);
        wipe_stack();

        // Below the kept row, the path runs through leaves that must be made again.
        let leaf = at.leaf >> set.kept_height << set.kept_height;
        let (mut first, mut nodes) = (Position { leaf, ..at }, Vec::new());
        for (height, sibling) in (0..).zip(path.chunks_mut(n)) {
            if height == set.kept_height {
                (first.leaf, nodes) = (0, row.to_vec());
            } else if height == 0 {
                nodes = self.leaves(first, 1 << set.kept_height);
            }
            let place = ((at.leaf - first.leaf) >> height ^ 1) as usize;
            sibling.copy_from_slice(&nodes[place * n..][..n]);
            self.halve(first, height, &mut nodes);
        }
    }

    /// Replaces nodes at `height` by their parents. `first` is the leftmost leaf under them.
    fn halve(&self, first: Position, height: u32, nodes: &mut Vec<u8>) {
        let at = (first.address(Kind::Tree)).at(height, first.leaf >> (height + 1));
        self.hasher.run(Parents { at, nodes });
        nodes.truncate(nodes.len() / 2);
    }

    /// `count` leaves, which is a power of two.
    fn leaves(&self, first: Position, count: usize) -> Vec<u8> {
        let (set, at_once) = (self.hasher.set, count.min(LEAVES_AT_ONCE));
        let values = &mut vec![0; at_once * set.wots_len()];
        let mut leaves = Vec::with_capacity(count * set.n);
        for at in (0..count).step_by(at_once).map(|i| first.plus(i)) {
            self.chains(at, set.wots.last_digit(), values);
            for (i, public_key) in values.chunks_mut(set.wots_len()).enumerate() {
                wots::compress(&self.hasher, at.plus(i), public_key);
                leaves.extend_from_slice(&public_key[..set.n]);
            }
        }
        wipe_stack();
        leaves
    }

    /// The values `steps` along the chains of leaf `at`, and of those after it.
    fn chains(&self, at: Position, steps: u8, values: &mut [u8]) {
        self.hasher.run(Grow {
            addresses: at
                .address(Kind::Chain)
                .chains(self.hasher.set.wots.chains()),
            secret_seed: self.secret_seed,
            steps,
            values,
            reveal: Reveal::default(),
        });
    }
}
