//! How a token makes each kind of signature (PKCS#11 3.2, section 6).
//!
//! The host hashes for RSA and ECDSA, since many tokens have only the bare mechanisms.

use aws_lc_rs::digest::{self, Algorithm};
use cryptoki::mechanism::dsa::{HedgeType, SignAdditionalContext};
use cryptoki::mechanism::eddsa::{EddsaParams, EddsaSignatureScheme};
use cryptoki::mechanism::rsa::{PkcsMgfType, PkcsPssParams};
use cryptoki::mechanism::{Mechanism, MechanismType};
use cryptoki::object::{KeyType, ObjectHandle};
use cryptoki::session::Session;
use der::Encode;
use der::asn1::{AnyRef, ObjectIdentifier, UintRef};

use super::Fault;

#[derive(Clone, Copy)]
pub(super) enum Signing {
    Pkcs1(&'static Hash),
    Pss(&'static Hash),
    Ecdsa(&'static Hash),
    Ed25519,
    MlDsa,
}

pub(super) struct Hash {
    algorithm: &'static Algorithm,
    oid: &'static str,
    mechanism: MechanismType,
    mask: PkcsMgfType,
}

static SHA256: Hash = Hash {
    algorithm: &digest::SHA256,
    oid: "2.16.840.1.101.3.4.2.1",
    mechanism: MechanismType::SHA256,
    mask: PkcsMgfType::MGF1_SHA256,
};
static SHA384: Hash = Hash {
    algorithm: &digest::SHA384,
    oid: "2.16.840.1.101.3.4.2.2",
    mechanism: MechanismType::SHA384,
    mask: PkcsMgfType::MGF1_SHA384,
};
static SHA512: Hash = Hash {
    algorithm: &digest::SHA512,
    oid: "2.16.840.1.101.3.4.2.3",
    mechanism: MechanismType::SHA512,
    mask: PkcsMgfType::MGF1_SHA512,
};

impl Signing {
    /// By a TLS scheme's code point.
    pub(super) fn of(code_point: Option<u16>) -> Result<Self, Fault> {
        Ok(match code_point.ok_or(Fault::CannotSign)? {
            0x0401 => Self::Pkcs1(&SHA256),
            0x0501 => Self::Pkcs1(&SHA384),
            0x0601 => Self::Pkcs1(&SHA512),
            0x0804 | 0x0809 => Self::Pss(&SHA256),
            0x0805 | 0x080A => Self::Pss(&SHA384),
            0x0806 | 0x080B => Self::Pss(&SHA512),
            0x0403 => Self::Ecdsa(&SHA256),
            0x0503 => Self::Ecdsa(&SHA384),
            0x0603 => Self::Ecdsa(&SHA512),
            0x0807 => Self::Ed25519,
            0x0904..=0x0906 => Self::MlDsa,
            _ => return Err(Fault::CannotSign),
        })
    }

    pub(super) fn key_type(self) -> KeyType {
        match self {
            Self::Pkcs1(_) | Self::Pss(_) => KeyType::RSA,
            Self::Ecdsa(_) => KeyType::EC,
            Self::Ed25519 => KeyType::EC_EDWARDS,
            Self::MlDsa => KeyType::ML_DSA,
        }
    }

    /// The signature as TLS and X.509 have it.
    pub(super) fn sign(
        self,
        session: &Session,
        key: ObjectHandle,
        message: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        let sign = |mechanism, input: &[u8]| Ok(session.sign(&mechanism, key, input)?);
        match self {
            Self::Pkcs1(hash) => sign(Mechanism::RsaPkcs, &hash.digest_info(message)?),
            Self::Pss(hash) => {
                let parameters = PkcsPssParams {
                    hash_alg: hash.mechanism,
                    mgf: hash.mask,
                    s_len: hash.algorithm.output_len().try_into()?,
                };
                sign(Mechanism::RsaPkcsPss(parameters), hash.of(message).as_ref())
            }
            Self::Ecdsa(hash) => {
                let both = sign(Mechanism::Ecdsa, hash.of(message).as_ref())?;
                let (r, s) = both.split_at(both.len() / 2);
                Ok([UintRef::new(r)?, UintRef::new(s)?].to_der()?)
            }
            Self::Ed25519 => {
                let parameters = EddsaParams::new(EddsaSignatureScheme::Pure);
                sign(Mechanism::Eddsa(parameters), message)
            }
            Self::MlDsa => {
                let context = SignAdditionalContext::new(HedgeType::Preferred, None);
                sign(Mechanism::MlDsa(context), message)
            }
        }
    }
}

impl Hash {
    fn of(&self, message: &[u8]) -> digest::Digest {
        digest::digest(self.algorithm, message)
    }

    /// RFC 8017, section 9.2.
    fn digest_info(&self, message: &[u8]) -> der::Result<Vec<u8>> {
        let (oid, digest) = (ObjectIdentifier::new(self.oid)?, self.of(message));
        let algorithm = [oid.to_der()?, AnyRef::NULL.to_der()?].concat();
        let fields = [
            AnyRef::new(der::Tag::Sequence, &algorithm)?,
            AnyRef::new(der::Tag::OctetString, digest.as_ref())?,
        ];
        fields.to_der()
    }
}
