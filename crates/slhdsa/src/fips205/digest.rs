//! The two hashes that read the message, and where its digest leads.

use kemlane_hashtree::Address;
use kemlane_keccak::{Function::Shake256, Sponge};
use kemlane_signing::Encoded;
use sha2::{Digest, Sha256, Sha512};

use super::set::{Family, MAX_K, Set};
use crate::Backend;

/// The leaves that sign one message.
pub(super) struct Route {
    /// In each FORS tree. As in addresses, the leaves are numbered on from one tree to the next.
    fors_leaves: [u32; MAX_K],
    /// idx_tree and idx_leaf, on layer 0.
    pub(super) at: Address,
}

impl Route {
    /// Algorithm 19, lines 5 to 10, with the indices of algorithm 16.
    pub(super) fn of(backend: Backend, set: &Set, r: &[u8], public: &[u8], m: Encoded) -> Self {
        let mut digest = [0; 64];
        match (set.family, set.n) {
            (Family::Shake, _) => shake(backend, [r, public], m, &mut digest),
            (Family::Sha2, 16) => h_msg::<Sha256>(r, public, m, &mut digest),
            (Family::Sha2, _) => h_msg::<Sha512>(r, public, m, &mut digest),
        }
        let tree_bits = (set.d as usize - 1) * set.h_prime;
        let (md, rest) = digest.split_at((set.k * set.a).div_ceil(8));
        let (tree, leaf) = rest.split_at(tree_bits.div_ceil(8));
        let at = Address {
            tree: to_int(tree, tree_bits),
            leaf: to_int(&leaf[..set.h_prime.div_ceil(8)], set.h_prime) as u32,
            ..Address::default()
        };
        let mut fors_leaves = [0; MAX_K];
        for (i, leaf) in fors_leaves[..set.k].iter_mut().enumerate() {
            // base_2b (algorithm 4): the `a` bits before bit `end`.
            let end = (i + 1) * set.a;
            let spare = end.next_multiple_of(8) - end;
            let index = to_int(&md[..end.div_ceil(8)], set.a + spare) >> spare;
            *leaf = (i << set.a) as u32 + index as u32;
        }
        Self { fors_leaves, at }
    }

    pub(super) fn fors_leaves(&self, set: &Set) -> &[u32] {
        &self.fors_leaves[..set.k]
    }

    /// The leaf on each layer of the hypertree, from the bottom (algorithms 12 and 13).
    pub(super) fn layers(&self, set: &Set) -> impl Iterator<Item = Address> {
        let above = |below: &Address| Address {
            layer: below.layer + 1,
            tree: below.tree >> set.h_prime,
            leaf: (below.tree & ((1 << set.h_prime) - 1)) as u32,
            ..*below
        };
        core::iter::successors(Some(self.at), move |at| Some(above(at))).take(set.d as usize)
    }
}

/// toInt (algorithm 2), modulo 2^`bits`, for 1 to 64 bits.
fn to_int(bytes: &[u8], bits: usize) -> u64 {
    let last = bytes[bytes.len().saturating_sub(8)..].iter();
    last.fold(0, |sum, &byte| sum << 8 | u64::from(byte)) & (u64::MAX >> (64 - bits))
}

/// R = PRF_msg(SK.prf, opt_rand, M). The caller wipes the stack.
#[cfg(feature = "alloc")]
pub(super) fn prf_msg(backend: Backend, set: &Set, keys: [&[u8]; 2], m: Encoded, r: &mut [u8]) {
    match (set.family, set.n) {
        (Family::Shake, _) => shake(backend, keys, m, r),
        (Family::Sha2, 16) => hmac::<Sha256, 64>(keys, m, r),
        (Family::Sha2, _) => hmac::<Sha512, 128>(keys, m, r),
    }
}

fn shake(backend: Backend, [first, second]: [&[u8]; 2], m: Encoded, out: &mut [u8]) {
    let mut sponge = Sponge::new(backend, Shake256);
    sponge.absorb(first);
    m.parts(second, |parts| parts.iter().for_each(|p| sponge.absorb(p)));
    sponge.squeeze(out);
}

/// MGF1 of R ‖ PK.seed ‖ SHA-2(R ‖ PK.seed ‖ PK.root ‖ M).
fn h_msg<D: Digest + Clone>(r: &[u8], public: &[u8], m: Encoded, out: &mut [u8]) {
    let after_r = D::new_with_prefix(r);
    let inner = then(after_r.clone(), public, m).finalize();
    let seeded = after_r.chain_update(&public[..r.len()]).chain_update(inner);
    for (counter, block) in (0u32..).zip(out.chunks_mut(<D as Digest>::output_size())) {
        let hash = seeded.clone().chain_update(counter.to_be_bytes());
        block.copy_from_slice(&hash.finalize());
    }
}

/// FIPS 198-1, for a key shorter than a block. The `hmac` crate would bring three more to every user.
#[cfg(feature = "alloc")]
fn hmac<D: Digest, const BLOCK: usize>([key, opt_rand]: [&[u8]; 2], m: Encoded, out: &mut [u8]) {
    let keyed = |pad: u8| {
        let mut block = [pad; BLOCK];
        block.iter_mut().zip(key).for_each(|(pad, key)| *pad ^= key);
        D::new_with_prefix(block)
    };
    let inner = then(keyed(0x36), opt_rand, m).finalize();
    out.copy_from_slice(&keyed(0x5c).chain_update(inner).finalize()[..out.len()]);
}

fn then<D: Digest>(hash: D, head: &[u8], m: Encoded) -> D {
    m.parts(head, |parts| parts.iter().fold(hash, D::chain_update))
}
