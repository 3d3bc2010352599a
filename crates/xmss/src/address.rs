//! Where in the trees a hash is, which makes its key and masks unique (RFC 8391 §2.5).

use kemlane_hashtree::Address;

use crate::sets::Set;

/// One leaf of one tree.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) layer: u32,
    pub(crate) tree: u64,
    pub(crate) leaf: u32,
}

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
    #[cfg(any(feature = "std", feature = "hazmat"))]
    pub(crate) fn plus(self, later: usize) -> Self {
        let leaf = self.leaf + later as u32;
        Self { leaf, ..self }
    }

    /// Its last fields are a chain and a step, or the children's height and the parent's index.
    pub(crate) fn address(self, kind: Kind) -> Address {
        Address {
            layer: self.layer,
            tree: self.tree,
            kind: kind as u8,
            leaf: match kind {
                Kind::Chain | Kind::LTree => self.leaf,
                Kind::Tree => 0,
            },
            ..Address::default()
        }
    }
}
