//! A private key in memory (RFC 8391 algorithms 15 and 16). The caller keeps count of its indices.

mod cores;
mod tree;

use alloc::{vec, vec::Vec};

use zeroize::Zeroizing;

use crate::address::Position;
use crate::hash::Hasher;
use crate::params::ID_LEN;
use crate::sets::Set;
use crate::verify::verify_on;
use crate::{Backend, Error, ParameterSet};
use tree::Forest;

pub(crate) struct Signer {
    pub(crate) parameters: ParameterSet,
    /// The id, the root and SEED.
    pub(crate) public_key: Vec<u8>,
    /// S_XMSS and SK_PRF.
    pub(crate) secrets: Zeroizing<Vec<u8>>,
    /// The tree in use on each layer, from the bottom.
    pub(crate) trees: Vec<Tree>,
}

pub(crate) struct Tree {
    /// Its place in its layer.
    pub(crate) number: u64,
    /// All its nodes at the set's `kept_height`.
    pub(crate) row: Vec<u8>,
    /// The layer above's signature on its root; empty for the top tree.
    ///
    /// It is made once. Signing again after a fault would use one leaf on two different roots.
    pub(crate) root_signature: Zeroizing<Vec<u8>>,
}

impl Signer {
    /// `seeds` is S_XMSS ‖ SK_PRF ‖ SEED. `progress` hears the leaves done, and their total.
    pub(crate) fn generate(
        backend: Backend,
        parameters: ParameterSet,
        seeds: &[u8],
        progress: &mut dyn FnMut(u64, u64),
    ) -> Self {
        let set = parameters.0;
        let (secrets, public_seed) = seeds.split_at(2 * set.n);
        let forest = forest(backend, set, secrets, public_seed);
        let mut trees = Vec::new();
        for (before, layer) in (0..).zip((0..set.layers).rev()) {
            let before = before << set.tree_height();
            let progress = &mut |done| progress(before + done, set.keygen_leaves());
            trees.insert(0, grow(&forest, 0, layer, trees.first(), progress));
        }
        let top = set.layers - 1;
        let root = forest.root(Position::of(set, 0, top), &trees[top as usize].row);
        Self {
            parameters,
            public_key: [&set.id.to_be_bytes(), &root[..], public_seed].concat(),
            secrets: Zeroizing::new(secrets.to_vec()),
            trees,
        }
    }

    /// Signs with leaf `index`, first growing any tree that it needs, and verifies the result.
    ///
    /// The signature is a secret until the index and the new trees are recorded.
    pub(crate) fn sign(
        &mut self,
        backend: Backend,
        index: u64,
        message: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        let (set, n) = (self.parameters.0, self.parameters.0.n);
        if index >= self.parameters.max_signatures() {
            return Err(Error::IndexOutOfRange);
        }
        let (root, public_seed) = self.public_key[ID_LEN..].split_at(n);
        let forest = forest(backend, set, &self.secrets, public_seed);
        for layer in (0..set.layers).rev() {
            let place = layer as usize;
            if self.trees[place].number != Position::of(set, index, layer).tree {
                let above = self.trees.get(place + 1);
                self.trees[place] = grow(&forest, index, layer, above, &mut |_| ());
            }
        }

        let r = &forest.hasher.randomizer(&self.secrets[n..], index)[..n];
        wipe_stack();
        let digest = &forest.hasher.message(r, root, index, message)[..n];
        // With its whole capacity, so that it never moves.
        let mut signature = Zeroizing::new(Vec::with_capacity(self.parameters.signature_len()));
        signature.extend_from_slice(&index.to_be_bytes()[8 - set.index_len()..]);
        signature.extend_from_slice(r);
        let start = signature.len();
        signature.resize(start + set.layer_signature_len(), 0);
        let (at, row) = (Position::of(set, index, 0), &self.trees[0].row);
        forest.sign(at, row, digest, &mut signature[start..]);
        for tree in &self.trees {
            signature.extend_from_slice(&tree.root_signature);
        }
        verify_on(backend, set.family, &self.public_key, message, &signature)?;
        Ok(signature)
    }
}

impl Set {
    /// The bytes in a tree's kept row.
    pub(crate) fn row_len(&self) -> usize {
        self.n << (self.tree_height() - self.kept_height)
    }
}

fn forest<'a>(
    backend: Backend,
    set: &'static Set,
    secrets: &'a [u8],
    public_seed: &'a [u8],
) -> Forest<'a> {
    Forest {
        hasher: Hasher {
            set,
            backend,
            public_seed,
        },
        secret_seed: &secrets[..set.n],
    }
}

/// The tree of `layer` that signature `index` passes through, signed by the tree `above` it.
fn grow(
    forest: &Forest<'_>,
    index: u64,
    layer: u32,
    above: Option<&Tree>,
    progress: &mut dyn FnMut(u64),
) -> Tree {
    let set = forest.hasher.set;
    let at = Position::of(set, index, layer);
    let row = forest.row(at, progress);
    let mut root_signature = Zeroizing::default();
    if let Some(above) = above {
        root_signature = Zeroizing::new(vec![0; set.layer_signature_len()]);
        let (leaf, root) = (Position::of(set, index, layer + 1), forest.root(at, &row));
        forest.sign(leaf, &above.row, &root, &mut root_signature);
    }
    Tree {
        number: at.tree,
        row,
        root_signature,
    }
}

/// Overwrites the frames of the hashes that have just returned. The deepest, SHA-256 in sixteen
/// lanes, takes under half of this in a release build.
pub(crate) fn wipe_stack() {
    zeroize::zeroize_stack::<{ 32 * 1024 }>();
}
