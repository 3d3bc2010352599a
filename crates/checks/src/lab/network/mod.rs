//! `kemlane lab --measure`, beside the model and beside Wiggers's measurements.

mod matrix;
mod paper;
mod quick;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::{interop, workspace};

#[derive(Args)]
pub struct Options {
    /// Check only round trips and privileges, which a busy machine does not change
    #[arg(long)]
    quick: bool,
    /// Keep the rows in this folder, and measure only those that it lacks
    #[arg(long, value_name = "DIR", conflicts_with = "quick")]
    rows: Option<PathBuf>,
    /// Check this program instead of building one
    #[arg(long, value_name = "PROGRAM", value_parser = interop::program)]
    kemlane: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let built = workspace::release_binary;
    let kemlane = options.kemlane.clone().map_or_else(built, Ok)?;
    match options.quick {
        true => quick::check(&kemlane),
        false => matrix::check(&kemlane, options.rows.as_deref()),
    }
}
