//! `kemlane cert`, `serve` and `connect` on every profile, beside OpenSSL, and on public data.

mod openssl;
mod profiles;
mod public;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use tempfile::TempDir;

use crate::process::{Output, Process};
use crate::{interop, vectors, workspace};

/// Two XMSS keys at level 5, on a slow and busy machine.
const DEADLINE: Duration = Duration::from_mins(10);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    openssl: interop::OpensslFlag,
    /// Leave out the XMSS profiles at levels 3 and 5 and the small SLH-DSA-SHAKE sets, which are slow
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    data: vectors::Data,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let kemlane = &workspace::release_binary()?;
    public::check(kemlane, &options.data.folder()?)?;
    openssl::check(kemlane, &options.openssl.path)?;
    profiles::check(kemlane, options.quick)
}

/// An empty folder in which programs run, so that their arguments are plain words.
struct Desk(TempDir);

impl Desk {
    fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?))
    }

    fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace());
        command
    }

    fn run(&self, program: &Path, words: &str) -> Result<Output> {
        let process = Process::start(&mut self.command(program, words))?;
        process.within(DEADLINE).succeed()
    }

    /// Runs a command that must fail, and give this reason.
    fn refuse(&self, program: &Path, words: &str, reason: &str) -> Result<()> {
        let (status, output) = Process::start(&mut self.command(program, words))?.finish()?;
        ensure!(status.code() == Some(1), "{status} from {output}");
        output.require(reason)
    }
}
