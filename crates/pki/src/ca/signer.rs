//! A private key that signs certificates, requests and revocation lists.

use std::path::{Path, PathBuf};

use der::asn1::{AnyRef, BitString, OctetStringRef};
use der::oid::db::rfc5912::{ID_EC_PUBLIC_KEY, RSA_ENCRYPTION};
use der::{Decode, Encode, Tag, Tagged};
use kemlane_suite::{Kem, Signature, SigningKey};
use kemlane_xmss::KeyFile;
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};
use zeroize::Zeroizing;

use super::PublicKey;
use super::error::{Error, Fault, read};
use crate::algorithm_id::xmss_row;
use crate::document::{Document, PKCS1_KEY, PRIVATE_KEYS, SEC1_KEY};
use crate::error::Problem;
use crate::signed::Signed;

/// A private key that signs.
#[derive(Debug)]
pub struct Signer {
    key: Key,
    row: &'static Signature,
    public: PublicKey,
}

#[derive(Debug)]
enum Key {
    Stateless(SigningKey),
    /// Each signature rewrites the file, and may fail there.
    Xmss(KeyFile, PathBuf),
}

impl Signer {
    /// Reads a key in PKCS#8, PKCS#1 or SEC1, or opens an XMSS key file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        if KeyFile::is_key_file(path) {
            return Self::xmss(path).map_err(|fault| fault.at(path));
        }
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
        Ok(Self {
            public: PublicKey::new(SubjectPublicKeyInfo::from_der(key.spki())?)?,
            row: key.algorithm(),
            key: Key::Stateless(key),
        })
    }

    fn xmss(path: &Path) -> Result<Self, Fault> {
        let file = KeyFile::open(path)?;
        let row = Signature::by_name(xmss_row(file.parameter_set().family()))
            .expect("the table has both families");
        let public = PublicKey::new(SubjectPublicKeyInfo {
            algorithm: identifier(&row.public_key_alg_id())?,
            subject_public_key: BitString::from_bytes(file.public_key())?,
        })?;
        let key = Key::Xmss(file, path.into());
        Ok(Self { key, row, public })
    }

    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(super) fn signature_algorithm(&self) -> der::Result<AlgorithmIdentifier> {
        identifier(&self.row.signature_alg_id())
    }

    /// `body` in its signed envelope, as DER.
    pub(super) fn sign(&self, body: &impl Encode) -> Result<Vec<u8>, Error> {
        let body = body.to_der()?;
        let signature = match &self.key {
            Key::Stateless(key) => key.sign(&body).map_err(Fault::from)?,
            Key::Xmss(file, path) => file
                .sign(&body)
                .map_err(|cause| Fault::from(cause).at(path))?,
        };
        Ok(Signed::join(
            &body,
            &self.signature_algorithm()?,
            &signature,
        )?)
    }
}

fn identifier(contents: &[u8]) -> der::Result<AlgorithmIdentifier> {
    AnyRef::new(Tag::Sequence, contents)?.decode_as()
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
