//! The hash functions that a signer may apply first.

/// The hash function that made a pre-hashed message's digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "FIPS 180-4 and FIPS 202 name them")]
pub enum PreHash {
    // Each is the last arc of its OID.
    Sha256 = 1,
    Sha384,
    Sha512,
    Sha224,
    Sha512_224,
    Sha512_256,
    Sha3_224,
    Sha3_256,
    Sha3_384,
    Sha3_512,
    Shake128,
    Shake256,
}

impl PreHash {
    /// The bytes in a digest. SHAKE128 gives 32, and SHAKE256 64.
    pub fn digest_len(self) -> usize {
        match self {
            Self::Sha224 | Self::Sha512_224 | Self::Sha3_224 => 28,
            Self::Sha256 | Self::Sha512_256 | Self::Sha3_256 | Self::Shake128 => 32,
            Self::Sha384 | Self::Sha3_384 => 48,
            Self::Sha512 | Self::Sha3_512 | Self::Shake256 => 64,
        }
    }

    /// Under 2.16.840.1.101.3.4.2, in DER.
    pub(crate) fn oid(self) -> [u8; 11] {
        [6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, self as u8]
    }
}
