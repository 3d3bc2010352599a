//! libssl with our provider and without it, and the check of whose code ran.

use std::fs;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use kemlane_suite::Group;
use pem::Pem;

use super::endpoint::handshake;
use super::installation::{self, Installation};
use super::libssl::{Library, Settings};
use crate::authority::Identity;
use crate::chains::Stack;
use crate::parties::{Provider, Side};

#[derive(Clone)]
pub struct Libssl {
    pub openssl: Rc<Installation>,
    pub ours: Library,
    pub stock: Library,
}

impl Libssl {
    pub fn library(&self, provider: Provider) -> Library {
        match provider {
            Provider::Kemlane => self.ours,
            Provider::Stock => self.stock,
        }
    }

    /// Fails unless our provider encapsulates, decapsulates and signs once, each only if `expected`.
    pub fn checked_handshake(
        &self,
        [client, server]: [Settings; 2],
        group: &Group,
        expected: [bool; 3],
    ) -> Result<[Duration; 2]> {
        let before = counters(self.ours)?;
        let spent = handshake(client, server, group.name())?;
        let after = counters(self.ours)?;
        let ran = [0, 1, 2].map(|index| after[index] - before[index]);
        ensure!(
            ran == expected.map(u64::from),
            "the wrong code ran for {group}"
        );
        Ok(spent)
    }
}

/// How often our provider has encapsulated, decapsulated and signed.
pub fn counters(ours: Library) -> Result<[u64; 3]> {
    Ok([
        ours.counter(c"kemlane-encapsulate")?,
        ours.counter(c"kemlane-decapsulate")?,
        ours.counter(c"kemlane-sign")?,
    ])
}

impl Stack for Libssl {
    type Config = (Settings, Provider);

    fn configure(
        &self,
        side: Side,
        provider: Provider,
        group: &Group,
        identity: &Identity,
    ) -> Result<Self::Config> {
        let write = |name, label: &str, items: &[Vec<u8>]| {
            let items = Vec::from_iter(items.iter().map(|der| Pem::new(label, der.clone())));
            let file = self.openssl.file(name);
            fs::write(&file, pem::encode_many(&items)).map(|()| file)
        };
        let files = installation::Identity {
            root: write(
                "chain.root",
                "CERTIFICATE",
                std::slice::from_ref(&identity.root),
            )?,
            leaf: write("chain.leaf", "CERTIFICATE", &identity.chain)?,
            key: write(
                "chain.key",
                "PRIVATE KEY",
                std::slice::from_ref(&identity.key),
            )?,
        };
        let settings = side.settings(self.library(provider), Some(group.name()), &files)?;
        Ok((settings, provider))
    }

    fn handshake(&self, ends: [&Self::Config; 2], group: &Group) -> Result<[Duration; 2]> {
        let [client, server] = ends.map(|end| end.1 == Provider::Kemlane);
        self.checked_handshake(ends.map(|end| end.0), group, [server, client, server])
    }
}
