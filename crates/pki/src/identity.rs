//! A certificate chain with its private key.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kemlane_crypto::PrivateKey;
use rustls::InconsistentKeys::KeyMismatch;
use rustls::crypto::CryptoProvider;
use rustls::sign::CertifiedKey;

use crate::error::{Error, Problem};
use crate::private_key::{PrivateHalf, PublicHalf, Signer};
use crate::{Certificate, Chain, Contents, input};

/// Where a certificate chain and its private key are. One file may hold both.
#[derive(Clone, Debug)]
pub struct IdentityFiles {
    chain: PathBuf,
    key: PathBuf,
}

/// A chain and a key that belong together.
#[non_exhaustive]
pub struct Identity {
    /// The key's certificate, and then each issuer after what it issued.
    pub chain: Chain,
    /// The key, for Kemlane's own engine.
    pub key: Arc<dyn PrivateKey>,
    /// Both, for rustls, unless the key is a KEM's.
    pub for_rustls: Option<CertifiedKey>,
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

    /// The file that holds the key, or the key's name in a device.
    pub fn key_file(&self) -> &Path {
        &self.key
    }

    /// Reads both files for rustls, and checks that they belong together.
    #[doc(hidden)]
    pub fn load(&self, provider: &CryptoProvider) -> Result<CertifiedKey, Error> {
        let chain = self.parse_chain(&Contents::read(&self.chain)?)?;
        if let Some(kem) = chain.leaf().certificate().kem() {
            return Err(Problem::KemCannotSign(kem).at(&self.chain));
        }
        let key = input::read(&self.key, |file| Signer::parse(file, provider))?;
        Ok(certified(&self.lead_by_signer(chain, &key)?, &key))
    }

    /// Reads both files for Kemlane's own engine, checks that they belong together, and puts the
    /// chain in order. The key is a signature's or a KEM's.
    pub fn read_for_engine(
        &self,
    ) -> Result<(Chain, kemlane_crypto::Identity<Arc<dyn PrivateKey>>), Error> {
        let Identity { chain, key, .. } = self.read_with(Contents::read)?;
        let identity = chain.identity(key);
        let identity = identity.map_err(|refusal| Problem::Refused(refusal).at(&self.chain))?;
        Ok((chain, identity))
    }

    /// The same for either engine, with the files as `read` gives them.
    #[doc(hidden)]
    pub fn read_with(
        &self,
        mut read: impl FnMut(&Path) -> Result<Contents, Error>,
    ) -> Result<Identity, Error> {
        let contents = read(&self.chain)?;
        let chain = self.parse_chain(&contents)?;
        let contents = match self.key == self.chain {
            true => contents,
            false => read(&self.key)?,
        };
        Ok(match contents.parse(PrivateHalf::parse)? {
            PrivateHalf::Kem(key) => {
                let public = PublicHalf::Kem(key.public_key().clone());
                Identity {
                    chain: self.lead(chain, |certificate| Ok(public.is_in(certificate)))?,
                    key: Arc::new(key.key),
                    for_rustls: None,
                }
            }
            PrivateHalf::Signer(key) => {
                let chain = self.lead_by_signer(chain, &key)?;
                Identity {
                    for_rustls: Some(certified(&chain, &key)),
                    key: Arc::new(key),
                    chain,
                }
            }
        })
    }

    /// The chain, if the key belongs to it. The key may be of any algorithm, a KEM included.
    #[doc(hidden)]
    pub fn matching_chain(&self) -> Result<Chain, Error> {
        let chain = Chain::read(&self.chain)?;
        let public = PublicHalf::read(&self.key)?;
        self.lead(chain, |certificate| Ok(public.is_in(certificate)))
    }

    fn parse_chain(&self, contents: &Contents) -> Result<Chain, Error> {
        let chain = Chain::parse(contents)?;
        let leaf = chain.leaf().certificate();
        if leaf.signer().is_some_and(|row| row.code_point().is_none()) {
            return Err(Problem::NoHandshakeKey(leaf.key_algorithm()).at(&self.chain));
        }
        Ok(chain)
    }

    fn lead_by_signer(&self, chain: Chain, Signer(key): &Signer) -> Result<Chain, Error> {
        self.lead(chain, |certificate| {
            match CertifiedKey::new(vec![certificate.der().clone()], key.clone()).keys_match() {
                Ok(()) => Ok(true),
                Err(rustls::Error::InconsistentKeys(KeyMismatch)) => Ok(false),
                Err(cause) => Err(Problem::UnusableCertificate(cause).at(&self.chain)),
            }
        })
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

fn certified(chain: &Chain, Signer(key): &Signer) -> CertifiedKey {
    let ders = chain.links().map(|link| link.certificate().der().clone());
    CertifiedKey::new(ders.collect(), key.clone())
}
