//! How a server is set up.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use kemlane_pki::{IdentityFiles, Localhost, Name};

use crate::{Alpn, Endpoint, Groups};

/// Everything about a [`Server`](crate::Server) but its address.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerOptions {
    /// The server's certificates.
    pub identities: Identities,
    /// Who may connect; anyone, if `None`.
    pub client_auth: Option<ClientAuth>,
    /// The groups that it accepts, in its own order.
    pub groups: Groups,
    /// What clients get after the handshake.
    pub service: Service,
    /// Bounds on time and number.
    pub limits: Limits,
}

impl ServerOptions {
    /// The status page, for anyone, on the default groups.
    pub fn new(identities: Identities) -> Self {
        Self {
            identities,
            client_auth: None,
            groups: Groups::default(),
            service: Service::StatusPage,
            limits: Limits::default(),
        }
    }
}

/// Where a server's certificates come from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Identities {
    /// The kept certificate for localhost, made or renewed as needed.
    Localhost(Localhost),
    /// The operator's, most preferred first.
    Files(Vec<IdentityFiles>),
}

/// A requirement that clients present a certificate.
#[derive(Clone, Debug)]
pub struct ClientAuth {
    pub(super) ca_file: PathBuf,
    pub(super) crl_files: Vec<PathBuf>,
    pub(super) allowed_names: Vec<Name>,
}

impl ClientAuth {
    /// Admits the certificates in `ca_file`, and those issued under its CAs, that bear one of
    /// `allowed_names`; or all of them if there are no names.
    pub fn new(ca_file: PathBuf, allowed_names: Vec<Name>) -> Self {
        Self {
            ca_file,
            crl_files: Vec::new(),
            allowed_names,
        }
    }

    /// Also enforces the CRLs in `crl_files`, and refuses a path that none of them covers.
    pub fn with_crls(self, crl_files: Vec<PathBuf>) -> Self {
        Self { crl_files, ..self }
    }
}

/// What a server does with a connection after the handshake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Service {
    /// Answers HTTP/1.1 with a page that describes the connection.
    StatusPage,
    /// Relays the plaintext over TCP.
    Proxy {
        /// Where to.
        upstream: Endpoint,
        /// The application protocols that the upstream speaks, most preferred first.
        alpn: Vec<Alpn>,
    },
}

/// Bounds on what clients and upstreams can hold.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Open connections. One more is closed at once.
    pub connections: NonZero<usize>,
    /// From accepting a connection to the client's Finished.
    pub handshake: Duration,
    /// Resolving the upstream and connecting to it.
    pub upstream_connect: Duration,
    /// Without a byte moving either way.
    pub idle: Duration,
    /// For open connections to finish once the server is told to stop.
    pub drain: Duration,
}

impl Limits {
    /// The limits unless changed.
    pub const DEFAULT: Self = Self {
        connections: NonZero::new(10_000).unwrap(),
        handshake: Duration::from_secs(10),
        upstream_connect: Duration::from_secs(10),
        idle: Duration::from_secs(300),
        drain: Duration::from_secs(25),
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
