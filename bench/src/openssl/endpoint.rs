//! One side of a connection, which keeps count of its own time.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::installation::Identity;
use super::libssl::{Connection, FLIGHT_CAPACITY, Library, Settings};
use crate::harness::timed;
use crate::parties::Side;

impl Side {
    pub fn settings(
        self,
        library: Library,
        only: Option<&str>,
        identity: &Identity,
    ) -> Result<Settings> {
        match self {
            Self::Client => library.client(only, &identity.root),
            Self::Server => library.server(only, &identity.leaf, &identity.key),
        }
    }
}

pub struct Endpoint {
    connection: Connection,
    spent: Duration,
}

impl Endpoint {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut spent = Duration::ZERO;
        let connection = timed(&mut spent, || Connection::new(settings))?;
        Ok(Self { connection, spent })
    }

    /// Takes the side's first turn: a client's is on an empty `wire`.
    pub fn open(&mut self, wire: &mut Vec<u8>) -> Result<()> {
        ensure!(!timed(&mut self.spent, || self.connection.answer(wire))?);
        Ok(())
    }

    /// Takes its second, which is the last unless there was a retry. Returns the side's time.
    pub fn finish(mut self, wire: &mut Vec<u8>, group: &str) -> Result<Duration> {
        let done = timed(&mut self.spent, || self.connection.answer(wire))?;
        ensure!(done, "the handshake took a retry");
        ensure!(
            self.connection.has_group(group),
            "the group was not {group}"
        );
        timed(&mut self.spent, || drop(self.connection));
        Ok(self.spent)
    }
}

pub fn handshake(client: Settings, server: Settings, group: &str) -> Result<[Duration; 2]> {
    let (mut client, mut server) = (Endpoint::new(client)?, Endpoint::new(server)?);
    let wire = &mut Vec::with_capacity(FLIGHT_CAPACITY);
    client.open(wire)?;
    server.open(wire)?;
    Ok([client.finish(wire, group)?, server.finish(wire, group)?])
}
