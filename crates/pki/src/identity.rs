//! A certificate chain with its private key.

use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use kemlane_suite::Signature;
use rustls::InconsistentKeys::KeyMismatch;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::CertifiedKey;

use crate::certificate::Certificate;
use crate::document::{PKCS1_KEY, PRIVATE_KEYS, SEC1_KEY};
use crate::error::{Error, Problem};
use crate::{Chain, KemPrivateKey, KemPublicKey, ca, input};

/// Where a certificate chain and its private key are. One file may hold both.
#[derive(Clone, Debug)]
pub struct IdentityFiles {
    chain: PathBuf,
    key: PathBuf,
}

/// A chain and a key that belong together, and can sign a handshake.
#[derive(Debug)]
#[non_exhaustive]
pub struct Identity {
    /// The key's certificate, and then each issuer after what it issued.
    pub chain: Chain,
    /// The same with the key, for rustls.
    pub key: CertifiedKey,
}

impl IdentityFiles {
    /// Names the files, without reading them.
    pub fn new(chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self {
            chain: chain.into(),
            key: key.into(),
        }
    }

    /// The file that holds the chain.
    pub fn chain_file(&self) -> &Path {
        &self.chain
    }

    /// [Reads](Self::read) both files, for a caller that needs only rustls's form.
    pub fn load(&self, provider: &CryptoProvider) -> Result<CertifiedKey, Error> {
        Ok(self.read(provider)?.key)
    }

    /// Reads both files, checks that they belong together, and puts the chain in order.
    pub fn read(&self, provider: &CryptoProvider) -> Result<Identity, Error> {
        let chain = Chain::read(&self.chain)?;
        let leaf = chain.leaf().certificate();
        if leaf.kem().is_some() || leaf.signer().is_some_and(|row| row.code_point().is_none()) {
            return Err(Problem::NoHandshakeKey(leaf.key_algorithm()).at(&self.chain));
        }
        let key = input::read(&self.key, |file| {
            let der = private_key(file)?;
            let row = Signature::of_private_key(der.secret_der());
            let is_ours =
                row.is_some_and(|row| row.is_post_quantum() && row.code_point().is_some());
            let key = provider.key_provider.load_private_key(der);
            key.map_err(|error| match error {
                rustls::Error::General(cause) if is_ours => Problem::UnusableKey(cause),
                _ => Problem::CannotSign,
            })
        })?;

        let chain = self.lead(chain, |certificate| {
            match CertifiedKey::new(vec![certificate.der().clone()], key.clone()).keys_match() {
                Ok(()) => Ok(true),
                Err(rustls::Error::InconsistentKeys(KeyMismatch)) => Ok(false),
                Err(cause) => Err(Problem::UnusableCertificate(cause).at(&self.chain)),
            }
        })?;
        let ders = chain.links().map(|link| link.certificate().der().clone());
        let key = CertifiedKey::new(ders.collect(), key);
        Ok(Identity { chain, key })
    }

    /// The chain, if the key belongs to it. The key may be of any algorithm, a KEM included.
    pub fn matching_chain(&self) -> Result<Chain, ca::Error> {
        let chain = Chain::read(&self.chain)?;
        let chain = match KemPrivateKey::read(&self.key) {
            Ok(key) => self.lead(chain, |certificate| {
                let stated = KemPublicKey::from_spki(&certificate.spki());
                Ok(stated.is_ok_and(|stated| stated == *key.public_key()))
            }),
            Err(error) if chain.leaf().certificate().kem().is_some() => {
                Err(ca::Signer::read(&self.key).map_or(error, |_| self.mismatch()))
            }
            Err(_) => {
                let key = ca::Signer::read(&self.key)?.public_key().fingerprint();
                self.lead(chain, |certificate| {
                    Ok(hex::encode(digest(&SHA256, &certificate.spki())) == key)
                })
            }
        };
        Ok(chain?)
    }

    /// Makes the key's certificate the leaf.
    fn lead(
        &self,
        chain: Chain,
        has_key: impl Fn(&Certificate) -> Result<bool, Error>,
    ) -> Result<Chain, Error> {
        // A CA's key, given by mistake, must not turn the CA's certificate into the leaf.
        let only_cas = chain.links().all(|link| link.certificate().is_ca());
        let mut found = None;
        for link in chain.links() {
            if (only_cas || !link.certificate().is_ca()) && has_key(link.certificate())? {
                found = link.position();
                break;
            }
        }
        Ok(chain.led_by(found.ok_or_else(|| self.mismatch())?))
    }

    fn mismatch(&self) -> Error {
        Problem::KeyMismatch(self.chain.clone()).at(&self.key)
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
