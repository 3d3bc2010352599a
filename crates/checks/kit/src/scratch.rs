//! A temporary folder to run commands in, so that their files need no paths.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{self, DEADLINE, Output, Process};

pub struct Scratch {
    dir: TempDir,
    limit: Duration,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(DEADLINE)
    }

    /// For programs that may need longer than the usual deadline.
    pub fn within(limit: Duration) -> Result<Self> {
        let dir = TempDir::new()?;
        Ok(Self { dir, limit })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        process::command(&self.dir, program, words)
    }

    pub fn run(&self, program: impl AsRef<OsStr>, words: &str) -> Result<Output> {
        let process = Process::start(&mut self.command(program, words))?;
        process.within(self.limit).succeed()
    }

    /// Runs a command that must fail, and give this reason.
    pub fn refuse(&self, program: &Path, words: &str, reason: &str) -> Result<()> {
        process::fails(&mut self.command(program, words), 1)?.require(reason)
    }
}
