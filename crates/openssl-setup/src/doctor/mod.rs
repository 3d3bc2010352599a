//! Real handshakes with a configuration, and the reason when Kemlane did not run in them.

mod cause;
mod handshake;
mod signatures;
mod trace;

use std::path::Path;

use self::handshake::Bench;
pub use self::signatures::served_signatures;
use crate::error::{Error, Result};
use crate::openssl::Openssl;

/// What the handshakes showed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checkup {
    /// How `openssl s_client` fared.
    pub client: String,
    /// How `openssl s_server` fared.
    pub server: String,
    /// The post-quantum signatures that `s_client` offered.
    pub tls_signatures: String,
    /// Why Kemlane did not run in both, or what it would break.
    pub fault: Option<Error>,
    /// Whether the fault is of the second kind.
    pub does_harm: bool,
}

/// Runs `openssl` with `conf` in both roles, against rustls on loopback.
pub fn examine(openssl: &Openssl, conf: &Path) -> Result<Checkup> {
    let bench = Bench::new(openssl, conf)?;
    let client = bench.client()?;
    let server = bench.server(client.group)?;
    let fault = cause::find(openssl, conf, &client, &server);
    let does_harm = fault.is_none() && bench.misuses_group_in_tls12(client.group)?;
    Ok(Checkup {
        client: client.to_string(),
        server: server.to_string(),
        tls_signatures: signatures::offered(openssl.version, &client.offered.schemes),
        fault: fault.or(does_harm.then(cause::tls12_breaks)),
        does_harm,
    })
}
