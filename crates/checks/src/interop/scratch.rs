//! A temporary folder to run commands in, so that their files need no paths.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{self, Process};

pub(super) const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

pub(super) struct Scratch(TempDir);

impl Scratch {
    pub(super) fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn command(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        command
    }

    pub(super) fn run(&self, program: &Path, arguments: &str) -> Result<()> {
        process::run(&mut self.command(program, arguments)).map(drop)
    }

    /// Makes `NAME.key`, and `NAME.pem` for loopback, which it signs itself.
    pub(super) fn certify(&self, openssl: &Path, algorithm: &str, name: &str) -> Result<()> {
        let request = format!(
            "req -x509 -newkey {algorithm} -noenc -keyout {name}.key -out {name}.pem \
             -subj /CN={name} -addext basicConstraints=CA:FALSE \
             -addext subjectAltName=DNS:{name}.test,DNS:localhost,IP:127.0.0.1"
        );
        self.run(openssl, &request)
    }
}

/// The address that `s_server` prints, and the Go program too.
pub(super) fn accepted_at(server: &mut Process) -> Result<SocketAddr> {
    server.wait_for_line("its address", |line| {
        line.strip_prefix("ACCEPT ")?.parse().ok()
    })
}
