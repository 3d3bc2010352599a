//! T_CH and T_RH.

use super::pke::{Pke, Poly, g, h, public_key};

pub(crate) struct SingleUse {
    pub(crate) pke: Pke,
    /// T_CH, or else T_RH.
    pub(crate) tagged: bool,
}

impl SingleUse {
    /// `ρ ‖ σ`.
    pub(crate) fn seeds(&self, d: &[u8]) -> [u8; 64] {
        let label = if self.tagged { "T_CH gen" } else { "T_RH gen" };
        g(&[d, &[self.pke.k as u8], label.as_bytes()])
    }

    pub(crate) fn generate(&self, d: &[u8]) -> (Vec<u8>, Vec<Poly>) {
        let seeds = self.seeds(d);
        let (t, s) = self.pke.key_pair(&seeds[..32], &seeds[32..]);
        (public_key(&t, &seeds[..32]), s)
    }

    pub(crate) fn encapsulate(&self, ek: &[u8], m: &[u8], r: &[u8]) -> (Vec<u8>, [u8; 32]) {
        let c = self.pke.encrypt(ek, m, r);
        if self.tagged {
            let tag = h(&[b"T_CH tag", m, &c]);
            return ([&c[..], &tag].concat(), h(&[b"T_CH key", m]));
        }
        let key = h(&[b"T_RH key", m, &c]);
        (c, key)
    }

    pub(crate) fn decapsulate(&self, s: &[Poly], ciphertext: &[u8]) -> Option<[u8; 32]> {
        let m = self.pke.decrypt(s, ciphertext);
        if self.tagged {
            let (c, tag) = ciphertext.split_at(ciphertext.len() - 32);
            return (h(&[b"T_CH tag", &m, c]) == tag).then(|| h(&[b"T_CH key", &m]));
        }
        Some(h(&[b"T_RH key", &m, ciphertext]))
    }
}
