//! An emulated CPU with AVX-512, for machines without one.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use kemlane_mlkem::Backend;

use crate::process::Process;
use crate::workspace;

/// A little more than `run-in-bochs` gives itself.
pub(crate) const LIMIT: Duration = Duration::from_secs(1300);

/// Whether this CPU has the backend, and so needs no emulator.
pub(crate) fn is_native(backend: &str) -> bool {
    Backend::available().any(|available| available.name() == backend)
}

/// Runs the script `run` in a copy of `folder`, whose programs must be static.
pub(crate) fn start(folder: &Path) -> Result<Process> {
    let mut bochs = Command::new(workspace::root().join("crates/checks/run-in-bochs"));
    Process::start(bochs.arg(folder))
}
