//! Plain words for the TLS failures that people meet. The rest keep their engine's wording.

use std::io;

use kemlane_crypto::{Alert, Rejection, Side};
use kemlane_pki::{Flight, Refusal};
use kemlane_tls::Error as Native;
use rustls::{CertificateError, Error, InvalidMessage, PeerIncompatible, PeerMisbehaved};

use crate::authorize::Denied;
use crate::error::{ErrorKind, Remedy};
use crate::turns::Busy;

/// The native engine's limit on every message but a Certificate, which no option raises.
const MAX_OTHER_MESSAGE_LEN: usize = 129 << 10;

#[doc(hidden)]
pub fn rustls_error(error: &io::Error) -> Option<&Error> {
    error.get_ref()?.downcast_ref()
}

#[doc(hidden)]
pub fn native_error(error: &io::Error) -> Option<&Native> {
    error.get_ref()?.downcast_ref()
}

/// Whether an engine failed, and not the transport.
pub fn is_tls(error: &io::Error) -> bool {
    rustls_error(error).is_some() || native_error(error).is_some()
}

/// A copy of the error, if it is an engine's.
pub fn copy_tls(error: &io::Error) -> Option<io::Error> {
    let rustls = rustls_error(error).map(|it| io::Error::new(error.kind(), it.clone()));
    rustls.or_else(|| native_error(error).map(|it| io::Error::new(error.kind(), it.clone())))
}

#[doc(hidden)]
pub fn received_alert(error: &io::Error) -> Option<Alert> {
    match (rustls_error(error), native_error(error)) {
        (Some(&Error::AlertReceived(alert)), _) => Some(Alert(alert.into())),
        (_, Some(&Native::AlertReceived(alert))) => Some(alert),
        _ => None,
    }
}

/// Describes a failure on a TLS stream to `peer`. The source is a copy, which keeps an engine's error.
pub fn explain(error: &io::Error, peer: Side) -> crate::Error {
    let (text, remedy) = match (native_error(error), rustls_error(error), error.kind()) {
        (Some(Native::Rejected(rejection)), ..) => return explain_rejection(rejection, peer),
        (Some(error), ..) => explain_native(error, peer),
        (
            _,
            Some(Error::InvalidMessage(
                InvalidMessage::HandshakePayloadTooLarge
                | InvalidMessage::CertificatePayloadTooLarge,
            )),
            _,
        ) => flight_too_large(peer),
        (_, Some(error), _) => (explain_tls(error, peer), None),
        // rustls's buffer is full. It has no error of its own for that, and no socket gives this kind.
        (.., io::ErrorKind::InvalidData) => flight_too_large(peer),
        (.., io::ErrorKind::UnexpectedEof) => {
            (format!("the {peer} hung up without closing TLS"), None)
        }
        _ => (format!("the connection to the {peer} broke: {error}"), None),
    };
    let of_system = error.raw_os_error().map(io::Error::from_raw_os_error);
    let copy = copy_tls(error)
        .or(of_system)
        .unwrap_or_else(|| io::Error::new(error.kind(), error.to_string()));
    crate::Error::new(kind(error), text)
        .helped_by(remedy)
        .caused_by(copy)
}

fn kind(error: &io::Error) -> ErrorKind {
    use ErrorKind::{Incompatible, Protocol, Untrusted};
    use kemlane_crypto::Error::Other;
    match (
        received_alert(error),
        native_error(error),
        rustls_error(error),
    ) {
        (Some(alert), ..) => explain_alert(alert).0,
        (_, Some(error), _) => match error {
            Native::PinMismatch | Native::NoClientCertificate | Native::KeyNotProven { .. } => {
                Untrusted
            }
            Native::OldVersion | Native::NoCommonProtocol { .. } | Native::Incompatible { .. } => {
                Incompatible
            }
            Native::Vault(Other(cause)) if cause.is::<Busy>() => ErrorKind::Busy,
            Native::Vault(Other(_)) => ErrorKind::Device,
            Native::Config { .. } => ErrorKind::Setup,
            _ => Protocol,
        },
        (.., Some(Error::InvalidCertificate(_) | Error::NoCertificatesPresented)) => Untrusted,
        (.., Some(Error::PeerIncompatible(_) | Error::NoApplicationProtocol)) => Incompatible,
        _ if is_tls(error) || error.kind() == io::ErrorKind::InvalidData => Protocol,
        _ => ErrorKind::Transport,
    }
}

