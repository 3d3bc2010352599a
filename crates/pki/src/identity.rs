//! A certificate chain with its private key.

use std::path::PathBuf;

use rustls::InconsistentKeys::KeyMismatch;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;

use crate::certificate::Certificate;
use crate::document::{PKCS1_KEY, PRIVATE_KEYS, SEC1_KEY};
use crate::error::{Error, Problem};
use crate::input;

/// Where a certificate chain and its private key are. One file may hold both.
#[derive(Clone, Debug)]
pub struct IdentityFiles {
    chain: PathBuf,
    key: PathBuf,
}

impl IdentityFiles {
    /// Names the files, without reading them.
    pub fn new(chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self {
            chain: chain.into(),
            key: key.into(),
        }
    }

    /// Reads both files, checks that they belong together, and puts the key's certificate first.
    pub fn load(&self, provider: &CryptoProvider) -> Result<CertifiedKey, Error> {
        let chain = input::read(&self.chain, Certificate::parse_all)?;
        let key = input::read(&self.key, |file| {
            let key = provider.key_provider.load_private_key(private_key(file)?);
            key.map_err(|_| Problem::CannotSign)
        })?;

        // A CA's key, given by mistake, must not turn the CA's certificate into the leaf.
        let only_cas = chain.iter().all(Certificate::is_ca);
        for (index, leaf) in chain.iter().enumerate() {
            if leaf.is_ca() && !only_cas {
                continue;
            }
            let mut ordered: Vec<_> = chain.iter().map(|cert| cert.der().clone()).collect();
            ordered[..=index].rotate_right(1);
            let identity = CertifiedKey::new(ordered, key.clone());
            match identity.keys_match() {
                Ok(()) => return Ok(identity),
                Err(rustls::Error::InconsistentKeys(KeyMismatch)) => {}
                Err(cause) => return Err(Problem::UnusableCertificate(cause).at(&self.chain)),
            }
        }
        Err(Problem::KeyMismatch(self.chain.clone()).at(&self.key))
    }
}

fn private_key(file: &[u8]) -> Result<PrivateKeyDer<'static>, Problem> {
    let document = PRIVATE_KEYS.one(file)?;
    let der = document.der.to_vec();
    Ok(match document.label {
        PKCS1_KEY => PrivateKeyDer::Pkcs1(der.into()),
        SEC1_KEY => PrivateKeyDer::Sec1(der.into()),
        _ => PrivateKeyDer::Pkcs8(der.into()),
    })
}
