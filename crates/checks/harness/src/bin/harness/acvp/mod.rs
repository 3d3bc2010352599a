//! NIST's ACVP cases for ML-KEM, ML-DSA and their hashes.

mod batches;
mod countermeasures;
mod hashes;
pub(crate) mod json;
mod mldsa;
mod mlkem;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_harness::taint::is_emulated;
use kemlane_mlkem::Backend;

pub(crate) fn check(dir: &Path, backend: Backend) -> Result<()> {
    mlkem::check(dir, backend)?;
    mldsa::check(dir)?;
    hashes::check(dir, backend)
}

/// Each batch starts where the last one ended, so a case meets many lanes. Counts the items.
fn at_each_size<C>(cases: &[C], check: impl Fn(&[&C]) -> Result<()>) -> Result<usize> {
    let sizes = match is_emulated() {
        true => vec![0, 1, 7, 8, 9, 31, 32, 33],
        false => Vec::from_iter(0..=70),
    };
    let mut endless = cases.iter().cycle();
    for &size in &sizes {
        let batch: Vec<_> = endless.by_ref().take(size).collect();
        check(&batch).with_context(|| format!("a batch of {size}"))?;
    }
    Ok(sizes.iter().sum())
}

/// Prints how many cases passed. None at all is a failure.
pub(crate) fn report(what: &str, passed: usize) -> Result<()> {
    ensure!(passed > 0, "{what}: found no cases");
    println!("{passed:>6} passed  {what}");
    Ok(())
}
