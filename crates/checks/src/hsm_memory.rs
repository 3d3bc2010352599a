//! Runs the one test of `--hsm` that is too slow for `cargo test`.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::process::Process;
use crate::workspace::{self, Artifacts};

pub(crate) fn run() -> Result<()> {
    let mut cargo = workspace::cargo();
    cargo.args(["test", "--no-run", "--workspace", "--test", "cli"]);
    let mut test = Command::new(Artifacts::of(&mut cargo)?.test("cli", "cli")?);
    test.args(["--ignored", "--nocapture", "hsm::memory"]);
    let limit = Duration::from_mins(10);
    let output = Process::start(&mut test)?.within(limit).succeed()?;
    print!("{}", output.stdout);
    output.require("1 passed")
}
