//! Loading the server's certificates, and choosing one for a client.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_pki::{Flight, Identity};
use kemlane_suite::Signature;
use rustls::SignatureScheme;
use rustls::client::verify_server_name;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use rustls::server::{ClientHello, ParsedCertificate};
use rustls::sign::CertifiedKey;

use super::Identities;
use crate::error::Cause;

/// The server's certificates, most preferred first.
#[derive(Debug)]
pub(super) struct Certificates(Vec<Entry>);

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) key: Arc<CertifiedKey>,
    algorithm: Option<&'static Signature>,
}

impl Certificates {
    /// `extra` is what the server's flight holds besides what [`Flight::of_server`] counts.
    pub(super) fn load(
        identities: &Identities,
        provider: &CryptoProvider,
        extra: usize,
    ) -> Result<Self, Cause> {
        let now = SystemTime::now();
        let files = match identities {
            Identities::Localhost(kept) => &vec![kept.ensure(now)?],
            Identities::Files(files) => files,
        };
        if files.is_empty() {
            return Err(Cause::Invalid("a server needs a certificate"));
        }
        let mut loaded = Vec::new();
        for files in files {
            let Identity { chain, key, .. } = files.read(provider)?;
            (Flight::of_server(&chain, extra).fits_rustls())
                .map_err(|overflow| Cause::Flight(files.chain_file().into(), overflow))?;
            let leaf = chain.leaf().certificate();
            if !leaf.validity().contains(&now) {
                tracing::warn!(
                    subject = leaf.subject(),
                    expiry = %leaf.expiry(),
                    "clients will refuse a certificate that has expired or is not valid yet"
                );
            }
            loaded.push(Entry {
                key: Arc::new(key),
                algorithm: leaf.signer(),
            });
        }
        Ok(Self(loaded))
    }

    /// The first whose signatures the client can verify, preferring those for its SNI name, and the
    /// scheme that it will sign with. If there is no scheme, the handshake will fail.
    pub(super) fn choose(
        &self,
        hello: &ClientHello<'_>,
        has_tls13: bool,
    ) -> (&Entry, Option<SignatureScheme>) {
        let scheme = |entry: &Entry| {
            let signer = entry.key.key.choose_scheme(hello.signature_schemes())?;
            (has_tls13 || !entry.is_post_quantum()).then(|| signer.scheme())
        };
        if let [only] = &self.0[..] {
            return (only, scheme(only));
        }
        let name = hello.server_name().and_then(|name| name.try_into().ok());
        let best = self.0.iter().min_by_key(|entry| {
            let named = name.as_ref().is_some_and(|name| entry.is_for(name));
            (scheme(entry).is_none(), !named)
        });
        let best = best.expect("`load` refuses an empty list");
        (best, scheme(best))
    }
}

impl Entry {
    /// SLH-DSA takes from tens of milliseconds to a second. The others take a few at most.
    pub(super) fn signs_slowly(&self) -> bool {
        self.algorithm_name().starts_with("SLH-DSA")
    }

    /// Why a client that can use none of our certificates cannot use this one.
    pub(super) fn why_unusable(&self, has_tls13: bool) -> String {
        let name = self.algorithm_name();
        let cause = if self.is_post_quantum() && !has_tls13 {
            "signs only in TLS 1.3, which the client does not offer"
        } else {
            "makes signatures that the client does not accept"
        };
        format!("our {name} key {cause}; add a --cert that it can use")
    }

    fn algorithm_name(&self) -> &'static str {
        self.algorithm.map_or("certificate's", Signature::name)
    }

    fn is_post_quantum(&self) -> bool {
        self.algorithm.is_some_and(Signature::is_post_quantum)
    }

    fn is_for(&self, name: &ServerName<'_>) -> bool {
        let leaf = self.key.end_entity_cert();
        let leaf = leaf.and_then(ParsedCertificate::try_from);
        leaf.is_ok_and(|leaf| verify_server_name(&leaf, name).is_ok())
    }
}
