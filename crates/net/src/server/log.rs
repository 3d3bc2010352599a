//! The one log line that each connection gets, and its part in the metrics.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use kemlane_pki::Certificate;

use super::Shared;
use crate::Negotiated;
use crate::acceptor::Progress;
use crate::failure::Failure;
use crate::meter::Meter;

/// What is known about a connection. Dropping it writes the line, so no path can skip or repeat it.
pub(super) struct LogLine {
    pub(super) peer: SocketAddr,
    /// The balancer, if its header named the peer.
    pub(super) via: Option<SocketAddr>,
    shared: Arc<Shared>,
    meter: Meter,
    pub(super) started: Instant,
    result: Result<(), Failure>,
    pub(super) progress: Progress,
    /// Whether the TLS peer is a server, as in a tunnel.
    pub(super) is_outbound: bool,
    pub(super) negotiated: Option<Negotiated>,
}

impl LogLine {
    pub(super) fn new(peer: SocketAddr, meter: Meter, shared: Arc<Shared>) -> Self {
        shared.metrics.open.inc();
        Self {
            peer,
            via: None,
            shared,
            meter,
            started: Instant::now(),
            result: Err(Failure::Cut),
            progress: Progress::default(),
            is_outbound: false,
            negotiated: None,
        }
    }

    pub(super) fn complete_handshake(&mut self, tls: &Negotiated, start: Instant) {
        self.shared.metrics.count_handshake(tls, start.elapsed());
        self.negotiated = Some(tls.clone());
    }

    pub(super) fn finish(mut self, result: Result<(), Failure>) {
        self.result = result;
    }
}

impl Drop for LogLine {
    fn drop(&mut self) {
        let tls = self.negotiated.as_ref();
        let names = tls.and_then(|tls| tls.peer_certificate.as_ref().map(Certificate::name_list));
        let failure = self.result.as_ref().err();
        let outcome = failure.map_or("ok", Failure::outcome);
        self.shared.metrics.count_end(outcome);
        let traffic = self.meter.traffic();
        // `display` is for our own words. Strings, which may be the peer's, are quoted and escaped.
        tracing::info!(
            peer = %self.peer,
            via = self.via.map(display),
            sni = self.progress.server_name,
            engine = self.progress.engine.map(display),
            protocol = tls.map(|tls| display(tls.protocol)),
            fallback = tls.and_then(|tls| tls.fell_back.then_some(true)),
            group = tls.and_then(|tls| tls.group).map(|group| display(group.name())),
            post_quantum = tls.map(Negotiated::is_post_quantum),
            retry = tls.map(|tls| tls.retried),
            resumed = tls.map(|tls| tls.resumed),
            cipher = tls.map(|tls| display(&tls.cipher_suite)),
            authentication = tls.and_then(|tls| tls.authentication.as_ref()).map(display),
            alpn = tls.and_then(|tls| tls.alpn.as_deref()),
            server = names.as_ref().filter(|_| self.is_outbound),
            client = names.as_ref().filter(|_| !self.is_outbound),
            client_authentication = (tls.and_then(|tls| tls.client_authentication.as_ref()))
                .map(display),
            received = traffic.received,
            sent = traffic.sent,
            ms = self.started.elapsed().as_millis(),
            %outcome,
            reason = failure.map(Failure::to_string),
            "connection"
        );
    }
}
