//! Kemlane's own engine, on metered primitives.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use getrandom::SysRng;
use kemlane_crypto::{Identity, PrivateKey, SoftVault};
use kemlane_pki::PinnedCertificate;
use kemlane_suite::Host;
use kemlane_tls::{ClientConfig, Config, Connection, Pin, ServerConfig, Settings};

use super::meter::{Metered, now};
use super::pair::{Agreed, End, Maker};
use super::scenario::{Files, Scenario, Trust};
use crate::authority::HOST;

/// As much as one read from a socket might bring.
const READ_LEN: usize = 16 << 10;

pub fn makers(scenario: &Scenario, files: &Files) -> Result<[Maker; 2]> {
    let mut settings = Settings::new(scenario.groups()?.iter().map(|it| it.id()).collect());
    settings.protocols = vec![scenario.protocol];
    settings.cipher_suites = vec![scenario.suite];
    let vault = || SoftVault::new(Metered(Host));
    let mut client = ClientConfig::new(vault(), settings.clone());
    let mut server = ServerConfig::new(vault(), settings);
    server.identities.push(identity(files, "server")?);
    if scenario.trust == Trust::Pin {
        let pin = PinnedCertificate::read(&files.certificate("server"))?;
        client.pin = Some(Pin::new(pin.der().into(), Arc::new(Metered(pin))));
    } else {
        client.roots = Some(Arc::new(files.clients_policy()?));
    }
    if scenario.is_mutual {
        client.identities.push(identity(files, "client")?);
        server.client_roots = Some(Arc::new(files.policy("root")?));
    }
    let (client, server) = (Arc::new(client), Arc::new(server));
    Ok([
        Box::new(move || {
            let time = UNIX_EPOCH.elapsed()?;
            Ok(Box::new(Connection::client(
                client.clone(),
                HOST,
                time,
                &mut SysRng,
            )?))
        }),
        Box::new(move || {
            let time = UNIX_EPOCH.elapsed()?;
            Ok(Box::new(Connection::server(
                server.clone(),
                time,
                &mut SysRng,
            )?))
        }),
    ])
}

fn identity(files: &Files, stem: &str) -> Result<Identity<Arc<dyn PrivateKey>>> {
    let (_, mut identity) = files.identity(stem).read_for_engine()?;
    if files.chain_len() < identity.chain().len() {
        let (leaf, schemes) = (identity.chain()[0].clone(), identity.schemes().into());
        identity = Identity::new(leaf, Vec::new(), schemes, identity.key().clone());
    }
    Ok(identity.map_key(|key| Arc::new(Metered(key)) as _))
}

impl<C: Config> End for Connection<C> {
    fn receive(&mut self, wire: &[u8], data: &mut [u8]) -> Result<usize> {
        let (mut reads, mut filled) = (wire.chunks(READ_LEN), 0);
        loop {
            now(self.process())?;
            let len = self.plaintext().len();
            if len > 0 {
                let room = data.get_mut(filled..filled + len);
                room.context("too much data")?
                    .copy_from_slice(self.plaintext());
                self.consume(len);
                filled += len;
            } else if let Some(read) = reads.next() {
                Connection::receive(self, read);
            } else {
                return Ok(filled);
            }
        }
    }

    fn write(&mut self, data: &[u8]) -> Result<()> {
        Ok(now(Connection::write(self, data))?)
    }

    fn flush(&mut self, wire: &mut Vec<u8>) -> Result<()> {
        wire.extend_from_slice(self.output());
        self.sent(self.output().len());
        Ok(())
    }

    fn can_write(&self) -> bool {
        Connection::can_write(self)
    }

    fn is_established(&self) -> bool {
        Connection::is_established(self)
    }

    fn agreed(&self) -> Option<Agreed> {
        let agreed = self
            .negotiated()
            .filter(|it| !it.retried && !it.fell_back)?;
        Some(Agreed {
            protocol: agreed.protocol,
            group: agreed.group.code_point(),
            suite: agreed.suite.code_point(),
            has_client_certificate: agreed.client_scheme.is_some(),
        })
    }
}
