//! Verifying the server, and noting how it proved itself.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, UNIX_EPOCH};

use kemlane_pki::Roots;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

use crate::error::Cause;

/// rustls's own verifier, for one connection.
#[derive(Debug)]
pub(super) struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    roots: Roots,
    scheme: OnceLock<SignatureScheme>,
}

impl Verifier {
    pub(super) fn new(roots: Roots, provider: Arc<CryptoProvider>) -> Result<Self, Cause> {
        Ok(Self {
            chains: WebPkiServerVerifier::builder_with_provider(roots.store(), provider).build()?,
            roots,
            scheme: OnceLock::new(),
        })
    }

    /// The IANA name of the scheme that the server signed the handshake with.
    pub(super) fn scheme_name(&self) -> String {
        let name = self.scheme.get().and_then(SignatureScheme::as_str);
        name.unwrap_or("unknown")
            .to_ascii_lowercase()
            .replace("nistp256", "secp256r1")
            .replace("nistp384", "secp384r1")
            .replace("nistp521", "secp521r1")
            .replace("rsa_pss", "rsa_pss_rsae")
            .replace("ml_dsa_", "mldsa")
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trusted) = self.roots.find(leaf) else {
            return self
                .chains
                .verify_server_cert(leaf, intermediates, name, ocsp, now);
        };
        // The user named this very certificate, so it needs no issuer. `openssl req -x509` marks
        // such certificates as CAs, which path validation would refuse in a leaf.
        let now = UNIX_EPOCH + Duration::from_secs(now.as_secs());
        if now < *trusted.validity().start() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now > *trusted.validity().end() {
            return Err(CertificateError::Expired.into());
        }
        verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        self.chains.verify_tls12_signature(message, leaf, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        self.chains.verify_tls13_signature(message, leaf, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
