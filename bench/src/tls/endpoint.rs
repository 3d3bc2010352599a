//! One side of a connection, which keeps count of its own time.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use kemlane_suite::Group;
use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, SupportedKxGroup, aws_lc_rs};
use rustls::version::TLS13;
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, Connection, HandshakeKind, NamedGroup,
    RootCertStore, ServerConfig, ServerConnection,
};

use crate::authority::{HOST, Identity};
use crate::harness::timed;
use crate::parties::{Provider, Side};

pub const DEFAULT_GROUP: &Group = &Group::X25519MLKEM768;

impl Provider {
    pub fn kx_group(self, group: &Group) -> Option<&'static dyn SupportedKxGroup> {
        match self {
            Self::Kemlane => kemlane_rustls::kx_group::find(group),
            Self::Stock => (aws_lc_rs::ALL_KX_GROUPS.iter().copied())
                .find(|stock| stock.name() == group.code_point().into()),
        }
    }

    /// With the provider's default groups, or with one alone.
    fn build(self, only: Option<&Group>) -> Result<Arc<CryptoProvider>> {
        let mut provider = match self {
            Self::Kemlane => kemlane_rustls::provider(),
            Self::Stock => aws_lc_rs::default_provider(),
        };
        (provider.cipher_suites).retain(|it| it.suite() == CipherSuite::TLS13_AES_128_GCM_SHA256);
        if let Some(group) = only {
            provider.kx_groups = vec![self.kx_group(group).context("no such group")?];
        }
        Ok(provider.into())
    }
}

pub enum Config {
    Client(Arc<ClientConfig>, NamedGroup),
    Server(Arc<ServerConfig>, NamedGroup),
}

impl Config {
    /// With one group, or else with the provider's defaults, which must end in the usual hybrid.
    pub fn new(
        side: Side,
        provider: Provider,
        only: Option<&Group>,
        identity: &Identity,
    ) -> Result<Self> {
        let provider = provider.build(only)?;
        let group = only.unwrap_or(DEFAULT_GROUP).code_point().into();
        Ok(match side {
            Side::Client => {
                let mut roots = RootCertStore::empty();
                roots.add(identity.root.clone().into())?;
                let mut config = ClientConfig::builder_with_provider(provider)
                    .with_protocol_versions(&[&TLS13])?
                    .with_root_certificates(roots)
                    .with_no_client_auth();
                config.resumption = Resumption::disabled();
                Self::Client(config.into(), group)
            }
            Side::Server => {
                let key = identity
                    .key
                    .clone()
                    .try_into()
                    .map_err(|e| anyhow!("{e}"))?;
                let mut config = ServerConfig::builder_with_provider(provider)
                    .with_protocol_versions(&[&TLS13])?
                    .with_no_client_auth()
                    .with_single_cert(
                        identity.chain.iter().cloned().map(Into::into).collect(),
                        key,
                    )?;
                config.send_tls13_tickets = 0;
                Self::Server(config.into(), group)
            }
        })
    }
}

pub struct Endpoint {
    connection: Connection,
    expected_group: NamedGroup,
    spent: Duration,
}

impl Endpoint {
    pub fn new(config: &Config) -> Result<Self> {
        let host = HOST.try_into()?;
        let mut spent = Duration::ZERO;
        let connection = timed(&mut spent, || match config {
            Config::Client(config, _) => {
                ClientConnection::new(config.clone(), host).map(Into::into)
            }
            Config::Server(config, _) => ServerConnection::new(config.clone()).map(Into::into),
        })?;
        let (Config::Client(_, group) | Config::Server(_, group)) = config;
        Ok(Self {
            connection,
            expected_group: *group,
            spent,
        })
    }

    pub fn is_handshaking(&self) -> bool {
        self.connection.is_handshaking()
    }

    /// Reads the peer's flight from `wire`, and leaves the reply there.
    pub fn answer(&mut self, wire: &mut Vec<u8>) -> Result<()> {
        timed(&mut self.spent, || {
            let mut flight = wire.as_slice();
            while !flight.is_empty() {
                self.connection.read_tls(&mut flight)?;
                self.connection.process_new_packets()?;
            }
            wire.clear();
            while self.connection.wants_write() {
                self.connection.write_tls(wire)?;
            }
            Ok(())
        })
    }

    /// Checks that the handshake was the intended one, and returns its time.
    pub fn finish(mut self) -> Result<Duration> {
        let group = self.connection.negotiated_key_exchange_group();
        ensure!(!self.is_handshaking());
        ensure!(group.map(|group| group.name()) == Some(self.expected_group));
        ensure!(self.connection.handshake_kind() == Some(HandshakeKind::Full));
        timed(&mut self.spent, || drop(self.connection));
        Ok(self.spent)
    }
}
