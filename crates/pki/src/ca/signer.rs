//! A private key that signs certificates, requests and revocation lists.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use der::asn1::{AnyRef, BitString, OctetStringRef};
use der::oid::db::rfc5912::{ID_EC_PUBLIC_KEY, RSA_ENCRYPTION};
use der::{Decode, Encode, Tag, Tagged};
use kemlane_suite::{Kem, Signature, SigningKey};
use kemlane_xmss::{KeyFile, KeyFileError, ParameterSet, UnsavedKey};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};
use zeroize::Zeroizing;

use super::error::{Error, Fault, read};
use super::{KeyAlgorithm, PublicKey};
use crate::algorithm_id::xmss_row;
use crate::document::{ANYTHING, Document, PKCS1_KEY, PRIVATE_KEYS, SEC1_KEY};
use crate::error::Problem;
use crate::input;
use crate::signed::Signed;

const NO_PANIC: &str = "no signer panics with the key in hand";

/// A private key that signs. Its clones share one state.
#[derive(Clone, Debug)]
pub struct Signer {
    key: Arc<Key>,
    row: &'static Signature,
    public: PublicKey,
}

#[derive(Debug)]
enum Key {
    Stateless(SigningKey),
    /// Each signature rewrites the file, and may fail there.
    Xmss(KeyFile, PathBuf),
    UnsavedXmss(Mutex<UnsavedKey>),
}

impl Signer {
    /// Reads a key in PKCS#8, PKCS#1 or SEC1, or opens an XMSS key file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        if KeyFile::is_key_file(path) {
            return Self::open_xmss(path).map_err(|fault| fault.at(path));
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
            key: Key::Stateless(key).into(),
        })
    }

    fn open_xmss(path: &Path) -> Result<Self, Fault> {
        let file = KeyFile::open(path)?;
        let (set, public) = (file.parameter_set(), file.public_key().to_vec());
        Self::xmss(set, &public, Key::Xmss(file, path.into()))
    }

    pub(super) fn unsaved(set: ParameterSet, key: UnsavedKey) -> Result<Self, Fault> {
        let public = key.public_key().to_vec();
        Self::xmss(set, &public, Key::UnsavedXmss(key.into()))
    }

    fn xmss(set: ParameterSet, public: &[u8], key: Key) -> Result<Self, Fault> {
        let row = Signature::by_name(xmss_row(set.family())).expect("the table has both families");
        let public = PublicKey::new(SubjectPublicKeyInfo {
            algorithm: identifier(&row.public_key_alg_id())?,
            subject_public_key: BitString::from_bytes(public)?,
        })?;
        let key = key.into();
        Ok(Self { key, row, public })
    }

    pub(super) fn unsaved_state(&self) -> Option<Zeroizing<Vec<u8>>> {
        match &*self.key {
            Key::UnsavedXmss(key) => Some(key.lock().expect(NO_PANIC).encode()),
            _ => None,
        }
    }

    /// Keeps an XMSS key from repeating an index of whatever it has signed in the file at `path`.
    /// A file that is missing, or is not a regular one, shows nothing.
    pub fn witness_file(&self, path: &Path) {
        if matches!(*self.key, Key::Xmss(..)) && path.is_file() {
            _ = input::read(path, |file| {
                self.witness(file);
                Ok(())
            });
        }
    }

    /// The same for a file's contents.
    pub(super) fn witness(&self, file: &[u8]) {
        let Key::Xmss(key, _) = &*self.key else {
            return;
        };
        for Document { der, .. } in ANYTHING.all(file).unwrap_or_default() {
            if let Ok(signed) = Signed::split(&der)
                && let Ok(body) = signed.body.to_der()
            {
                key.witness(&body, signed.signature.raw_bytes());
            }
        }
    }

    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(super) fn signature_algorithm(&self) -> der::Result<AlgorithmIdentifier> {
        identifier(&self.row.signature_alg_id())
    }

    /// `body` in its signed envelope, as DER.
    ///
    /// `is_readable` first sees it with a blank signature of the greatest length, so that no XMSS
    /// index is spent on what would be of no use.
    pub(super) fn sign(
        &self,
        body: &impl Encode,
        is_readable: impl FnOnce(&[u8]) -> Result<(), Error>,
    ) -> Result<Vec<u8>, Error> {
        let (body, algorithm) = (body.to_der()?, self.signature_algorithm()?);
        let longest = match self.public.algorithm() {
            KeyAlgorithm::Xmss(set) => set.signature_len(),
            _ => self.row.max_signature_len(),
        };
        is_readable(&Signed::join(&body, &algorithm, &vec![0; longest])?)?;
        let signature = match &*self.key {
            Key::Stateless(key) => key.sign(&body).map_err(Fault::from)?,
            Key::Xmss(file, path) => file.sign(&body).map_err(|it| xmss_fault(it).at(path))?,
            Key::UnsavedXmss(key) => {
                let signed = key.lock().expect(NO_PANIC).sign(&body);
                signed.map_err(Fault::from)?
            }
        };
        Ok(Signed::join(&body, &algorithm, &signature)?)
    }
}

fn xmss_fault(cause: KeyFileError) -> Fault {
    match cause {
        KeyFileError::Spent {
            next_index, used, ..
        } => Fault::SpentIndex(cause, used + 1 - next_index),
        cause => cause.into(),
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
