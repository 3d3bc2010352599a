//! Path validation on generated chains: its verdicts beside OpenSSL's, and its costs.

mod costs;
mod differential;
mod draft;
mod random;

use std::path::Path;

use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub(super) struct Sample {
    /// The seed of the first random path; each later one takes the next
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many random paths to give to both verifiers
    #[arg(long, default_value_t = 1000)]
    paths: u32,
}

pub(super) fn check(kemlane: &Path, openssl: &Path, sample: &Sample) -> Result<()> {
    let first = u64::from(sample.seed);
    differential::check(kemlane, openssl, first..first + u64::from(sample.paths))?;
    costs::check(kemlane)
}
