//! Why a connection failed, and what the peer is told.

use kemlane_crypto::{self as crypto, Alert, Protocol, Rejection, Side};

/// Why a connection failed. It may quote a certificate: escape it before showing it.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The configuration contradicts itself, or cannot serve.
    #[error("{0}")]
    #[non_exhaustive]
    Config(&'static str),
    /// The connection is not in a state for this call. It is unharmed.
    #[error("{0}")]
    NotNow(&'static str),
    /// The future of an earlier call was dropped before it had finished.
    #[error("an earlier call on this connection was abandoned")]
    Abandoned,
    /// The source of randomness failed.
    #[error("no random bytes are to be had")]
    Randomness,
    /// The vault failed, or refused what the peer sent.
    #[error(transparent)]
    Vault(#[from] crypto::Error),

    /// The peer's bytes are not TLS records.
    #[error("the peer sent something that is not TLS")]
    NotTls,
    /// This message does not follow its syntax.
    #[error("the peer's {0} is malformed")]
    #[non_exhaustive]
    Malformed(&'static str),
    /// The protocol has no place for this here.
    #[error("the peer sent an unexpected {0}")]
    #[non_exhaustive]
    Unexpected(&'static str),
    /// The peer broke another rule of the protocol, and is sent this alert.
    #[error("{1}")]
    #[non_exhaustive]
    Violation(Alert, &'static str),
    /// A message is over [`Settings::max_message_len`](crate::Settings::max_message_len).
    #[error("the peer's {message} has {len} bytes, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// Its name.
        message: &'static str,
        /// The length that it announces.
        len: usize,
        /// Ours.
        limit: usize,
    },

    /// The peer has no TLS 1.3.
    #[error("the peer speaks only TLS 1.2 or older")]
    OldVersion,
    /// The peer has none of our protocols. This is its first choice, if we know of that one.
    #[error("no protocol in common: the peer speaks {}", .0.map_or("another", Protocol::name))]
    #[non_exhaustive]
    NoCommonProtocol(Option<Protocol>),
    /// The two ends have nothing else in common that they need, and the peer is sent this alert.
    #[error("{1}")]
    #[non_exhaustive]
    Incompatible(Alert, &'static str),
    /// The peer gave up.
    #[error("the peer sent the alert {0}")]
    AlertReceived(Alert),

    /// The verifier refused the peer's chain.
    #[error("the peer's chain is refused: {}", .0.reason)]
    Rejected(Rejection),
    /// The server's certificate is not the pinned one.
    #[error("the server's certificate is not the pinned one")]
    PinMismatch,
    /// The client sent no certificate that the protocol can use, and one is required.
    #[error("the client sent no certificate, and one is required")]
    NoClientCertificate,
    /// This side did not prove that it has its certificate's key, and the peer is sent this alert.
    #[error(
        "the {1} lacks the private key of its certificate, or the handshake was changed on its way"
    )]
    #[non_exhaustive]
    KeyNotProven(Alert, Side),
}

impl Error {
    /// The message, with the peer called by its side.
    #[doc(hidden)]
    pub fn naming(&self, peer: Side) -> alloc::string::String {
        alloc::format!("{self}").replace("the peer", &alloc::format!("the {peer}"))
    }

    /// What the peer is told of it, if anything.
    pub fn alert(&self) -> Option<Alert> {
        Some(match self {
            Self::AlertReceived(_) | Self::NotNow(_) | Self::Abandoned => return None,
            Self::Config(_) | Self::Randomness => Alert::INTERNAL_ERROR,
            Self::Vault(error) => error.alert(),
            Self::NotTls | Self::Unexpected(_) => Alert::UNEXPECTED_MESSAGE,
            Self::Malformed(_) => Alert::DECODE_ERROR,
            Self::TooLarge { .. } => Alert::ILLEGAL_PARAMETER,
            Self::OldVersion | Self::NoCommonProtocol(_) => Alert::PROTOCOL_VERSION,
            Self::Rejected(rejection) => rejection.alert,
            Self::PinMismatch => Alert::BAD_CERTIFICATE,
            Self::NoClientCertificate => Alert::CERTIFICATE_REQUIRED,
            Self::Violation(alert, _) | Self::Incompatible(alert, _) => *alert,
            Self::KeyNotProven(alert, _) => *alert,
        })
    }
}

pub(crate) fn illegal(what: &'static str) -> Error {
    Error::Violation(Alert::ILLEGAL_PARAMETER, what)
}

pub(crate) fn missing(what: &'static str) -> Error {
    Error::Violation(Alert::MISSING_EXTENSION, what)
}

/// Fails with `illegal_parameter` unless the rule `holds`.
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), Error> {
    holds.then_some(()).ok_or(illegal(otherwise))
}
