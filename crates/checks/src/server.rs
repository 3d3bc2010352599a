//! A `kemlane serve` on a free port, with the certificate that it makes for itself.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::process::Process;

pub(crate) struct Server {
    process: Process,
    state: TempDir,
    pub(crate) address: SocketAddr,
}

impl Server {
    pub(crate) fn start(kemlane: &Path, flags: &[&str]) -> Result<Self> {
        Self::start_with(Command::new(kemlane), flags)
    }

    /// Takes a command that runs `kemlane`.
    pub(crate) fn start_with(mut command: Command, flags: &[&str]) -> Result<Self> {
        let state = TempDir::new()?;
        command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags);
        command
            .arg("--state-dir")
            .arg(state.path())
            .env("NO_COLOR", "1");
        let mut process = Process::start(&mut command)?;
        let address = wait_for_address(&mut process)?;
        Ok(Self {
            process,
            state,
            address,
        })
    }

    pub(crate) fn signal(&self, name: &str) -> Result<()> {
        self.process.signal(name)
    }

    pub(crate) fn url(&self) -> String {
        format!("https://{}/", self.address)
    }

    pub(crate) fn ca_file(&self) -> PathBuf {
        self.state.path().join("localhost-ca.pem")
    }

    /// Fails unless the first connection that ended well was logged with these fields.
    pub(crate) fn require_logged(&mut self, fields: &str) -> Result<()> {
        let line = self.wait_for_log("outcome=ok")?;
        for field in fields.split(' ') {
            ensure!(
                line.split(' ').any(|word| word == field),
                "expected {field} in {line}"
            );
        }
        Ok(())
    }

    /// Returns the first line of the log that has `text`.
    pub(crate) fn wait_for_log(&mut self, text: &str) -> Result<String> {
        self.process
            .wait_for_line(text, |line| line.contains(text).then(|| line.into()))
    }
}

/// Where a `kemlane` listens, if this is the first line of its banner.
pub(crate) fn listening_on(line: &str) -> Option<&str> {
    line.strip_prefix("Listening on ")?.split(',').next()
}

pub(crate) fn wait_for_address(process: &mut Process) -> Result<SocketAddr> {
    process.wait_for_line("its address", |line| listening_on(line)?.parse().ok())
}
