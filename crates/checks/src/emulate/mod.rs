//! The backends and the CPUs that this machine may lack.

mod backends;
mod dispatch;

use std::panic::resume_unwind;
use std::thread;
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
    let avx512 = || match wanted(Check::Avx512) {
        true => backends::avx512(&options.data.folder()?, options.bochs, options.all_slh_dsa),
        false => Ok(()),
    };
    // Bochs keeps one core busy for minutes, so the rest takes the other.
    thread::scope(|scope| {
        let avx512 = scope.spawn(avx512);
        if wanted(Check::Dispatch) {
            dispatch::check()?;
        }
        if wanted(Check::Neon) {
            backends::neon(&options.data.folder()?, options.all_slh_dsa)?;
        }
        avx512.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

fn timed(what: &str, check: impl FnOnce() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    check().map_err(|error| error.context(what.to_owned()))?;
    println!("ok      {what} ({:.0?})", start.elapsed());
    Ok(())
}
