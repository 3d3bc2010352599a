//! Where in the trees a hash is, which makes its key and masks unique (RFC 8391 §2.5).

use crate::sets::Set;

/// One leaf of one tree.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) layer: u32,
    pub(crate) tree: u64,
    pub(crate) leaf: u32,
}

/// ADRS as four little-endian words, with `keyAndMask` zero.
pub(crate) type Address = [u64; 4];

/// One, in the last word's hash address. That stays below 256, so no carry leaves its byte.
pub(crate) const NEXT_STEP: u64 = 1 << 24;
/// One, in the last word's `keyAndMask`.
pub(crate) const NEXT_MASK: u64 = 1 << 56;

/// The three types of address.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Chain = 0,
    LTree = 1,
    Tree = 2,
}

impl Position {
    /// The leaf of `layer` that signature number `index` passes through.
    pub(crate) fn of(set: &Set, index: u64, layer: u32) -> Self {
        let height = set.tree_height();
        let index = index >> (layer * height);
        Self {
            layer,
            tree: index >> height,
            leaf: (index & ((1 << height) - 1)) as u32,
        }
    }

    /// `later` leaves to the right.
    pub(crate) fn plus(self, later: usize) -> Self {
        let leaf = self.leaf + later as u32;
        Self { leaf, ..self }
    }

    /// `major` and `minor` are a chain and a step, or the children's height and the parent's index.
    pub(crate) fn address(self, kind: Kind, major: u32, minor: u32) -> Address {
        let leaf = match kind {
            Kind::Chain | Kind::LTree => self.leaf,
            Kind::Tree => 0,
        };
        let word =
            |first: u32, second: u32| (u64::from(first) << 32 | u64::from(second)).swap_bytes();
        [
            word(self.layer, (self.tree >> 32) as u32),
            word(self.tree as u32, kind as u32),
            word(leaf, major),
            word(minor, 0),
        ]
    }
}
