//! Runs the harness under Valgrind, which reports each branch and address that a secret decides.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::harness::Build;
use crate::process::{Output, Process};

const LIMIT: Duration = Duration::from_secs(300);
/// The exit status after a report.
const REPORTED: i32 = 9;

pub(super) fn check(build: Build, backends: &[&str]) -> Result<()> {
    let harness = &build.for_memcheck()?;
    for backend in backends {
        for (leak, complaint) in [
            ("branch", "Conditional jump or move depends on"),
            ("index", "Use of uninitialised value of size"),
        ] {
            let report = valgrind(harness, backend, &["leak", leak], REPORTED)?;
            report.require(complaint)?;
            report.require(&format!("planted::{leak}"))?;
        }
        for leak in ["ml-kem-rho", "ml-dsa-rho"] {
            let report = valgrind(harness, backend, &["leak", leak], REPORTED)?;
            let path = harness.to_string_lossy();
            let stacks = report.stderr.replace(&*path, "").to_lowercase();
            let named: Vec<_> = backends.iter().filter(|b| stacks.contains(*b)).collect();
            ensure!(named == [backend], "{named:?} ran, not {backend}: {report}");
        }

        valgrind(harness, backend, &["taint"], 0)?;
        println!("ok      Valgrind, {build}, {backend}: no report but for the planted leaks");
    }
    Ok(())
}

fn valgrind(harness: &Path, backend: &str, arguments: &[&str], expected: i32) -> Result<Output> {
    let mut command = Command::new("valgrind");
    command
        .args(["--tool=memcheck", "--quiet"])
        .arg(format!("--error-exitcode={REPORTED}"))
        .arg(harness)
        .args(arguments)
        .env("KEMLANE_BACKEND", backend);
    let process = Process::start(&mut command).context("install Valgrind")?;
    process.within(LIMIT).exit_with(expected)
}
