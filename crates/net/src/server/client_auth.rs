//! Deciding which client certificates are admitted.

use std::sync::Arc;

use kemlane_pki::{Name, Roots};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, OtherError, SignatureScheme,
};

use super::ClientAuth;
use super::notes::NOTES;
use crate::error::Cause;
use crate::trust::{Trust, to_alert};

pub(super) fn verifier(auth: Option<&ClientAuth>) -> Result<Arc<dyn ClientCertVerifier>, Cause> {
    let Some(auth) = auth else {
        return Ok(WebPkiClientVerifier::no_client_auth());
    };
    let roots = Roots::read(&auth.ca_file)?;
    Ok(Arc::new(Verifier {
        issuers: roots.issuers(),
        trust: Trust::new(roots, &auth.crl_files)?,
        allowed: auth.allowed_names.clone(),
    }))
}

/// The bytes of the CertificateRequest that rustls makes for `verifier` (RFC 8446, section 4.3.2).
pub(super) fn request_len(verifier: &dyn ClientCertVerifier) -> usize {
    if !verifier.offer_client_auth() {
        return 0;
    }
    let extension = |list_len| if list_len > 0 { 4 + 2 + list_len } else { 0 };
    let issuers = verifier.root_hint_subjects().iter();
    let issuers = issuers.map(|name| 2 + name.as_ref().len()).sum();
    4 + 1 + 2 + extension(2 * verifier.supported_verify_schemes().len()) + extension(issuers)
}

/// Admits a trusted certificate that bears an allowed name, or any if no names are listed.
#[derive(Debug)]
struct Verifier {
    trust: Trust,
    issuers: Vec<DistinguishedName>,
    allowed: Vec<Name>,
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
        let verdict = self.trust.verify(leaf, intermediates, None, now);
        let chain = verdict.map_err(|refusal| {
            let error = to_alert(&refusal);
            NOTES.try_with(|notes| notes.refusal.set(refusal)).ok();
            error
        })?;
        let leaf = chain.leaf().certificate();
        let is_allowed = |name| self.allowed.contains(name);
        if !self.allowed.is_empty() && !leaf.names().iter().any(is_allowed) {
            let refusal = OtherError(Arc::new(NotAllowed(leaf.name_list())));
            return Err(CertificateError::Other(refusal).into());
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
        note_scheme(signature);
        verify_tls12_signature(message, leaf, signature, &self.trust.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        note_scheme(signature);
        verify_tls13_signature(message, leaf, signature, &self.trust.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.trust.algorithms.supported_schemes()
    }
}

fn note_scheme(signature: &DigitallySignedStruct) {
    let noted = NOTES.try_with(|notes| notes.client_scheme.set(signature.scheme));
    noted.ok();
}
