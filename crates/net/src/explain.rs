//! Plain words for the TLS failures that people meet. The rest keep rustls's wording.

use std::io;

use kemlane_pki::{Flight, Refusal};
use rustls::{
    AlertDescription, CertificateError, Error, InvalidMessage, PeerIncompatible, PeerMisbehaved,
};

/// The TLS error inside an I/O error, if that is what it is.
pub(crate) fn tls_error(error: &io::Error) -> Option<&Error> {
    error.get_ref()?.downcast_ref()
}

/// Describes a failure on a TLS stream to `peer`, which is "client" or "server".
pub(crate) fn explain(error: &io::Error, peer: &str) -> String {
    match tls_error(error) {
        Some(Error::InvalidMessage(
            InvalidMessage::HandshakePayloadTooLarge | InvalidMessage::CertificatePayloadTooLarge,
        )) => flight_too_large(peer),
        Some(error) => explain_tls(error, peer),
        // rustls has no type for this error.
        None if error.to_string() == "message buffer full" => flight_too_large(peer),
        None if error.kind() == io::ErrorKind::UnexpectedEof => {
            format!("the {peer} hung up without closing TLS")
        }
        None => format!("the connection to the {peer} broke: {error}"),
    }
}

pub(crate) fn explain_refusal(refusal: &Refusal, peer: &str) -> String {
    format!("the {peer}'s chain is refused: {refusal}")
}

/// The rest of it is never decrypted, so its size is unknown.
fn flight_too_large(peer: &str) -> String {
    format!(
        "the {peer}'s chain and handshake signature make a flight over rustls's limit of {} bytes \
         (64 KiB); it needs algorithms with smaller signatures, or fewer certificates",
        Flight::RUSTLS_LIMIT
    )
}

pub(crate) fn explain_tls(error: &Error, peer: &str) -> String {
    let what = match error {
        Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        ) => "sent something that is not TLS",
        Error::PeerMisbehaved(PeerMisbehaved::SignedHandshakeWithUnadvertisedSigScheme) => {
            "signed with a scheme that we did not offer for this version of TLS"
        }
        Error::PeerMisbehaved(PeerMisbehaved::InvalidKeyShare) => {
            "sent an invalid key share (of the wrong length, or out of range)"
        }
        Error::PeerIncompatible(
            PeerIncompatible::Tls12NotOffered
            | PeerIncompatible::SignatureAlgorithmsExtensionRequired,
        ) => "is too old: TLS 1.2 with signature_algorithms is the least we accept",
        Error::NoCertificatesPresented => "sent no certificate, and one is required",
        Error::NoApplicationProtocol => "offered no application protocol that we serve (ALPN)",
        Error::InvalidCertificate(error) => {
            return format!("the {peer}'s certificate {}", explain_certificate(error));
        }
        Error::AlertReceived(alert) => {
            return format!("the {peer} {} (alert {alert:?})", explain_alert(*alert));
        }
        other => return other.to_string(),
    };
    format!("the {peer} {what}")
}

/// The failures that come after the chain has been accepted.
fn explain_certificate(error: &CertificateError) -> String {
    use CertificateError::*;
    match error {
        BadSignature | UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "does not match the key that signed the handshake".into()
        }
        Other(cause) => format!("is refused: {cause}"),
        other => format!("is refused: {other}"),
    }
}

fn explain_alert(alert: AlertDescription) -> &'static str {
    use AlertDescription::*;
    match alert {
        HandshakeFailure | InsufficientSecurity => {
            "accepts none of the groups, cipher suites or signatures offered"
        }
        ProtocolVersion => "speaks none of the TLS versions offered",
        CertificateRequired => "requires a client certificate",
        UnknownCA => "does not trust the issuer of our certificate",
        CertificateRevoked => "refused our certificate as revoked",
        CertificateExpired => "refused our certificate as expired or not valid yet",
        BadCertificate | CertificateUnknown | UnsupportedCertificate | AccessDenied => {
            "refused our certificate"
        }
        NoApplicationProtocol => "speaks none of the application protocols offered",
        UnrecognisedName => "does not serve that name",
        _ => "gave up",
    }
}
