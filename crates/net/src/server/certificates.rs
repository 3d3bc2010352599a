//! Choosing the server's certificate for a client.

use std::sync::Arc;
use std::time::SystemTime;

use kemlane_pki::Certificate;
use rustls::client::verify_server_name;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use rustls::server::{ClientHello, ParsedCertificate, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::Identities;
use crate::error::Cause;

/// The server's certificates, most preferred first.
#[derive(Debug)]
pub(super) struct Certificates(Vec<Arc<CertifiedKey>>);

impl Certificates {
    pub(super) fn load(identities: &Identities, provider: &CryptoProvider) -> Result<Self, Cause> {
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
            let identity = files.load(provider)?;
            let leaf = Certificate::from_der(identity.end_entity_cert()?);
            if let Some(leaf) = leaf.filter(|leaf| !leaf.validity().contains(&now)) {
                tracing::warn!(
                    subject = leaf.subject(),
                    expiry = %leaf.expiry(),
                    "clients will refuse a certificate that has expired or is not valid yet"
                );
            }
            loaded.push(Arc::new(identity));
        }
        Ok(Self(loaded))
    }
}

impl ResolvesServerCert for Certificates {
    /// The first whose signatures the client can verify, preferring those for its SNI name.
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        if let [only] = &self.0[..] {
            return Some(only.clone());
        }
        let name = hello.server_name().and_then(|name| name.try_into().ok());
        let best = self.0.iter().min_by_key(|identity| {
            let verifiable = identity
                .key
                .choose_scheme(hello.signature_schemes())
                .is_some();
            let named = name.as_ref().is_some_and(|name| is_for(identity, name));
            (!verifiable, !named)
        });
        best.cloned()
    }
}

fn is_for(identity: &CertifiedKey, name: &ServerName<'_>) -> bool {
    let leaf = identity
        .end_entity_cert()
        .and_then(ParsedCertificate::try_from);
    leaf.is_ok_and(|leaf| verify_server_name(&leaf, name).is_ok())
}
