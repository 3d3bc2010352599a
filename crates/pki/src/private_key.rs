//! A private key's file, and the public key that goes with it.

use std::path::Path;

use kemlane_suite::{Signature, SigningKey};

use crate::document::PRIVATE_KEYS;
use crate::error::{Error, Problem};
use crate::{Certificate, KemPrivateKey, KemPublicKey, input};

pub(crate) enum PrivateHalf {
    Kem(KemPrivateKey),
    Signer(SigningKey),
}

impl PrivateHalf {
    /// A stateless key, for a handshake, a CA or a check alike.
    pub(crate) fn parse(file: &[u8]) -> Result<Self, Problem> {
        if KemPrivateKey::is_in(file) {
            return KemPrivateKey::parse(file).map(Self::Kem);
        }
        let der = PRIVATE_KEYS.one(file)?.der;
        let key = SigningKey::from_pkcs8(&der);
        key.map(Self::Signer)
            .map_err(|cause| match Signature::name_in_private_key(&der) {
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
        Ok(input::read(path, PrivateHalf::parse)?.public())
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
