//! The two hashes that a signature needs only once. They take bytes.

use kemlane_keccak::{Function, Sponge};
use sha2::{Digest, Sha256, Sha512};

use super::{Domain, Hasher, Node, domain_len};
use crate::params::MAX_N;
use crate::sets::HashFunction;

impl Hasher<'_> {
    /// H_msg(r ‖ root ‖ index, message).
    pub(crate) fn message(&self, r: &[u8], root: &[u8], index: u64, message: &[u8]) -> Node {
        let index = &to_bytes(index)[MAX_N - self.set.n..];
        self.bytes(Domain::Message, [r, root, index, message])
    }

    /// r = PRF(SK_PRF, index). The caller wipes the stack.
    #[cfg(any(feature = "std", feature = "hazmat"))]
    pub(crate) fn randomizer(&self, prf_key: &[u8], index: u64) -> Node {
        let index = &to_bytes(index)[MAX_N - 32..];
        self.bytes(Domain::Prf, [prf_key, index, &[], &[]])
    }

    #[inline(never)]
    fn bytes(&self, domain: Domain, [a, b, c, d]: [&[u8]; 4]) -> Node {
        let domain = &domain.padded()[MAX_N - domain_len(self.set.n)..];
        let (parts, mut node) = ([domain, a, b, c, d], [0; MAX_N]);
        let out = &mut node[..self.set.n];
        match self.set.function {
            HashFunction::Sha256 => sha2::<Sha256>(parts, out),
            HashFunction::Sha512 => sha2::<Sha512>(parts, out),
            HashFunction::Shake128 => self.shake(Function::Shake128, parts, out),
            HashFunction::Shake256 => self.shake(Function::Shake256, parts, out),
        }
        node
    }

    fn shake(&self, function: Function, parts: [&[u8]; 5], out: &mut [u8]) {
        let mut sponge = Sponge::new(self.backend, function);
        parts.iter().for_each(|part| sponge.absorb(part));
        sponge.squeeze(out);
    }
}

impl Domain {
    #[inline(always)]
    pub(super) fn padded(self) -> [u8; MAX_N] {
        to_bytes(self as u64)
    }
}

/// toByte(value, 64).
#[inline(always)]
fn to_bytes(value: u64) -> [u8; MAX_N] {
    let mut bytes = [0; MAX_N];
    bytes[MAX_N - 8..].copy_from_slice(&value.to_be_bytes());
    bytes
}

fn sha2<D: Digest>(parts: [&[u8]; 5], out: &mut [u8]) {
    let digest = parts.iter().fold(D::new(), D::chain_update).finalize();
    out.copy_from_slice(&digest[..out.len()]);
}
