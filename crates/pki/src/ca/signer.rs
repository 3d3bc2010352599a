//! A private key that signs certificates, requests and revocation lists.

#[cfg(feature = "xmss")]
mod xmss;

use std::path::Path;
use std::sync::Arc;

use der::asn1::AnyRef;
use der::{Decode, Encode, Tag};
use kemlane_suite::{Signature, SigningKey};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

use super::PublicKey;
use super::error::{Error, Fault};
use crate::Contents;
use crate::private_key::PrivateHalf;
use crate::signed::Signed;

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
    #[cfg(feature = "xmss")]
    Xmss(xmss::Key),
}

impl Signer {
    /// Reads a key's file, or opens an XMSS key file or a key in a token.
    pub fn read(path: &Path) -> Result<Self, Error> {
        #[cfg(not(feature = "xmss"))]
        crate::xmss_file::refuse(path)?;
        #[cfg(feature = "xmss")]
        if crate::xmss_file::is_one(path) {
            return Self::open_xmss(path).map_err(|fault| fault.at(path));
        }
        let signer = match PrivateHalf::read(path)? {
            PrivateHalf::Kem(key) => Err(Fault::KemCannotSign(key.public_key().kem().name())),
            PrivateHalf::Signer(key) => Self::stateless(key),
        };
        signer.map_err(|fault| fault.at(path))
    }

    pub(super) fn stateless(key: SigningKey) -> Result<Self, Fault> {
        Ok(Self {
            public: PublicKey::new(SubjectPublicKeyInfo::from_der(key.spki())?)?,
            row: key.algorithm(),
            key: Key::Stateless(key).into(),
        })
    }

    /// Keeps an XMSS key from repeating an index of whatever it has signed in the file at `path`.
    /// A file that is missing, or is not a regular one, shows nothing.
    pub fn witness_file(&self, path: &Path) {
        if self.public.algorithm().is_stateful() && path.is_file() {
            let witness = |file: &[u8]| {
                self.witness(file);
                Ok(())
            };
            _ = Contents::read(path).and_then(|contents| contents.parse_packed(witness));
        }
    }

    /// The same for a file's contents.
    pub(super) fn witness(&self, _file: &[u8]) {
        #[cfg(feature = "xmss")]
        if let Key::Xmss(key) = &*self.key {
            key.witness(_file);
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
            #[cfg(feature = "xmss")]
            super::KeyAlgorithm::Xmss(set) => set.signature_len(),
            _ => self.row.max_signature_len(),
        };
        is_readable(&Signed::join(&body, &algorithm, &vec![0; longest])?)?;
        let signature = match &*self.key {
            Key::Stateless(key) => key.sign(&body).map_err(Fault::from)?,
            #[cfg(feature = "xmss")]
            Key::Xmss(key) => key.sign(&body)?,
        };
        Ok(Signed::join(&body, &algorithm, &signature)?)
    }
}

fn identifier(contents: &[u8]) -> der::Result<AlgorithmIdentifier> {
    AnyRef::new(Tag::Sequence, contents)?.decode_as()
}
