//! PKCS#12's own key derivation (RFC 7292, appendix B).
//!
//! The published crates that have it are pre-releases, or depend on those.

use aws_lc_rs::digest::{self, Algorithm};
use zeroize::Zeroizing;

/// The appendix's ID.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Key = 1,
    Iv = 2,
    Mac = 3,
}

/// A passphrase as a BMPString with its terminator (B.1). Like OpenSSL, it allows surrogates.
pub(super) fn bmp_string(text: &str) -> Zeroizing<Vec<u8>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * text.len() + 2));
    bytes.extend(text.encode_utf16().chain([0]).flat_map(u16::to_be_bytes));
    bytes
}

pub(super) struct Kdf<'a> {
    pub(super) hash: &'static Algorithm,
    pub(super) password: &'a [u8],
    pub(super) salt: &'a [u8],
    pub(super) iterations: u32,
}

impl Kdf<'_> {
    /// B.2, whose names these are.
    pub(super) fn derive(&self, purpose: Purpose, len: usize) -> Zeroizing<Vec<u8>> {
        let (u, v) = (self.hash.output_len(), self.hash.block_len());
        let room = 3 * v + self.salt.len() + self.password.len();
        let mut d_and_i = Zeroizing::new(Vec::with_capacity(room));
        d_and_i.resize(v, purpose as u8);
        for part in [self.salt, self.password] {
            d_and_i.extend(part.iter().cycle().take(part.len().next_multiple_of(v)));
        }

        let mut output = Zeroizing::new(vec![0; len]);
        for piece in output.chunks_mut(u) {
            let mut a = Zeroizing::new(digest::digest(self.hash, &d_and_i).as_ref().to_vec());
            for _ in 1..self.iterations {
                let next = digest::digest(self.hash, &a);
                a.copy_from_slice(next.as_ref());
            }
            piece.copy_from_slice(&a[..piece.len()]);
            // Each block of I becomes itself + B + 1, where B is A repeated.
            for block in d_and_i[v..].chunks_mut(v) {
                let mut carry = 1;
                for (index, byte) in block.iter_mut().enumerate().rev() {
                    let sum = u16::from(*byte) + u16::from(a[index % u]) + carry;
                    (*byte, carry) = (sum as u8, sum >> 8);
                }
            }
        }
        output
    }
}
