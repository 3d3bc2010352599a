//! A signer whose key changes with each signature.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use der::Encode;
use der::asn1::BitString;
use kemlane_suite::Signature;
use kemlane_xmss::{KeyFile, KeyFileError, ParameterSet, UnsavedKey};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::SubjectPublicKeyInfo;
use zeroize::Zeroizing;

use super::{Error, Fault, PublicKey, Signer, identifier};
use crate::document::{ANYTHING, Document};
use crate::signed::Signed;

const NO_PANIC: &str = "no signer panics with the key in hand";

#[derive(Debug)]
pub(super) enum Key {
    /// Each signature rewrites the file, and may fail there.
    Saved(KeyFile, PathBuf),
    Unsaved(Mutex<UnsavedKey>),
}

impl Signer {
    pub(super) fn open_xmss(path: &Path) -> Result<Self, Fault> {
        let file = KeyFile::open(path)?;
        let (set, public) = (file.parameter_set(), file.public_key().to_vec());
        Self::xmss(set, &public, Key::Saved(file, path.into()))
    }

    pub(in crate::ca) fn unsaved(set: ParameterSet, key: UnsavedKey) -> Result<Self, Fault> {
        let public = key.public_key().to_vec();
        Self::xmss(set, &public, Key::Unsaved(key.into()))
    }

    fn xmss(set: ParameterSet, public: &[u8], key: Key) -> Result<Self, Fault> {
        let mut rows = Signature::all().iter();
        let row = rows.find(|row| row.xmss_family() == Some(set.family()));
        let row = row.expect("the table has both families");
        let public = PublicKey::new(SubjectPublicKeyInfo {
            algorithm: identifier(&row.public_key_alg_id())?,
            subject_public_key: BitString::from_bytes(public)?,
        })?;
        let key = Arc::new(super::Key::Xmss(key));
        Ok(Self { key, row, public })
    }

    pub(in crate::ca) fn unsaved_state(&self) -> Option<Zeroizing<Vec<u8>>> {
        match &*self.key {
            super::Key::Xmss(Key::Unsaved(key)) => Some(key.lock().expect(NO_PANIC).encode()),
            _ => None,
        }
    }
}

impl Key {
    pub(super) fn witness(&self, file: &[u8]) {
        let Self::Saved(key, _) = self else {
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

    pub(super) fn sign(&self, body: &[u8]) -> Result<Vec<u8>, Error> {
        match self {
            Self::Saved(file, path) => file.sign(body).map_err(|it| xmss_fault(it).at(path)),
            Self::Unsaved(key) => {
                let signed = key.lock().expect(NO_PANIC).sign(body);
                Ok(signed.map_err(Fault::from)?)
            }
        }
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
