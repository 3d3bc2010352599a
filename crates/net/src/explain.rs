//! Plain words for the TLS failures that people meet. The rest keep rustls's wording.

use std::io;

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
        Some(error) => explain_tls(error, peer),
        None if error.kind() == io::ErrorKind::UnexpectedEof => {
            format!("the {peer} hung up without closing TLS")
        }
        None => format!("the connection to the {peer} broke: {error}"),
    }
}

pub(crate) fn explain_tls(error: &Error, peer: &str) -> String {
    let what = match error {
        Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        ) => "sent something that is not TLS",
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

fn explain_certificate(error: &CertificateError) -> String {
    use CertificateError::*;
    match error {
        UnknownIssuer => "is not from a trusted CA, or lacks its intermediate certificate".into(),
        BadSignature => "is not signed by the trusted CA of that name".into(),
        Expired | ExpiredContext { .. } => "has expired".into(),
        NotValidYet | NotValidYetContext { .. } => "is not valid yet; check the clocks".into(),
        NotValidForNameContext { presented, .. } if presented.is_empty() => {
            "has no subjectAltName, and a common name alone is not accepted".into()
        }
        NotValidForNameContext { expected, .. } => {
            format!("is not valid for the name {}", expected.to_str())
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
        BadCertificate
        | CertificateUnknown
        | CertificateExpired
        | CertificateRevoked
        | UnsupportedCertificate
        | AccessDenied => "refused our certificate",
        NoApplicationProtocol => "speaks none of the application protocols offered",
        UnrecognisedName => "does not serve that name",
        _ => "gave up",
    }
}
