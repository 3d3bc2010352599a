//! Merkle trees (RFC 8391 algorithms 9 and 13; FIPS 205 algorithms 9, 11, 15 and 17).

use crate::{Address, Column, Lanes, Scheme, Task, groups};

/// Hashes a row of nodes in pairs, and puts the parents at its front.
pub struct Parents<'a> {
    /// The first parent. The others' `minor` counts on from it.
    pub at: Address,
    /// The children. An odd last one is left alone.
    pub nodes: &'a mut [u8],
}

impl Task for Parents<'_> {
    #[inline(always)]
    fn hashes(&self, len: usize) -> usize {
        self.nodes.len() / (2 * len)
    }

    #[inline(always)]
    fn run<S: Scheme, const N: usize>(self, scheme: &S, lanes: &mut impl Lanes<S::Function, N>) {
        let (mut left, mut right, mut address) = (Column::ZERO, Column::ZERO, Column::ZERO);
        let Address { major, minor, .. } = self.at;
        for (parents, busy) in groups::<N>(self.hashes(S::LEN)) {
            for (lane, parent) in parents.clone().enumerate() {
                let pair = &self.nodes[2 * parent * S::LEN..][..2 * S::LEN];
                left.load(lane, &pair[..S::LEN]);
                right.load(lane, &pair[S::LEN..]);
                S::aim(&mut address, lane, self.at.at(major, minor + parent as u32));
            }
            scheme.parent((lanes, busy), &address, &mut left, &mut right);
            left.store_run(parents, S::LEN, self.nodes);
        }
    }
}

/// Takes leaves up their authentication paths, each to its root.
pub struct Climb<'a> {
    /// Its `major` is that of the leaves' parents, and grows by one with each level.
    pub at: Address,
    /// The levels to climb.
    pub height: usize,
    /// Each leaf's index.
    pub leaves: &'a [u32],
    /// The paths, each from its lowest sibling.
    pub paths: &'a [u8],
    /// The bytes from the start of one path to the start of the next.
    pub stride: usize,
    /// The leaves, and afterwards the roots.
    pub nodes: &'a mut [u8],
}

impl Task for Climb<'_> {
    #[inline(always)]
    fn hashes(&self, _: usize) -> usize {
        self.leaves.len()
    }

    #[inline(always)]
    fn run<S: Scheme, const N: usize>(self, scheme: &S, lanes: &mut impl Lanes<S::Function, N>) {
        let (mut children, mut address) = ([Column::ZERO; 2], Column::ZERO);
        for (trees, busy) in groups::<N>(self.leaves.len()) {
            for level in 0..self.height {
                for (lane, tree) in trees.clone().enumerate() {
                    let index = self.leaves[tree] >> level;
                    let side = index as usize % 2;
                    let sibling = &self.paths[tree * self.stride + level * S::LEN..][..S::LEN];
                    children[side].load(lane, &self.nodes[tree * S::LEN..][..S::LEN]);
                    children[1 - side].load(lane, sibling);
                    let parent = self.at.at(self.at.major + level as u32, index / 2);
                    S::aim(&mut address, lane, parent);
                }
                let [left, right] = &mut children;
                scheme.parent((lanes, busy), &address, left, right);
                left.store_run(trees.clone(), S::LEN, self.nodes);
            }
        }
    }
}
