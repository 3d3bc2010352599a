//! The server's end of TLS, on either engine or both.
//!
//! [`hello`] reads what the client offers. An ordinary client then goes to rustls if that is in use,
//! and any other to the native engine.

mod certificates;
mod client_auth;
mod hello;
mod notes;
mod on_rustls;
mod options;
mod setup;

use std::sync::Arc;

use kemlane_crypto::Vault;
use kemlane_tls::ServerConfig;

pub use self::options::{AcceptorOptions, ClientAuth, Identities};
pub(crate) use self::setup::Setup;
use crate::error::{Cause, Error};
use crate::failure::Failure;
use crate::live::Live;
use crate::{Choice, Engine, Negotiated, TlsStream, Transport};

/// Accepts TLS connections. Clones share their configuration, and its reloads.
#[derive(Clone)]
pub struct Acceptor(pub(crate) Arc<Live<Setup>>);

/// What is known of a handshake, even if it fails.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) server_name: Option<String>,
    pub(crate) engine: Option<Engine>,
}

impl Acceptor {
    /// Reads the files that `options` name.
    pub fn new(options: AcceptorOptions) -> Result<Self, Error> {
        Ok(Self(Live::load(options)?))
    }

    /// Runs the native engine as configured, on any vault.
    pub fn from_config<V: Vault>(config: ServerConfig<V>) -> Result<Self, Error> {
        Ok(Self(Live::fixed(Setup::native(config)?)))
    }

    /// Reads every key, certificate, root and CRL again, blocking while it does. New connections
    /// use them, and no earlier session can be resumed.
    ///
    /// A file that is unfit leaves the one before it in use, and holds back no other. The error
    /// names each such file.
    pub fn reload(&self) -> Result<(), Error> {
        Ok(self.0.reload()?)
    }

    /// Completes when a reload has revoked the peer of an open stream, which should then be dropped.
    pub async fn revoked(&self, negotiated: &Negotiated) -> Error {
        Cause::Revoked(self.0.revoked(negotiated).await).into()
    }

    /// From now on, this acceptor and its clones work as `other` does at present.
    pub fn replace(&self, other: &Self) {
        self.0.replace(&other.0);
    }

    /// Whether new connections may use the native engine, and why.
    pub fn choice(&self) -> Choice {
        self.0.current().setup.choice.clone()
    }

    /// Runs a handshake up to and including the client's Finished. It has no time limit of its own.
    ///
    /// On rustls, an SLH-DSA signature holds up a runtime that has only one thread.
    pub async fn accept<S: Transport>(&self, transport: S) -> Result<TlsStream<S>, Error> {
        let stream = self.handshake(transport, &mut Progress::default()).await;
        Ok(stream.map_err(|failure| Cause::Stream(failure.to_string()))?)
    }

    pub(crate) async fn handshake<S: Transport>(
        &self,
        mut transport: S,
        progress: &mut Progress,
    ) -> Result<TlsStream<S>, Failure> {
        let hello = hello::read(&mut transport).await?;
        let edition = self.0.current();
        let mut stream = edition.setup.accept(hello, transport, progress).await?;
        stream.negotiated.edition = edition.number;
        Ok(stream)
    }
}
