//! NIST's ACVP cases for ML-KEM and its hashes.

mod batches;
mod countermeasures;
mod hashes;
mod json;
mod mlkem;

use std::path::Path;

use anyhow::{Result, ensure};
use kemlane_mlkem::Backend;

pub(crate) fn check(dir: &Path, backend: Backend) -> Result<()> {
    mlkem::check(dir, backend)?;
    hashes::check(dir, backend)
}

/// Prints how many cases passed. None at all is a failure.
fn report(what: &str, passed: usize) -> Result<()> {
    ensure!(passed > 0, "{what}: found no cases");
    println!("{passed:>6} passed  {what}");
    Ok(())
}