pub(crate) fn explain_rejection(Rejection { reason, .. }: &Rejection, peer: Side) -> crate::Error {
    let untrusted = |what| {
        crate::Error::new(
            ErrorKind::Untrusted,
            format!("the {peer}'s {what} is refused: {reason}"),
        )
    };
    match (reason.downcast_ref::<Refusal>(), reason.downcast_ref()) {
        (Some(refusal), _) => untrusted("chain").caused_by(refusal.clone()),
        (_, Some(Denied::Name(_))) => untrusted("certificate").helped_by(Remedy::AllowClient),
        _ => untrusted("certificate").caused_by(reason.clone()),
    }
}

fn explain_native(error: &Native, peer: Side) -> (String, Option<Remedy>) {
    let remedy = match error {
        Native::AlertReceived(alert) => {
            return (
                format!("the {peer} {} (alert {alert})", explain_alert(*alert).1),
                None,
            );
        }
        Native::TooLarge { message, limit, .. } => {
            let can_rise = *message == "Certificate" || *limit < MAX_OTHER_MESSAGE_LEN;
            can_rise.then_some(Remedy::RaiseHandshakeSize)
        }
        Native::OldVersion if peer == Side::Client => Some(Remedy::UseRustls),
        _ => None,
    };
    (error.naming(peer), remedy)
}

/// The rest of it is never decrypted, so its size is unknown.
fn flight_too_large(peer: Side) -> (String, Option<Remedy>) {
    let text = format!(
        "the {peer}'s chain and handshake signature make a flight over rustls's limit of {} bytes \
         (64 KiB)",
        Flight::RUSTLS_LIMIT
    );
    (text, Some(Remedy::UseNativeEngine))
}

fn explain_tls(error: &Error, peer: Side) -> String {
    let what = match error {
        Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        ) => "sent something that is not TLS",
        Error::InvalidMessage(InvalidMessage::MessageTooLarge) | Error::PeerSentOversizedRecord => {
            "sent a record that is longer than TLS allows"
        }
        Error::PeerMisbehaved(PeerMisbehaved::TooManyEmptyFragments) => {
            "sent a run of over 32 records without data"
        }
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
            return explain_native(&Native::AlertReceived(Alert((*alert).into())), peer).0;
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

fn explain_alert(alert: Alert) -> (ErrorKind, &'static str) {
    use ErrorKind::{Incompatible, Protocol, Rejected};
    match alert {
        Alert::HANDSHAKE_FAILURE | Alert::INSUFFICIENT_SECURITY => (
            Incompatible,
            "accepts none of the groups, cipher suites or signatures offered",
        ),
        Alert::PROTOCOL_VERSION => (
            Incompatible,
            "speaks none of the protocols or TLS versions offered",
        ),
        Alert::CERTIFICATE_REQUIRED => (Rejected, "requires a client certificate"),
        Alert::UNKNOWN_CA => (Rejected, "does not trust the issuer of our certificate"),
        Alert::CERTIFICATE_REVOKED => (Rejected, "refused our certificate as revoked"),
        Alert::CERTIFICATE_EXPIRED => (
            Rejected,
            "refused our certificate as expired or not valid yet",
        ),
        Alert::BAD_CERTIFICATE
        | Alert::CERTIFICATE_UNKNOWN
        | Alert::UNSUPPORTED_CERTIFICATE
        | Alert::ACCESS_DENIED => (Rejected, "refused our certificate"),
        Alert::UNKNOWN_PSK_IDENTITY => (Incompatible, "does not have the pinned certificate"),
        Alert::NO_APPLICATION_PROTOCOL => (
            Incompatible,
            "speaks none of the application protocols offered",
        ),
        Alert::UNRECOGNIZED_NAME => (Incompatible, "does not serve that name"),
        Alert::INTERNAL_ERROR => (ErrorKind::Busy, "gave up"),
        _ => (Protocol, "gave up"),
    }
}
