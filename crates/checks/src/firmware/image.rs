//! Building a firmware image, and reading it with binutils.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};

use crate::process;
use crate::workspace::{self, Artifacts};

/// An ELF file. The next build of the same program replaces it.
pub(super) struct Image(pub(super) PathBuf);

impl Image {
    pub(super) fn build(program: &str, features: &str) -> Result<Self> {
        Self::build_with(program, features, &[])
    }

    pub(super) fn build_with(program: &str, features: &str, env: &[(&str, &str)]) -> Result<Self> {
        let mut cargo = workspace::cargo();
        cargo
            .envs(env.iter().copied())
            .current_dir(workspace::root().join("firmware"))
            .args(["build", "--locked", "--release", "--bin", program])
            .args(["--features", features]);
        Artifacts::of(&mut cargo)?.program(program).map(Self)
    }

    /// Each symbol's line from `nm`, demangled.
    pub(super) fn symbols(&self) -> Result<Vec<String>> {
        let listing = process::run(Command::new("nm").arg("--demangle").arg(&self.0))?;
        Ok(listing.stdout.lines().map(Into::into).collect())
    }

    /// The bytes of flash and of static RAM. Initialised data takes both.
    pub(super) fn flash_and_ram(&self) -> Result<(u64, u64)> {
        let table = process::run(Command::new("size").arg("--format=berkeley").arg(&self.0))?;
        let words = table.stdout.split_whitespace();
        match Vec::<u64>::from_iter(words.filter_map(|word| word.parse().ok()))[..] {
            [text, data, bss, ..] => Ok((text + data, data + bss)),
            _ => bail!("no sizes in {table}"),
        }
    }
}
