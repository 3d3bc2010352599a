//! The backends and the CPUs that this machine may lack.

mod backends;
mod dispatch;

use std::time::Instant;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::vectors::Data;

#[derive(Args)]
pub struct Options {
    /// Run only this check
    check: Option<Check>,
    /// Run AVX-512 in Bochs even if this CPU has it
    #[arg(long)]
    bochs: bool,
    /// Emulate every SLH-DSA case, not a sample. In Bochs that takes about an hour
    #[arg(long)]
    all_slh_dsa: bool,
    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    /// The vectors and tests on AVX-512, natively or in Bochs
    Avx512,
    /// The vectors and tests on NEON, natively or in QEMU
    Neon,
    /// The release binary on x86-64 CPUs that lack some backend
    Dispatch,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let wanted = |check| options.check.is_none_or(|only| only == check);
    if wanted(Check::Avx512) {
        backends::avx512(&options.data.folder()?, options.bochs, options.all_slh_dsa)?;
    }
    if wanted(Check::Neon) {
        backends::neon(&options.data.folder()?, options.all_slh_dsa)?;
    }
    if wanted(Check::Dispatch) {
        dispatch::check()?;
    }
    Ok(())
}

fn timed(what: &str, check: impl FnOnce() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    check().map_err(|error| error.context(what.to_owned()))?;
    println!("ok      {what} ({:.0?})", start.elapsed());
    Ok(())
}
