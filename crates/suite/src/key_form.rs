//! The forms of an ML-KEM or ML-DSA private key inside PKCS#8: the three of RFC 9935 and RFC 9881,
//! and three older ones that OpenSSL reads.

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
    /// The expanded key and the public key. Only the first is written.
    Pair(&'a [u8], &'a [u8]),
}

impl<'a> KeyForm<'a> {
    /// Also takes a bare seed or expanded key, as drafts had them, and oqs-provider's pair.
    /// No two forms have the same length.
    pub fn decode(
        der: &'a [u8],
        seed_len: usize,
        expanded_len: usize,
        public_len: usize,
    ) -> der::Result<Self> {
        if der.len() == seed_len {
            return Ok(Self::Seed(der));
        }
        if der.len() == expanded_len {
            return Ok(Self::Expanded(der));
        }
        let choice = AnyRef::from_der(der)?;
        match choice.tag() {
            SEED => Ok(Self::Seed(choice.value())),
            Tag::OctetString => Ok(match choice.value().split_at_checked(expanded_len) {
                Some((key, public)) if public.len() == public_len => Self::Pair(key, public),
                _ => Self::Expanded(choice.value()),
            }),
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
            Self::Expanded(key) | Self::Pair(key, _) => octets(key)?.to_der().map(Secret::new),
            Self::Both(seed, key) => [octets(seed)?, octets(key)?].to_der().map(Secret::new),
        }
    }
}
