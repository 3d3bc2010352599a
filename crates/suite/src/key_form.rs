//! The three forms of an ML-KEM or ML-DSA private key inside PKCS#8 (RFC 9935 and RFC 9881).

use der::asn1::{AnyRef, OctetStringRef};
use der::{Decode, Encode, Reader, Tag, TagNumber, Tagged};

use crate::Secret;

/// `seed [0] IMPLICIT OCTET STRING`.
const SEED: Tag = Tag::ContextSpecific {
    constructed: false,
    number: TagNumber(0),
};

/// The contents of PKCS#8's `privateKey`. It is shared with `kemlane-pki`, and is not for others.
#[doc(hidden)]
pub enum KeyForm<'a> {
    Seed(&'a [u8]),
    Expanded(&'a [u8]),
    Both(&'a [u8], &'a [u8]),
}

impl<'a> KeyForm<'a> {
    /// Also takes a bare seed, as drafts had it and Botan writes it. No other form has its length.
    pub fn decode(der: &'a [u8], seed_len: usize) -> der::Result<Self> {
        if der.len() == seed_len {
            return Ok(Self::Seed(der));
        }
        let choice = AnyRef::from_der(der)?;
        match choice.tag() {
            SEED => Ok(Self::Seed(choice.value())),
            Tag::OctetString => Ok(Self::Expanded(choice.value())),
            _ => choice.sequence(|both| {
                let (seed, expanded): (&OctetStringRef, &OctetStringRef) =
                    (both.decode()?, both.decode()?);
                Ok(Self::Both(seed.as_bytes(), expanded.as_bytes()))
            }),
        }
    }

    pub fn encode_seed(seed: &[u8]) -> der::Result<Secret> {
        AnyRef::new(SEED, seed)?.to_der().map(Secret::new)
    }

    pub(crate) fn encode(self) -> der::Result<Secret> {
        let octets = |bytes| AnyRef::new(Tag::OctetString, bytes);
        match self {
            Self::Seed(seed) => Self::encode_seed(seed),
            Self::Expanded(key) => octets(key)?.to_der().map(Secret::new),
            Self::Both(seed, key) => [octets(seed)?, octets(key)?].to_der().map(Secret::new),
        }
    }
}
