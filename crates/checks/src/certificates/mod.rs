//! `kemlane cert`, `serve` and `connect` on every profile, beside OpenSSL, and on public data.

mod cross_signing;
mod keys;
mod migration;
mod openssl;
mod paths;
mod profiles;
mod pss;
mod public;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::{interop, vectors, workspace};

/// Two XMSS keys at level 5, on a slow and busy machine.
const DEADLINE: Duration = Duration::from_mins(10);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    openssl: interop::OpensslFlag,
    /// The path of an OpenSSL without ML-DSA
    #[arg(long, value_name = "PATH", default_value = "/usr/bin/openssl", value_parser = interop::program)]
    old_openssl: PathBuf,
    /// Leave out the XMSS profiles at levels 3 and 5 and the small SLH-DSA-SHAKE sets, which are slow
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    data: vectors::Data,
    #[command(flatten)]
    sample: paths::Sample,
    /// Check only the generated paths, with this `kemlane`
    #[arg(long, hide = true)]
    paths_with: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let check_paths = |kemlane| paths::check(kemlane, &options.openssl.path, &options.sample);
    if let Some(kemlane) = &options.paths_with {
        return check_paths(kemlane);
    }
    let kemlane = &workspace::release_binary()?;
    public::check(kemlane, &options.data.folder()?)?;
    openssl::check(kemlane, &options.openssl.path)?;
    pss::check(kemlane, &options.openssl.path)?;
    keys::check(kemlane, &options.openssl.path)?;
    cross_signing::check(kemlane, &options.openssl.path)?;
    migration::check(kemlane, &options.openssl.path, &options.old_openssl)?;
    check_paths(kemlane)?;
    profiles::check(kemlane, options.quick)
}
