//! Runs the tracer on AVX-512, which Valgrind cannot run: natively, or else in Bochs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::bochs;
use crate::harness::Build;
use crate::process::{self, Process};

/// A leak's name, what the tracer must call it, and words from the name of the function to blame.
/// Those in the library show that its AVX-512 code is what is traced.
const LEAKS: [(&str, &str, &[&str]); 6] = [
    ("vector_branch", "branch", &["planted::vector_branch"]),
    ("vector_index", "access", &["planted::vector_index"]),
    ("gather", "access", &["planted::gather"]),
    ("masked_store", "access", &["planted::masked_store"]),
    ("ml-kem-rho", "", &["kemlane_mlkem", "avx512"]),
    ("ml-dsa-rho", "", &["kemlane_mldsa", "avx512"]),
];

/// All builds share one boot of the emulator.
pub(super) fn check(builds: &[Build], always_emulate: bool) -> Result<()> {
    let is_native = bochs::is_native("avx512") && !always_emulate;
    let (place, secrets, emulated) = match is_native {
        true => ("natively", 32, ""),
        false => ("in Bochs", 2, "KEMLANE_TEST_EMULATED=1"),
    };
    let (folder, leaks) = (TempDir::new()?, LEAKS.map(|(name, ..)| name).join(" "));
    let tracer = |build: &Build| folder.path().join(format!("tracer-{}", build.opt_level));
    for build in builds {
        fs::copy(build.tracer()?, tracer(build))?;
    }
    let levels: Vec<_> = builds.iter().map(|build| build.opt_level).collect();
    let script = format!(
        "set -e
export KEMLANE_BACKEND=avx512 {emulated}
for level in {}; do
    ./tracer-$level leaks {leaks}
    ./tracer-$level operations {secrets}
done
",
        levels.join(" ")
    );
    fs::write(folder.path().join("run"), script)?;
    let start = Instant::now();
    let run = match is_native {
        true => Process::start(&mut process::command(&folder, "sh", "run")),
        false => bochs::start(folder.path(), bochs::LIMIT),
    };
    let output = run?.within(bochs::LIMIT).succeed()?;
    println!("Traced avx512 {place}, in {:.0?}.", start.elapsed());

    let runs: Vec<_> = output.stdout.split("backend avx512\n").skip(1).collect();
    ensure!(runs.len() == 2 * builds.len(), "not on avx512: {output}");
    for (build, [leaks, operations]) in builds.iter().zip(runs.as_chunks().0) {
        let context = || format!("traces, {build}");
        require_leaks(leaks, &tracer(build)).with_context(context)?;
        let words = require_equal(operations, &tracer(build)).with_context(context)?;
        println!(
            "ok      trace, {build}, avx512: {} traces of {words} words in all are equal for \
             {secrets} secrets, and {} planted leaks are found",
            operations.lines().count(),
            LEAKS.len(),
        );
    }
    Ok(())
}

fn require_leaks(leaks: &str, tracer: &Path) -> Result<()> {
    ensure!(leaks.lines().count() == LEAKS.len(), "{leaks}");
    for (line, (name, kind, function)) in leaks.lines().zip(LEAKS) {
        let blamed = with_function(line, tracer)?.to_lowercase();
        ensure!(
            blamed.starts_with(&format!("{name}: a secret decides the {kind}"))
                && function.iter().all(|word| blamed.contains(word)),
            "expected {function:?} to be blamed, but {blamed}"
        );
    }
    Ok(())
}

/// Counts the words in the traces.
fn require_equal(operations: &str, tracer: &Path) -> Result<usize> {
    let (mut words, mut found) = (0, Vec::new());
    for line in operations.lines() {
        match line.split_once(" words are equal: ") {
            Some((count, _)) => words += count.parse::<usize>()?,
            None => found.push(with_function(line, tracer)?),
        }
    }
    ensure!(found.is_empty(), "{found:#?}");
    ensure!(words > 0, "nothing was traced");
    Ok(words)
}

/// Takes a line that ends with an instruction's address.
fn with_function(line: &str, tracer: &Path) -> Result<String> {
    let (_, address) = line.rsplit_once(" at ").context(line.to_owned())?;
    let mut addr2line = Command::new("addr2line");
    addr2line.args(["--functions", "--demangle", address, "--exe"]);
    let place = process::run(addr2line.arg(tracer)).context("this needs binutils")?;
    let function = place.stdout.lines().next().unwrap_or_default();
    Ok(format!("{line}, in {function}"))
}
