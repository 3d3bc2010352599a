//! A private key's file, and the public key that goes with it.

use std::path::Path;

use kemlane_suite::{Signature, SigningKey};

use crate::document::{Document, ENCRYPTED_KEY, PKCS8_KEY, PRIVATE_KEYS};
use crate::encrypted::{decrypt_key, pkcs12};
use crate::error::{Error, Problem};
use crate::{Certificate, Contents, KemPrivateKey, KemPublicKey, operator};

/// The file's only private key, in the clear.
pub(crate) fn document(contents: &Contents) -> Result<Document, Error> {
    contents.parse(|file| decrypted(PRIVATE_KEYS.one(file)?, contents))
}

/// `document`, which is from `contents`, in the clear.
pub(crate) fn decrypted(document: Document, contents: &Contents) -> Result<Document, Problem> {
    match document.label {
        ENCRYPTED_KEY => Ok(Document {
            label: PKCS8_KEY,
            der: contents.unlock(|passphrase| decrypt_key(&document.der, passphrase))?,
        }),
        _ => Ok(document),
    }
}

/// Whether `path` is an ordinary file that is PKCS#12, or has a private key. Nothing is decrypted.
pub fn holds_private_key(path: &Path) -> bool {
    let look = |file: &[u8]| match PRIVATE_KEYS.all(file) {
        Ok(_) | Err(Problem::TraditionalEncryption | Problem::JavaKeystore) => Ok(true),
        Err(_) => Ok(pkcs12::is_one(file)),
    };
    let found = || Contents::read(path)?.parse_packed(look);
    path.is_file() && found().unwrap_or(false)
}

pub(crate) enum PrivateHalf {
    Kem(KemPrivateKey),
    Signer(SigningKey),
}

impl PrivateHalf {
    /// A stateless key, for a handshake, a CA or a check alike.
    pub(crate) fn of(contents: &Contents) -> Result<Self, Error> {
        Self::parse(&document(contents)?).map_err(|problem| problem.at(contents.path()))
    }

    /// The same from a file, or from the token that `name` stands for.
    pub(crate) fn read(name: &Path) -> Result<Self, Error> {
        match operator::get().token_key(name) {
            Some(Ok(key)) => Ok(Self::Signer(key)),
            Some(Err(cause)) => Err(Problem::UnusableKey(cause).at("the key".as_ref())),
            None => Self::of(&Contents::read(name)?),
        }
    }

    pub(crate) fn parse(document: &Document) -> Result<Self, Problem> {
        if KemPrivateKey::is_in(document) {
            return KemPrivateKey::parse(document).map(Self::Kem);
        }
        let der = &document.der;
        let key = SigningKey::from_pkcs8(der);
        key.map(Self::Signer)
            .map_err(|cause| match Signature::name_in_private_key(der) {
                Some(_) => Problem::UnusableKey(cause.to_string()),
                None => Problem::CannotSign(cause),
            })
    }

    pub(crate) fn public(&self) -> PublicHalf {
        match self {
            Self::Kem(key) => PublicHalf::Kem(key.public_key().clone()),
            Self::Signer(key) => PublicHalf::Spki(key.spki().into()),
        }
    }
}

pub(crate) enum PublicHalf {
    Kem(KemPublicKey),
    #[cfg(feature = "xmss")]
    Xmss(Vec<u8>),
    Spki(Vec<u8>),
}

impl PublicHalf {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        #[cfg(not(feature = "xmss"))]
        crate::xmss_file::refuse(path)?;
        #[cfg(feature = "xmss")]
        if let Some(file) = crate::xmss_file::open(path)? {
            return Ok(Self::Xmss(file.public_key().into()));
        }
        Ok(PrivateHalf::read(path)?.public())
    }

    pub(crate) fn is_in(&self, certificate: &Certificate) -> bool {
        match self {
            Self::Kem(key) => {
                KemPublicKey::from_spki(&certificate.spki()).is_ok_and(|it| it == *key)
            }
            #[cfg(feature = "xmss")]
            Self::Xmss(key) => certificate.public_key() == key,
            Self::Spki(spki) => certificate.has_key(spki),
        }
    }
}
