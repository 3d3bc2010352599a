//! slh_keygen_internal and slh_sign_internal (algorithms 18 and 19).
//!
//! The standard recurses down each tree. Here a whole row of leaves is made, and then halved, so that
//! the lanes stay full. Rows hold only hashes of secrets; a secret leaves its lane only for the signature.

use alloc::{vec, vec::Vec};

use kemlane_cpu::{declassify, wiping_stack};
use kemlane_hashtree::{Address, Grow, Parents, Reveal, Scheme};
use kemlane_signing::Encoded;

use super::digest::{Route, prf_msg};
use super::hashes::{FORS_ROOTS, FORS_TREE, Hashes, Layout, WOTS_HASH, WOTS_PK};
use super::hashes::{tree_of, typed, with_hashes};
use super::set::{MAX_K, Set};
use crate::Backend;

/// As many as any backend has lanes, so that no chain and no T runs in a short group.
const LEAVES_AT_ONCE: usize = 16;
/// Small FORS trees are grown together, 2¹² leaves at a time, to fill the lanes near their roots.
const FORS_HEIGHT_AT_ONCE: usize = 12;
/// Deeper than any backend's lanes go, which `tests/stack` checks.
const STACK: usize = 20 * 1024;

/// Every row of the top tree, from its leaves to PK.root. `seed` is SK.seed ‖ SK.prf ‖ PK.seed.
pub(crate) fn top_tree(backend: Backend, set: &Set, seed: &[u8]) -> Vec<u8> {
    let at = Address {
        layer: set.d - 1,
        ..Address::default()
    };
    let (secret_seed, public_seed) = (&seed[..set.n], &seed[2 * set.n..]);
    wiping_stack::<STACK, _>(|| {
        with_hashes!(backend, set, public_seed, |hashes| {
            hashes.tree(set, secret_seed, at, Reveal::default())
        })
    })
}

/// A loaded key.
pub(crate) struct Signer<'a> {
    pub(crate) backend: Backend,
    pub(crate) set: &'a Set,
    /// SK.seed ‖ SK.prf ‖ PK.seed ‖ PK.root.
    pub(crate) private: &'a [u8],
    pub(crate) top_tree: &'a [u8],
}

impl Signer<'_> {
    pub(crate) fn sign(&self, message: Encoded, opt_rand: &[u8], signature: &mut [u8]) {
        let Self { backend, set, .. } = *self;
        let (secrets, public) = self.private.split_at(2 * set.n);
        let (r, rest) = signature.split_at_mut(set.n);
        wiping_stack::<STACK, _>(|| {
            prf_msg(backend, set, [&secrets[set.n..], opt_rand], message, r);
            // R leads the signature.
            declassify(r);
            let route = Route::of(backend, set, r, public, message);
            with_hashes!(backend, set, &public[..set.n], |hashes| {
                self.sign_route(hashes, &route, rest);
            });
        });
        // The rest of it is published too.
        declassify(rest);
    }

    /// fors_sign, and then ht_sign (algorithm 12) on the FORS key.
    #[inline(never)]
    fn sign_route<F: Layout, H: Layout, const LEN: usize>(
        &self,
        hashes: &Hashes<F, H, LEN>,
        route: &Route,
        signature: &mut [u8],
    ) {
        let (set, secret_seed) = (self.set, &self.private[..LEN]);
        let (fors, hypertree) = signature.split_at_mut(set.fors_len());
        let mut node = hashes.fors_sign(set, secret_seed, route, fors);
        for at in route.layers(set) {
            let xmss = &mut hypertree[at.layer as usize * set.xmss_len()..][..set.xmss_len()];
            let (values, path) = xmss.split_at_mut(set.wots_len());
            let digits = &Vec::from_iter(set.wots.digits(&node));
            let mut reveal = Reveal {
                first: at.leaf as usize * digits.len(),
                digits,
                values,
            };
            node = if at.layer == set.d - 1 {
                let ends = &mut vec![0; set.wots_len()];
                hashes.chains(set, secret_seed, at, &mut reveal, ends);
                path_to_root(self.top_tree, at.leaf, path)
            } else {
                path_to_root(&hashes.tree(set, secret_seed, at, reveal), at.leaf, path)
            };
        }
    }
}

/// Copies a leaf's authentication path out of a tree's rows (algorithm 10), and returns the root.
fn path_to_root<const LEN: usize>(rows: &[u8], leaf: u32, path: &mut [u8]) -> [u8; LEN] {
    let mut rows = rows.as_chunks().0;
    for (height, sibling) in path.as_chunks_mut().0.iter_mut().enumerate() {
        let (row, above) = rows.split_at(rows.len().div_ceil(2));
        (*sibling, rows) = (row[leaf as usize >> height ^ 1], above);
    }
    rows[0]
}

