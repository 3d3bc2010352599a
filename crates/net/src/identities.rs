//! Our own certificates: which protocols they serve, and whether rustls can carry them.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_crypto::{Identity, PrivateKey, Protocol, Side};
use kemlane_hsm::CertificateKey;
use kemlane_pki::{Certificate, Chain, Flight, IdentityFiles};
use rustls::sign::CertifiedKey;

use crate::error::Cause;
use crate::files::Files;
use crate::material::Sources;
use crate::options::protocol_list;
use crate::{hsm, slow_signer, token};

/// A chain of ours, and its key.
pub(crate) struct Own {
    pub(crate) files: IdentityFiles,
    pub(crate) chain: Chain,
    pub(crate) key: Key,
}

pub(crate) enum Key {
    /// For the native engine, and unless it is a KEM's, for rustls.
    File(Arc<dyn PrivateKey>, Option<Arc<CertifiedKey>>),
    Token(Arc<dyn PrivateKey>),
    /// In the HSM, with its end if it has one.
    Device(u32, Option<SystemTime>),
}

impl Own {
    /// Requires that one of the protocols can use it.
    pub(crate) fn read(
        named: &IdentityFiles,
        sources: &Sources<'_>,
        files: &mut Files,
    ) -> Result<Self, Cause> {
        let device = sources.tls.hsm.as_ref();
        let mut read_chain = || Chain::parse(&files.read(named.chain_file())?);
        let (chain, key) = if let Some((device, name)) = device.zip(hsm::key_name(named)) {
            let chain = read_chain()?;
            let key = hsm::find_key(
                device,
                name,
                named,
                chain.leaf().certificate(),
                sources.side,
            )?;
            (chain, key)
        } else if let Some(uri) = token::uri(named)? {
            let chain = read_chain()?;
            let key = token::open(&uri, sources.token_pin, named, chain.leaf().certificate())?;
            (chain, key)
        } else {
            let identity = named.read_with(|path| files.read(path))?;
            let (leaf, mut key) = (identity.chain.leaf().certificate(), identity.key);
            if device.is_some() && leaf.kem().is_some() {
                return Err(hsm::imports_no_key(named));
            }
            if slow_signer::is_slow(leaf.signer()) {
                key = slow_signer::off_thread(key);
            }
            let certified = identity.for_rustls.map(kemlane_rustls::certified_key);
            (identity.chain, Key::File(key, certified.map(Arc::new)))
        };
        let files = named.clone();
        let own = Self { files, chain, key };
        let (protocols, identity) = (&sources.tls.protocols, own.identity(())?);
        match protocols
            .iter()
            .any(|&it| serves(&identity, it, sources.side))
        {
            true => Ok(own),
            false => Err(own.unfit(own.why_unfit(protocols, sources.side))),
        }
    }

    pub(crate) fn leaf(&self) -> &Certificate {
        self.chain.leaf().certificate()
    }

    pub(crate) fn identity<K>(&self, key: K) -> Result<Identity<K>, Cause> {
        let identity = self.chain.identity(key);
        identity.map_err(|why| self.unfit(why.to_string()))
    }

    /// For the native engine without an HSM.
    pub(crate) fn on_host(&self) -> Result<Identity<Arc<dyn PrivateKey>>, Cause> {
        match &self.key {
            Key::File(key, _) | Key::Token(key) => self.identity(key.clone()),
            Key::Device(..) => Err(self.unfit("its key is in an HSM; give --hsm".into())),
        }
    }

    pub(crate) fn with_hsm(&self) -> Result<Identity<CertificateKey>, Cause> {
        self.identity(match &self.key {
            Key::File(key, _) | Key::Token(key) => CertificateKey::Signer(key.clone()),
            Key::Device(id, _) => CertificateKey::Device(*id),
        })
    }

    pub(crate) fn for_rustls(&self) -> Option<&Arc<CertifiedKey>> {
        match &self.key {
            Key::File(_, key) => key.as_ref(),
            _ => None,
        }
    }

    /// Why rustls cannot receive `flight`, if it cannot.
    pub(crate) fn beyond_rustls(&self, flight: Flight) -> Option<String> {
        flight.fits_rustls().is_err().then(|| {
            format!(
                "the chain in {} and its handshake signature make a flight of {} bytes, over \
                 rustls's limit of {} (64 KiB)",
                self.files.chain_file().display(),
                flight.encrypted_len(),
                Flight::RUSTLS_LIMIT
            )
        })
    }

    fn unfit(&self, why: String) -> Cause {
        Cause::Unfit(self.files.chain_file().into(), why)
    }

    fn why_unfit(&self, protocols: &[Protocol], side: Side) -> String {
        let (key, listed) = (self.leaf().key_algorithm(), protocol_list(protocols));
        let (needed, remedy) = match self.leaf().kem() {
            Some(_) => ("a signature key, such as ML-DSA", "kemtls"),
            None => ("a KEM key, such as ML-KEM", "tls13"),
        };
        format!(
            "the certificate's key is {key}, but in {listed} a {side} needs {needed}; give such a \
             certificate, or add {remedy} to --protocol"
        )
    }
}

pub(crate) fn serves<K>(identity: &Identity<K>, protocol: Protocol, side: Side) -> bool {
    let mut schemes = identity.schemes().iter();
    schemes.any(|&scheme| protocol.authenticates(side, scheme))
}

/// The error for a server that has no certificate for `protocol`.
pub(crate) fn missing(protocol: Protocol) -> Cause {
    let (kind, profile) = match protocol {
        Protocol::Tls13 => ("a signature", "KDDD"),
        _ => ("a KEM", "KKDD"),
    };
    Cause::NoCertificate(format!(
        "{protocol} needs a certificate with {kind} key; make one with `kemlane cert chain \
         --profile {profile} --level 1 --host localhost --out pki`, and give --cert \
         pki/server.pem --key pki/server.key"
    ))
}
