//! Deciding which client certificates are admitted.

use std::sync::Arc;

use kemlane_pki::{Certificate, Roots};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, OtherError, SignatureScheme,
};

use super::ClientAuth;
use crate::error::Cause;

pub(super) fn verifier(
    auth: Option<&ClientAuth>,
    provider: Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, Cause> {
    let Some(auth) = auth else {
        return Ok(WebPkiClientVerifier::no_client_auth());
    };
    let roots = Roots::read(&auth.ca_file)?.store();
    let chains = WebPkiClientVerifier::builder_with_provider(roots, provider).build()?;
    if auth.allowed_names.is_empty() {
        return Ok(chains);
    }
    let allowed = auth.allowed_names.clone();
    Ok(Arc::new(NamedClients { chains, allowed }))
}

/// Admits a valid chain only if its leaf bears an allowed name.
#[derive(Debug)]
struct NamedClients {
    chains: Arc<dyn ClientCertVerifier>,
    allowed: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("--allow-client lists none of its names ({})", .0.join(", "))]
struct NotAllowed(Vec<String>);

impl ClientCertVerifier for NamedClients {
    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let verified = self.chains.verify_client_cert(leaf, intermediates, now)?;
        let leaf = Certificate::from_der(leaf).ok_or(CertificateError::BadEncoding)?;
        if self.allowed.iter().any(|name| leaf.is_named(name)) {
            return Ok(verified);
        }
        Err(CertificateError::Other(OtherError(Arc::new(NotAllowed(leaf.names())))).into())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        self.chains.root_hint_subjects()
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls12_signature(message, leaf, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls13_signature(message, leaf, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
