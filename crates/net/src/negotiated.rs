//! What a handshake settled on, in terms that do not depend on the TLS engine.

use kemlane_pki::Certificate;
use kemlane_suite::Group;
use rustls::{CommonState, HandshakeKind, ProtocolVersion};

/// The result of a completed handshake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Negotiated {
    /// `tls13` or `tls12`.
    pub protocol: &'static str,
    /// The key exchange group. Only a resumed TLS 1.2 session has none.
    pub group: Option<&'static Group>,
    /// The cipher suite's IANA name.
    pub cipher_suite: String,
    /// Whether the server asked for a second ClientHello.
    pub retried: bool,
    /// Whether an earlier session stood in for the certificates.
    pub resumed: bool,
    /// The application protocol that ALPN chose.
    pub alpn: Option<String>,
    /// The scheme with which the server signed, such as `mldsa65`. A resumed session has none.
    pub authentication: Option<String>,
    /// On a server, the scheme with which the client signed.
    pub client_authentication: Option<String>,
    /// The peer's own certificate, verified.
    pub peer_certificate: Option<Certificate>,
}

impl Negotiated {
    pub(crate) fn from_rustls(state: &CommonState) -> Self {
        let group = state.negotiated_key_exchange_group();
        let suite = state.negotiated_cipher_suite();
        let suite = suite.and_then(|suite| suite.suite().as_str());
        let leaf = state.peer_certificates().and_then(<[_]>::first);
        Self {
            protocol: match state.protocol_version() {
                Some(ProtocolVersion::TLSv1_3) => "tls13",
                _ => "tls12",
            },
            group: group.and_then(crate::groups::row),
            cipher_suite: suite.unwrap_or("unknown").replace("TLS13_", "TLS_"),
            retried: state.handshake_kind() == Some(HandshakeKind::FullWithHelloRetryRequest),
            resumed: state.handshake_kind() == Some(HandshakeKind::Resumed),
            alpn: state
                .alpn_protocol()
                .map(|name| String::from_utf8_lossy(name).into()),
            authentication: None,
            client_authentication: None,
            peer_certificate: leaf.and_then(|der| Certificate::from_der(der)),
        }
    }

    /// Whether the keys came from a post-quantum key exchange.
    pub fn is_post_quantum(&self) -> bool {
        self.group.is_some_and(Group::is_post_quantum)
    }

    /// The protocol as people write it, such as `TLS 1.3`.
    pub fn protocol_title(&self) -> &'static str {
        match self.protocol {
            "tls13" => "TLS 1.3",
            "tls12" => "TLS 1.2",
            other => other,
        }
    }
}
