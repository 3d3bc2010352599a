//! Why a server could not start, or a probe failed.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::Endpoint;

/// An error whose message names the cause. It may quote a peer: escape it before showing it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    File(#[from] kemlane_pki::Error),
    #[error(transparent)]
    Backend(#[from] kemlane_mlkem::BackendError),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("{}: {}", .0.display(), .1)]
    Flight(PathBuf, kemlane_pki::Overflow),

    #[error("{0}")]
    Invalid(&'static str),
    #[error("{0} is not post-quantum; drop it from --groups, or drop --require-pq")]
    ClassicalGroup(&'static str),
    #[error("rustls cannot use the group {0}")]
    UnsupportedGroup(&'static str),

    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, io::Error),
    #[error("cannot connect to {0}: {1}")]
    Connect(Endpoint, String),
    #[error("the handshake with {0} failed: {1}")]
    Handshake(Endpoint, String),
    #[error("the request to {0} failed: {1}")]
    Request(Endpoint, String),
}
