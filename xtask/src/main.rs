//! Developer chores: the checks and measurements that need more than `cargo test` has.
#![forbid(unsafe_code)]

mod bench;
mod interop;
mod process;
mod vectors;
mod workspace;

use anyhow::Result;
use clap::Parser;

/// Kemlane's developer chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure Kemlane beside its peers: suite `kem` or `tls`
    Bench(bench::Options),
    /// Check every backend against public test data
    Vectors(vectors::Options),
    /// Check the release binary against OpenSSL, curl, Go and Chromium
    Interop(interop::Tools),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Vectors(options) => vectors::run(&options),
        Task::Interop(tools) => interop::run(&tools),
    }
}
