//! Verifying the server, and noting how it proved itself or why it was refused.

use std::sync::OnceLock;

use kemlane_pki::Refusal;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

use crate::trust::{Trust, scheme_name, to_alert};

/// The verifier of one connection.
#[derive(Debug)]
pub(super) struct Verifier {
    trust: Trust,
    scheme: OnceLock<SignatureScheme>,
    refusal: OnceLock<Refusal>,
}

impl Verifier {
    pub(super) fn new(trust: Trust) -> Self {
        Self {
            trust,
            scheme: OnceLock::new(),
            refusal: OnceLock::new(),
        }
    }

    /// The name of the scheme that the server signed the handshake with.
    pub(super) fn scheme_name(&self) -> String {
        let scheme = self.scheme.get().copied();
        scheme.map_or_else(|| "unknown".into(), scheme_name)
    }

    pub(super) fn refusal(&self) -> Option<&Refusal> {
        self.refusal.get()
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
        match self.trust.verify(leaf, intermediates, Some(name), now) {
            Ok(_) => Ok(ServerCertVerified::assertion()),
            Err(refusal) => Err(to_alert(self.refusal.get_or_init(|| refusal))),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        verify_tls12_signature(message, leaf, signature, &self.trust.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.scheme.get_or_init(|| signature.scheme);
        verify_tls13_signature(message, leaf, signature, &self.trust.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.trust.algorithms.supported_schemes()
    }
}
