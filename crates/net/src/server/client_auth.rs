//! Deciding which client certificates are admitted.

use std::sync::Arc;

use kemlane_pki::{Certificate, Name, Roots};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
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
    let roots = Roots::read(&auth.ca_file)?;
    Ok(Arc::new(Verifier {
        issuers: roots.issuers(),
        roots,
        allowed: auth.allowed_names.clone(),
        provider,
    }))
}

/// Admits a trusted certificate that bears an allowed name, or any if no names are listed.
#[derive(Debug)]
struct Verifier {
    roots: Roots,
    issuers: Vec<DistinguishedName>,
    allowed: Vec<Name>,
    provider: Arc<CryptoProvider>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--allow-client lists none of its names ({0}); to admit it, list one with its prefix, \
     as in CN=NAME for a common name"
)]
struct NotAllowed(String);

impl ClientCertVerifier for Verifier {
    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.roots
            .verify(leaf, intermediates, now, |anchors, intermediates| {
                WebPkiClientVerifier::builder_with_provider(anchors, self.provider.clone())
                    .build()
                    .map_err(|error| Error::General(error.to_string()))?
                    .verify_client_cert(leaf, intermediates, now)
                    .map(drop)
            })?;
        if !self.allowed.is_empty() {
            let leaf = Certificate::from_der(leaf).ok_or(CertificateError::BadEncoding)?;
            if !leaf.names().iter().any(|name| self.allowed.contains(name)) {
                let refusal = OtherError(Arc::new(NotAllowed(leaf.name_list())));
                return Err(CertificateError::Other(refusal).into());
            }
        }
        Ok(ClientCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.issuers
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, leaf, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, leaf, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &self.provider.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}
