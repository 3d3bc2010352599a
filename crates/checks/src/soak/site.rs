//! The binary under test, its certificates, and the three ways in which it is run.

use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use kemlane_net::{Connector, ConnectorOptions, Engine, Groups, Protocol};
use kemlane_suite::Group;
use tempfile::TempDir;

use super::daemon::Daemon;
use super::traffic::Client;
use crate::process;

/// An engine, and the protocol that it speaks.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Stack {
    /// TLS 1.3 on rustls
    Rustls,
    /// TLS 1.3 on the native engine
    Native,
    /// KEMTLS on the native engine
    Kemtls,
}

impl Stack {
    pub(super) fn engine(self) -> Engine {
        match self {
            Self::Rustls => Engine::Rustls,
            Self::Native | Self::Kemtls => Engine::Native,
        }
    }

    pub(super) fn protocol(self) -> Protocol {
        match self {
            Self::Rustls | Self::Native => Protocol::Tls13,
            Self::Kemtls => Protocol::Kemtls,
        }
    }

    /// For `serve`, `tunnel` and `connect` alike.
    pub(super) fn flags(self) -> String {
        let (engine, protocol) = (self.engine(), self.protocol());
        format!("--engine {engine} --protocol {protocol} --groups X25519MLKEM768")
    }

    /// The name of a certificate that suits it: `NAME.pem`, with `NAME.key`.
    pub(super) fn leaf(self) -> &'static str {
        match self {
            Self::Rustls | Self::Native => "signing",
            Self::Kemtls => "kem",
        }
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rustls => "rustls",
            Self::Native => "native",
            Self::Kemtls => "kemtls",
        })
    }
}

/// A folder in which `kemlane` runs, with a P-256 root and two leaves of each kind under it.
pub(super) struct Site {
    kemlane: PathBuf,
    dir: TempDir,
}

impl Site {
    pub(super) fn new(kemlane: &Path) -> Result<Self> {
        let site = Self {
            kemlane: std::path::absolute(kemlane)?,
            dir: TempDir::new()?,
        };
        site.run("cert keygen --alg ECDSA-P256 --key root.key")?;
        site.run("cert issue --root --ca-key root.key --subject Root --out root.pem")?;
        let issue = |leaf: &str, key: &str| {
            let names = format!("--name localhost --name {}", Self::own_name(leaf));
            site.run(&format!(
                "cert issue --ca root.pem --ca-key root.key {names} {key} --out {leaf}.pem"
            ))
        };
        for name in ["signing", "signing-next"] {
            site.run(&format!("cert keygen --alg ECDSA-P256 --key {name}.key"))?;
            site.run(&format!(
                "cert csr --key {name}.key --name localhost --out {name}.csr"
            ))?;
            issue(name, &format!("--csr {name}.csr"))?;
        }
        for name in ["kem", "kem-next"] {
            site.run(&format!(
                "cert keygen --alg ML-KEM-768 --key {name}.key --pub {name}.pub"
            ))?;
            issue(name, &format!("--pub {name}.pub"))?;
        }
        Ok(site)
    }

    /// The name that a leaf alone has, beside `localhost`.
    pub(super) fn own_name(leaf: &str) -> String {
        format!("{leaf}.localhost")
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// `kemlane` with the words of `arguments`, under `limit`, which is a flag of `prlimit`.
    pub(super) fn command(&self, limit: Option<&str>, arguments: &str) -> Command {
        let mut command = Command::new("prlimit");
        command.arg("--core=0").args(limit).arg(&self.kemlane);
        command.args(arguments.split_whitespace());
        // Each thread has a stack and a heap of its own, and the thresholds are for two.
        command.env("TOKIO_WORKER_THREADS", "2");
        command.env("NO_COLOR", "1").env("RUST_BACKTRACE", "0");
        command.current_dir(self.dir.path());
        command
    }

    pub(super) fn run(&self, arguments: &str) -> Result<()> {
        process::run(&mut self.command(None, arguments)).map(drop)
    }

    /// The arguments of a server with the stack's usual certificate.
    pub(super) fn serve_arguments(stack: Stack) -> String {
        let (flags, leaf) = (stack.flags(), stack.leaf());
        format!("serve --listen 0 {flags} --cert {leaf}.pem --key {leaf}.key")
    }

    pub(super) fn proxy(&self, stack: Stack, upstream: SocketAddr, flags: &str) -> Result<Daemon> {
        let serve = Self::serve_arguments(stack);
        Daemon::start(self.command(None, &format!("{serve} --upstream {upstream} {flags}")))
    }

    pub(super) fn client_options(&self, stack: Stack) -> Result<ConnectorOptions> {
        let mut options = ConnectorOptions::default();
        options.tls.engine = Some(stack.engine());
        options.tls.protocols = vec![stack.protocol()];
        options.tls.groups = Groups::new(&[&Group::X25519MLKEM768], true)?;
        options.ca_file = Some(self.path("root.pem"));
        Ok(options)
    }

    pub(super) fn client(&self, stack: Stack, server: &Daemon) -> Result<Client> {
        Ok(Client {
            connector: Connector::new(self.client_options(stack)?)?,
            server: server.address()?,
        })
    }
}
