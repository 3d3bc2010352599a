//! rustls on Kemlane's provider, metered, and with the native engine's chain verification.

use std::io::{Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use kemlane_crypto::Protocol;
use kemlane_rustls::kx_group;
use rustls::client::Resumption;
use rustls::crypto::SupportedKxGroup;
use rustls::sign::SingleCertAndKey;
use rustls::version::TLS13;
use rustls::{
    ClientConfig, ClientConnection, Connection, HandshakeKind, ServerConfig, ServerConnection,
};

use super::meter::Metered;
use super::pair::{Agreed, End, Maker};
use super::scenario::{Files, Scenario};
use crate::authority::HOST;

pub fn makers(scenario: &Scenario, files: &Files) -> Result<[Maker; 2]> {
    let mut provider = kemlane_rustls::provider();
    let suite = scenario.suite.code_point().into();
    provider.cipher_suites.retain(|it| it.suite() == suite);
    provider.kx_groups.clear();
    for group in scenario.groups()? {
        let group = Metered(kx_group::find(group).context("no such group")?);
        let group: &dyn SupportedKxGroup = Box::leak(Box::new(group));
        provider.kx_groups.push(group);
    }
    let identity = files.identity("server").load()?.for_rustls;
    let mut key = kemlane_rustls::certified_key(identity.context("a KEM key cannot sign")?);
    key.cert.truncate(files.chain_len());
    key.key = Arc::new(Metered(key.key));

    let provider = Arc::new(provider);
    let mut client = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(files.clients_policy()?))
        .with_no_client_auth();
    client.resumption = Resumption::disabled();
    let mut server = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&TLS13])?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
    server.send_tls13_tickets = 0;
    let (client, server) = (Arc::new(client), Arc::new(server));
    Ok([
        Box::new(move || {
            let end = ClientConnection::new(client.clone(), HOST.try_into()?)?;
            Ok(Box::new(Connection::from(end)))
        }),
        Box::new(move || {
            let end = ServerConnection::new(server.clone())?;
            Ok(Box::new(Connection::from(end)))
        }),
    ])
}

impl End for Connection {
    fn receive(&mut self, mut wire: &[u8], data: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while !wire.is_empty() {
            self.read_tls(&mut wire)?;
            let len = self.process_new_packets()?.plaintext_bytes_to_read();
            let room = data.get_mut(filled..filled + len);
            self.reader().read_exact(room.context("too much data")?)?;
            filled += len;
        }
        Ok(filled)
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        Ok(self.writer().write_all(data)?)
    }

    fn flush(&mut self, wire: &mut Vec<u8>) -> Result<()> {
        while self.wants_write() {
            self.write_tls(wire)?;
        }
        Ok(())
    }

    /// It holds back what it is given, until that may be sent.
    fn can_write(&self) -> bool {
        true
    }

    fn is_established(&self) -> bool {
        !self.is_handshaking()
    }

    fn agreed(&self) -> Option<Agreed> {
        self.handshake_kind()
            .filter(|&kind| kind == HandshakeKind::Full)?;
        Some(Agreed {
            protocol: Protocol::Tls13,
            group: self.negotiated_key_exchange_group()?.name().into(),
            suite: self.negotiated_cipher_suite()?.suite().into(),
            has_client_certificate: matches!(self, Self::Server(_))
                && self.peer_certificates().is_some(),
        })
    }
}
