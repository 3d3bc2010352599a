//! Evidence that no branch, address or division in the release code depends on a secret.

pub(crate) mod division;
mod memcheck;
mod trace;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::harness::Build;

const OPT_LEVELS: [&str; 2] = ["3", "s"];

#[derive(Args)]
pub struct Options {
    /// Run only this check
    check: Option<Check>,
    /// Trace AVX-512 in Bochs even if this CPU has it
    #[arg(long)]
    bochs: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    /// Track secrets through the portable and AVX2 code
    Valgrind,
    /// Compare the branches and addresses of the AVX-512 code on several secrets
    Trace,
    /// Scan every backend's machine code
    Division,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let wanted = |check| options.check.is_none_or(|only| only == check);
    for opt_level in OPT_LEVELS {
        let [x86_64, aarch64] = ["x86_64", "aarch64"].map(|arch| Build { arch, opt_level });
        if wanted(Check::Valgrind) {
            memcheck::check(x86_64, &["portable", "avx2"])?;
        }
        if wanted(Check::Division) {
            division::check(x86_64, &["portable", "avx2", "avx512"])?;
            division::check(aarch64, &["portable", "neon"])?;
        }
    }
    if wanted(Check::Trace) {
        let arch = "x86_64";
        trace::check(
            &OPT_LEVELS.map(|opt_level| Build { arch, opt_level }),
            options.bochs,
        )?;
    }
    Ok(())
}
