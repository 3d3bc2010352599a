//! The one log line that each connection gets.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use kemlane_pki::Certificate;

use crate::Negotiated;
use crate::meter::Meter;

/// Why a connection did not end well.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the limit of {0} connections is reached (--max-connections)")]
    Overloaded(usize),
    #[error("the client left without sending anything")]
    Silent,
    #[error("the client sent plain HTTP; it must use https://")]
    PlainHttp,
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Handshake(String),
    #[error("the client did not finish its handshake within {0:?} (--handshake-timeout)")]
    HandshakeTimeout(Duration),
    #[error("{0}")]
    Client(String),
    #[error("{0}")]
    Upstream(String),
    #[error("nothing moved for {0:?} (--idle-timeout)")]
    Idle(Duration),
    #[error("the server stopped before the connection had finished")]
    Cut,
}

impl Failure {
    /// The word that scripts match on.
    fn outcome(&self) -> &'static str {
        match self {
            Self::Overloaded(_) => "overloaded",
            Self::Silent => "no-hello",
            Self::Refused(_) => "refused",
            Self::PlainHttp | Self::Handshake(_) => "handshake-failed",
            Self::HandshakeTimeout(_) => "handshake-timeout",
            Self::Client(_) => "client-error",
            Self::Upstream(_) => "upstream-error",
            Self::Idle(_) => "idle-timeout",
            Self::Cut => "cut",
        }
    }
}

/// What is known about a connection. Dropping it writes the line, so no path can skip or repeat it.
pub(super) struct LogLine {
    peer: SocketAddr,
    meter: Meter,
    started: Instant,
    result: Result<(), Failure>,
    pub(super) server_name: Option<String>,
    pub(super) negotiated: Option<Negotiated>,
}

impl LogLine {
    pub(super) fn new(peer: SocketAddr, meter: Meter) -> Self {
        Self {
            peer,
            meter,
            started: Instant::now(),
            result: Err(Failure::Cut),
            server_name: None,
            negotiated: None,
        }
    }

    pub(super) fn finish(mut self, result: Result<(), Failure>) {
        self.result = result;
    }
}

impl Drop for LogLine {
    fn drop(&mut self) {
        let tls = self.negotiated.as_ref();
        let client = tls.and_then(|tls| tls.peer_certificate.as_ref());
        let failure = self.result.as_ref().err();
        let traffic = self.meter.traffic();
        // `display` is for our own words. Strings, which may be the peer's, are quoted and escaped.
        tracing::info!(
            peer = %self.peer,
            sni = self.server_name,
            protocol = tls.map(|tls| display(tls.protocol)),
            group = tls.and_then(|tls| tls.group).map(|group| display(group.name())),
            post_quantum = tls.map(Negotiated::is_post_quantum),
            retry = tls.map(|tls| tls.retried),
            resumed = tls.map(|tls| tls.resumed),
            cipher = tls.map(|tls| display(&tls.cipher_suite)),
            authentication = tls.and_then(|tls| tls.authentication.as_ref()).map(display),
            alpn = tls.and_then(|tls| tls.alpn.as_deref()),
            client = client.map(Certificate::name_list),
            client_authentication = (tls.and_then(|tls| tls.client_authentication.as_ref()))
                .map(display),
            received = traffic.received,
            sent = traffic.sent,
            ms = self.started.elapsed().as_millis(),
            outcome = %failure.map_or("ok", Failure::outcome),
            reason = failure.map(Failure::to_string),
            "connection"
        );
    }
}
