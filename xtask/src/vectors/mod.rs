//! Public test data, on every backend that this CPU has.

mod acvp;
mod hashes;
mod key_files;
mod mlkem;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kemlane_mlkem::Backend;

use crate::workspace;

#[derive(Args)]
pub(crate) struct Options {
    /// The folder that holds acvp/, lamps/ and hackathon/ [default: ../shared/vectors]
    #[arg(long, env = "KEMLANE_VECTORS")]
    dir: Option<PathBuf>,
    /// Check this `kemlane` program, on the backend that the environment selects
    #[arg(long, hide = true)]
    one_backend: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let default_dir = || workspace::root().join("../shared/vectors");
    let dir = options.dir.clone().unwrap_or_else(default_dir);
    let dir = dir.canonicalize().with_context(|| {
        format!(
            "no test data in {}; name its folder with --dir",
            dir.display()
        )
    })?;
    match &options.one_backend {
        Some(kemlane) => check_selected_backend(&dir, kemlane),
        None => check_every_backend(&dir, &workspace::release_binary()?),
    }
}

/// A process keeps its backend for life, so each gets a process of its own.
fn check_every_backend(dir: &Path, kemlane: &Path) -> Result<()> {
    for backend in Backend::available() {
        let status = Command::new(env::current_exe()?)
            .args(["vectors", "--one-backend"])
            .arg(kemlane)
            .env("KEMLANE_VECTORS", dir)
            .env("KEMLANE_BACKEND", backend.name())
            .status()?;
        ensure!(status.success(), "backend {} failed", backend.name());
    }
    Ok(())
}

fn check_selected_backend(dir: &Path, kemlane: &Path) -> Result<()> {
    let backend = Backend::selected()?;
    println!("backend {}", backend.name());
    mlkem::check(&dir.join("acvp"), backend)?;
    hashes::check(&dir.join("acvp"), backend)?;
    key_files::check(dir, kemlane)
}

/// Prints how many cases passed. None at all is a failure.
fn report(what: &str, passed: usize) -> Result<()> {
    ensure!(passed > 0, "{what}: found no cases");
    println!("{passed:>6} passed  {what}");
    Ok(())
}

/// The entries of a folder whose names satisfy `wanted`, sorted.
fn entries(dir: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in dir
        .read_dir()
        .with_context(|| format!("cannot list {}", dir.display()))?
    {
        let entry = entry?;
        if wanted(&entry.file_name().to_string_lossy()) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