impl<F: Layout, H: Layout, const LEN: usize> Hashes<F, H, LEN> {
    /// Every row of the tree that holds `at`, from its leaves to its root: xmss_node (algorithm 9).
    #[inline(never)]
    fn tree(&self, set: &Set, secret_seed: &[u8], at: Address, mut reveal: Reveal) -> Vec<u8> {
        let (count, at_once) = (1 << set.h_prime, LEAVES_AT_ONCE.min(1 << set.h_prime));
        let mut rows = Vec::with_capacity(2 * count * LEN);
        let ends = &mut vec![0; at_once * set.wots_len()];
        rows.resize(count * LEN, 0);
        for batch in 0..count.div_ceil(LEAVES_AT_ONCE) {
            let leaf = batch * LEAVES_AT_ONCE;
            let first = Address {
                leaf: leaf as u32,
                ..at
            };
            self.chains(set, secret_seed, first, &mut reveal, ends);
            let keys = &mut rows[leaf * LEN..][..at_once * LEN];
            self.compress(typed(first, WOTS_PK), set.wots.chains(), ends, keys);
        }
        for height in 1..=set.h_prime {
            // The row below is copied, and its copy is halved in place.
            let (start, row_len) = (rows.len(), LEN << (set.h_prime - height));
            rows.extend_from_within(start - 2 * row_len..);
            let (at, nodes) = (tree_of(at).at(height as u32, 0), &mut rows[start..]);
            self.h.run(self.backend, Parents { at, nodes });
            rows.truncate(start + row_len);
        }
        // A verifier computes the root. Other signatures publish the other nodes.
        declassify(&mut rows);
        rows
    }

    /// The ends of the chains of the leaf `first` and those after it (algorithm 6), and on the way
    /// wots_sign (algorithm 7). `reveal` counts chains from the start of the tree.
    fn chains(
        &self,
        set: &Set,
        secret_seed: &[u8],
        first: Address,
        reveal: &mut Reveal,
        ends: &mut [u8],
    ) {
        let before = first.leaf as usize * set.wots.chains();
        let grow = Grow {
            addresses: typed(first, WOTS_HASH).chains(set.wots.chains()),
            secret_seed,
            steps: set.wots.last_digit(),
            values: ends,
            reveal: match reveal.first.checked_sub(before) {
                Some(first) => Reveal {
                    first,
                    digits: reveal.digits,
                    values: reveal.values,
                },
                None => Reveal::default(),
            },
        };
        self.f.run(self.backend, grow);
    }

    /// fors_sign (algorithm 16). It returns the FORS key, which algorithm 19 would get from the signature.
    #[inline(never)]
    fn fors_sign(&self, set: &Set, secret_seed: &[u8], route: &Route, out: &mut [u8]) -> [u8; LEN] {
        let (at, leaves) = (typed(route.at, FORS_TREE), route.fors_leaves(set));
        let out = out.as_chunks_mut::<LEN>().0;
        let grow = |leaves: &mut dyn Iterator<Item = u32>, steps, values: &mut [[u8; LEN]]| {
            let grow = Grow {
                addresses: leaves.map(|leaf| at.at(0, leaf)),
                secret_seed,
                steps,
                values: values.as_flattened_mut(),
                reveal: Reveal::default(),
            };
            self.f.run(self.backend, grow);
        };
        let secrets = &mut [[0; LEN]; MAX_K][..set.k];
        grow(&mut leaves.iter().copied(), 0, secrets);
        for (tree, secret) in secrets.iter().enumerate() {
            out[tree * (1 + set.a)] = *secret;
        }

        let (mut roots, mut row) = (Vec::with_capacity(set.k), Vec::new());
        while roots.len() < set.k {
            let at_once = 1 << FORS_HEIGHT_AT_ONCE.saturating_sub(set.a);
            let trees = roots.len()..set.k.min(roots.len() + at_once);
            let first = (trees.start << set.a) as u32;
            row.resize(trees.len() << set.a, [0; LEN]);
            grow(&mut (first..), 1, &mut row);
            for height in 0..set.a {
                for tree in trees.clone() {
                    let sibling = (leaves[tree] - first) >> height ^ 1;
                    out[tree * (1 + set.a) + 1 + height] = row[sibling as usize];
                }
                let at = at.at(height as u32 + 1, first >> (height + 1));
                let nodes = row.as_flattened_mut();
                self.h.run(self.backend, Parents { at, nodes });
                row.truncate(row.len() / 2);
            }
            roots.extend_from_slice(&row);
        }
        let mut key = [0; LEN];
        self.compress(typed(at, FORS_ROOTS), set.k, roots.as_flattened(), &mut key);
        // A verifier computes it.
        declassify(&mut key);
        key
    }
}
