//! Verifying the server, and noting how it proved itself.

use std::sync::OnceLock;

use kemlane_pki::Roots;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

/// rustls's own checks against our [`Roots`], for one connection.
#[derive(Debug)]
pub(super) struct Verifier {
    roots: Roots,
    algorithms: WebPkiSupportedAlgorithms,
    scheme: OnceLock<SignatureScheme>,
}

impl Verifier {
    pub(super) fn new(roots: Roots, provider: &CryptoProvider) -> Self {
        Self {
            roots,
            algorithms: provider.signature_verification_algorithms,
            scheme: OnceLock::new(),
        }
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
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        self.roots
            .verify(leaf, intermediates, now, |anchors, intermediates| {
                let all = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &anchors,
                    intermediates,
                    now,
                    all,
                )
            })?;
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
