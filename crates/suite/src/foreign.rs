//! What the adapters for other people's KEMs share.

use crate::Secret;
use crate::error::Cause;
use crate::kem::KemKey;

/// A key for one exchange, for a KEM that has no faster form than its bytes.
pub(crate) struct KeyBytes {
    pub(crate) ek: Vec<u8>,
    pub(crate) dk: Secret,
    pub(crate) decapsulate: fn(&[u8], &[u8]) -> Result<Secret, Cause>,
}

impl KemKey for KeyBytes {
    fn encapsulation_key(&self) -> &[u8] {
        &self.ek
    }

    fn decapsulate(self: Box<Self>, ciphertext: &[u8]) -> Result<Secret, Cause> {
        (self.decapsulate)(self.dk.expose_secret(), ciphertext)
    }
}

/// A key that ends in a string of `bits` bits, low bit first, must fill its last byte with zeros.
/// Otherwise one key would have several spellings.
pub(crate) fn check_padding(algorithm: &'static str, ek: &[u8], bits: usize) -> Result<(), Cause> {
    match (bits % 8, ek.last()) {
        (used @ 1.., Some(last)) if last >> used != 0 => Err(Cause::InvalidKey {
            algorithm,
            fault: "the unused bits of its last public byte are not zero",
        }),
        _ => Ok(()),
    }
}
