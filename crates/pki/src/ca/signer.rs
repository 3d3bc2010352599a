//! A private key that signs certificates, requests and revocation lists.

use std::path::Path;

use der::asn1::{Any, AnyRef, BitString, OctetStringRef};
use der::oid::db::rfc5912::{ID_EC_PUBLIC_KEY, RSA_ENCRYPTION};
use der::{Decode, Encode, Tag, Tagged};
use kemlane_suite::{Kem, SigningKey};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};
use zeroize::Zeroizing;

use super::PublicKey;
use super::error::{Error, Fault, read};
use super::signed::Signed;
use crate::document::{Document, PKCS1_KEY, PRIVATE_KEYS, SEC1_KEY};
use crate::error::Problem;

/// A private key that signs.
#[derive(Debug)]
pub struct Signer {
    key: SigningKey,
    public: PublicKey,
}

impl Signer {
    /// Reads a key in PKCS#8, PKCS#1 or SEC1.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path, |file| {
            let pkcs8 = to_pkcs8(PRIVATE_KEYS.one(file)?).map_err(Problem::from)?;
            let info = PrivateKeyInfoRef::from_der(&pkcs8).map_err(Problem::from)?;
            if let Some(kem) = Kem::by_oid(&info.algorithm.oid.to_string()) {
                return Err(Fault::KemCannotSign(kem.name()));
            }
            Self::stateless(SigningKey::from_pkcs8(&pkcs8)?)
        })
    }

    pub(super) fn stateless(key: SigningKey) -> Result<Self, Fault> {
        let public = PublicKey::new(SubjectPublicKeyInfo::from_der(key.spki())?)?;
        Ok(Self { key, public })
    }

    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(super) fn signature_algorithm(&self) -> der::Result<AlgorithmIdentifier> {
        let id = self.key.algorithm().signature_alg_id();
        AnyRef::new(Tag::Sequence, &id)?.decode_as()
    }

    /// `body` in its signed envelope, as DER.
    pub(super) fn sign(&self, body: &impl Encode) -> Result<Vec<u8>, Fault> {
        let body = body.to_der()?;
        let signed = Signed {
            signature: BitString::from_bytes(&self.key.sign(&body)?)?,
            algorithm: self.signature_algorithm()?,
            body: Any::from_der(&body)?,
        };
        Ok(signed.to_der()?)
    }
}

fn to_pkcs8(Document { label, der }: Document) -> der::Result<Zeroizing<Vec<u8>>> {
    let (oid, parameters) = match label {
        PKCS1_KEY => (RSA_ENCRYPTION, Some(AnyRef::NULL)),
        // The curve is the first tagged field (RFC 5915, section 3).
        SEC1_KEY => {
            let mut fields = Vec::<AnyRef<'_>>::from_der(&der)?.into_iter();
            let curve = fields.find(|field| field.tag().is_context_specific());
            let curve = curve.map(|field| AnyRef::from_der(field.value()));
            (ID_EC_PUBLIC_KEY, curve.transpose()?)
        }
        _ => return Ok(der),
    };
    let algorithm = AlgorithmIdentifierRef { oid, parameters };
    let info = PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(&der)?);
    info.to_der().map(Zeroizing::new)
}
