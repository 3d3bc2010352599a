//! What both ends need to put a [`Policy`] behind rustls's verifiers.

use std::path::PathBuf;
use std::sync::{Arc, Once};
use std::time::{Duration, UNIX_EPOCH};

use kemlane_pki::{Chain, Demand, Ground, Peer, Policy, Refusal, Roots};
use kemlane_suite::Signature;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, OtherError, SignatureScheme};

/// A policy, and the handshake signatures that go with its roots.
#[derive(Debug)]
pub(crate) struct Trust {
    policy: Policy,
    pub(crate) algorithms: WebPkiSupportedAlgorithms,
    missing_crl: Once,
}

impl Trust {
    pub(crate) fn new(roots: Roots, crl_files: &[PathBuf]) -> Result<Self, kemlane_pki::Error> {
        let algorithms = if roots.allows_experimental() {
            kemlane_rustls::all_signature_algorithms()
        } else {
            kemlane_rustls::provider().signature_verification_algorithms
        };
        let policy = Policy::new(roots, crl_files)?;
        Ok(Self {
            policy,
            algorithms,
            missing_crl: Once::new(),
        })
    }

    /// Verifies a server's chain for `host`, or without one a client's.
    pub(crate) fn verify(
        &self,
        leaf: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        host: Option<&ServerName<'_>>,
        now: UnixTime,
    ) -> Result<Chain, Refusal> {
        let mut demand = Demand::at(UNIX_EPOCH + Duration::from_secs(now.as_secs()));
        demand.peer = Some(host.map_or(Peer::Client, |_| Peer::Server));
        demand.host = host.map(ServerName::to_owned);
        let chain = Chain::from_peer(leaf, others)?;
        if let [unchecked, ..] = self.policy.verify(&chain, &demand)?.without_crl() {
            let issuer = unchecked.certificate().issuer();
            self.missing_crl.call_once(|| {
                tracing::warn!(
                    issuer,
                    "no --crl is from this CA, so what it revoked is accepted"
                );
            });
        }
        Ok(chain)
    }
}

/// The error that makes rustls send the right alert. It has no room for the refusal's words.
pub(crate) fn to_alert(refusal: &Refusal) -> rustls::Error {
    rustls::Error::from(match refusal.ground() {
        Ground::UnknownIssuer | Ground::Issuer => CertificateError::UnknownIssuer,
        // Both give bad_certificate. `BadSignature` would blame the handshake (RFC 8446, 6.2).
        Ground::Signature => CertificateError::BadEncoding,
        Ground::Dates => CertificateError::Expired,
        Ground::Revoked => CertificateError::Revoked,
        Ground::Usage => CertificateError::InvalidPurpose,
        _ => CertificateError::Other(OtherError(Arc::new(refusal.clone()))),
    })
}

/// The IANA name of a signature scheme, or oqs-provider's if it has none.
pub(crate) fn scheme_name(scheme: SignatureScheme) -> String {
    let mut rows = Signature::all().iter().filter(|row| row.is_post_quantum());
    match rows.find(|row| row.code_point() == Some(scheme.into())) {
        Some(row) => (row.name().to_ascii_lowercase())
            .replace("slh-dsa-", "slhdsa_")
            .replace("sha2-", "sha2_")
            .replace("shake-", "shake_")
            .replace('-', ""),
        None => (scheme.as_str().unwrap_or("unknown").to_ascii_lowercase())
            .replace("nistp256", "secp256r1")
            .replace("nistp384", "secp384r1")
            .replace("nistp521", "secp521r1")
            .replace("rsa_pss", "rsa_pss_rsae"),
    }
}
