//! Why TLS could not be set up, or a handshake or a probe failed.

use std::io;
use std::path::PathBuf;

use crate::Endpoint;

/// An error whose message names the cause. It may quote a peer: escape it before showing it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

impl Error {
    /// Whether the options contradict each other, whatever their files hold.
    pub fn is_usage(&self) -> bool {
        matches!(self.0, Cause::Usage(_))
    }

    /// Whether a reload may work later, with the same files.
    #[doc(hidden)]
    pub fn may_pass(&self) -> bool {
        self.0.may_pass()
    }
}

impl Cause {
    pub(crate) fn all(mut causes: Vec<Self>) -> Result<(), Self> {
        match causes.len() {
            0 | 1 => causes.pop().map_or(Ok(()), Err),
            _ => Err(Self::Several(causes)),
        }
    }

    fn may_pass(&self) -> bool {
        match self {
            Self::File(error) => error.may_pass(),
            Self::Device(_) | Self::KeyLog(..) => true,
            Self::Several(causes) => causes.iter().any(Self::may_pass),
            _ => false,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    File(#[from] kemlane_pki::Error),
    #[error(transparent)]
    Backend(#[from] kemlane_mlkem::BackendError),
    #[error(transparent)]
    Device(#[from] kemlane_hsm::DeviceError),
    #[error(transparent)]
    Token(#[from] kemlane_hsm::TokenError),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot set up TLS: {0}")]
    Native(#[from] kemlane_tls::Error),
    #[error("{}: {}", .0.display(), .1)]
    Unfit(PathBuf, String),
    #[error("{0}")]
    NoCertificate(String),
    #[error("cannot write the key log {}: {}; change or unset SSLKEYLOGFILE", .0.display(), .1)]
    KeyLog(PathBuf, io::Error),

    #[error("{}", Vec::from_iter(.0.iter().map(Self::to_string)).join(". "))]
    Several(Vec<Self>),
    #[error("the peer's chain is refused: {0}")]
    Revoked(kemlane_pki::Refusal),

    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Invalid(&'static str),
    #[error("{0} is not post-quantum; drop it from --groups, or drop --require-pq")]
    ClassicalGroup(&'static str),
    #[error("rustls cannot use the group {0}")]
    UnsupportedGroup(&'static str),

    #[error("cannot connect to {0}: {1}")]
    Connect(Endpoint, String),
    #[error("the handshake with {0} failed: {1}")]
    Handshake(Endpoint, String),
    #[error("the handshake failed: {0}")]
    Stream(String),
    #[error("the request to {0} failed: {1}")]
    Request(Endpoint, String),
}
