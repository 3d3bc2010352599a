//! A `kemlane serve` on a free port, with the certificate that it makes for itself.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::process::Process;

pub(crate) const REQUEST: &str = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

pub(crate) struct Server {
    pub(crate) process: Process,
    state: TempDir,
    pub(crate) address: SocketAddr,
}

impl Server {
    /// Takes a command that runs `kemlane`. No flag may contain a space.
    pub(crate) fn start(mut command: Command, flags: &str) -> Result<Self> {
        let state = TempDir::new()?;
        command.args(["serve", "--listen", "127.0.0.1:0", "--state-dir"]);
        command.arg(state.path()).args(flags.split_whitespace());
        command.env("NO_COLOR", "1");
        let process = Process::start(&mut command)?;
        let address = process.address()?;
        Ok(Self {
            process,
            state,
            address,
        })
    }

    pub(crate) fn url(&self) -> String {
        format!("https://{}/", self.address)
    }

    pub(crate) fn ca_file(&self) -> PathBuf {
        self.state.path().join("localhost-ca.pem")
    }

    /// Fails unless the first connection that ended well was logged with these fields.
    pub(crate) fn require_logged(&self, fields: &str) -> Result<()> {
        let line = self.process.wait_for_text("outcome=ok")?;
        for field in fields.split(' ') {
            ensure!(
                line.split(' ').any(|word| word == field),
                "expected {field} in {line}"
            );
        }
        Ok(())
    }
}
