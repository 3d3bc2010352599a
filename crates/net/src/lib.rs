//! TLS over TCP, on tokio.
//!
//! A [`Server`] terminates TLS, and either shows a status page or proxies to an upstream.
//! [`probe`] connects to any server and reports what was negotiated.

mod alpn;
mod endpoint;
mod error;
mod explain;
mod groups;
mod meter;
mod negotiated;
mod probe;
mod send_queue;
mod server;
mod trust;

pub use alpn::Alpn;
pub use endpoint::{Endpoint, Target};
pub use error::Error;
pub use groups::Groups;
pub use meter::Traffic;
pub use negotiated::Negotiated;
pub use probe::{ProbeOptions, Report, Response, probe};
pub use server::{ClientAuth, Identities, Limits, Reloader, Server, ServerOptions, Service};
