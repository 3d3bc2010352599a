//! slh_verify_internal (algorithm 20). All that it reads is public.

use kemlane_hashtree::{Address, Climb, Part, Scheme, Steps, Walk, Walks};
use kemlane_signing::Encoded;

use super::digest::Route;
use super::hashes::{FORS_ROOTS, FORS_TREE, Hashes, Layout, WOTS_HASH, WOTS_PK};
use super::hashes::{tree_of, typed, with_hashes};
use super::set::{MAX_CHAINS, MAX_K, MAX_N, Set};
use crate::error::check_len;
use crate::{Backend, Error};

pub(crate) fn verify(
    backend: Backend,
    set: &Set,
    public: &[u8],
    message: Encoded,
    signature: &[u8],
) -> Result<(), Error> {
    check_len!(VerifyingKeyLength, 2 * set.n, public);
    Error::check_signature(set, signature)?;
    let (public_seed, root) = public.split_at(set.n);
    let (r, rest) = signature.split_at(set.n);
    let (fors, hypertree) = rest.split_at(set.fors_len());
    let route = Route::of(backend, set, r, public, message);
    let is_valid = with_hashes!(backend, set, public_seed, |hashes| {
        let mut node = hashes.fors_key_from_signature(set, &route, fors);
        for (at, signature) in route.layers(set).zip(hypertree.chunks(set.xmss_len())) {
            node = hashes.root_from_signature(set, at, node, signature);
        }
        node == *root
    });
    is_valid.then_some(()).ok_or(Error::InvalidSignature)
}

impl<F: Layout, H: Layout, const LEN: usize> Hashes<F, H, LEN> {
    /// fors_pkFromSig (algorithm 17).
    #[inline(never)]
    fn fors_key_from_signature(&self, set: &Set, route: &Route, signature: &[u8]) -> [u8; LEN] {
        let (at, leaves) = (typed(route.at, FORS_TREE), route.fors_leaves(set));
        let (nodes, stride) = (&mut [[0; LEN]; MAX_K][..set.k], (1 + set.a) * LEN);
        for (tree, secret) in nodes.iter_mut().enumerate() {
            secret.copy_from_slice(&signature[tree * stride..][..LEN]);
        }
        let nodes = nodes.as_flattened_mut();
        let addresses = leaves.iter().map(|&leaf| at.at(0, leaf));
        let values = &mut *nodes;
        self.f.run(self.backend, Steps { addresses, values });
        let climb = Climb {
            at: at.at(1, 0),
            height: set.a,
            leaves,
            paths: &signature[LEN..],
            stride,
            nodes,
        };
        self.h.run(self.backend, climb);
        let mut key = [0; LEN];
        self.compress(typed(at, FORS_ROOTS), set.k, nodes, &mut key);
        key
    }

    /// xmss_pkFromSig (algorithm 11), with wots_pkFromSig (algorithm 8).
    #[inline(never)]
    fn root_from_signature(
        &self,
        set: &Set,
        at: Address,
        mut node: [u8; LEN],
        signature: &[u8],
    ) -> [u8; LEN] {
        let (one_time, path) = signature.split_at(set.wots_len());
        let values = &mut [0; MAX_CHAINS * MAX_N][..one_time.len()];
        values.copy_from_slice(one_time);
        let room = &mut [Walk::default(); MAX_CHAINS];
        let walks = Walks {
            at: typed(at, WOTS_HASH),
            walks: (set.wots).walks(&node, Part::Verifier, room),
            values,
        };
        self.f.run(self.backend, walks);
        self.compress(typed(at, WOTS_PK), set.wots.chains(), values, &mut node);
        let climb = Climb {
            at: tree_of(at).at(1, 0),
            height: set.h_prime,
            leaves: &[at.leaf],
            paths: path,
            stride: 0,
            nodes: &mut node,
        };
        self.h.run(self.backend, climb);
        node
    }
}
