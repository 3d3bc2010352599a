//! The statistical timing test, for the backends that Valgrind cannot run.

use std::process::Command;

use anyhow::Result;
use clap::{Args, value_parser};

use crate::{harness, process};

#[derive(Args)]
#[command(after_help = "KEMLANE_BACKEND picks the backend. By default it is the fastest.")]
pub struct Options {
    /// The parameter sets
    #[arg(long, value_delimiter = ',', default_value = "512,768,1024")]
    #[arg(value_parser = ["512", "768", "1024"])]
    levels: Vec<String>,
    /// Timings in each test
    #[arg(long, default_value_t = 100_000)]
    #[arg(value_parser = value_parser!(u32).range(1_000..=100_000_000))]
    samples: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let harness = harness::native("release")?;
    for level in &options.levels {
        let samples = options.samples.to_string();
        process::show(Command::new(&harness).args(["timing", level, &samples]))?;
    }
    Ok(())
}
