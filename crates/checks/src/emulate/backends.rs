//! The public test data and the SIMD crates' tests, on AVX-512 and on NEON.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::timed;
use crate::bochs::{self, LIMIT};
use crate::harness::Build;
use crate::process::{self, Process};

/// Each crate under `crates/`, and its tests. Unit tests have the crate's name.
const TESTS: [(&str, &[&str]); 9] = [
    ("cpu", &["kemlane_cpu"]),
    ("keccak", &["kemlane_keccak", "hashes"]),
    (
        "mlkem",
        &[
            "kemlane_mlkem",
            "api",
            "differential",
            "experimental",
            "stack",
        ],
    ),
    ("mldsa", &["kemlane_mldsa", "api", "differential", "stack"]),
    ("x25519", &["kemlane_x25519", "stack"]),
    ("sha2", &["kemlane_sha2"]),
    ("hashtree", &["messages"]),
    ("slhdsa", &["stack"]),
    ("xmss", &["xmss"]),
];

/// QEMU runs one program, and cannot follow this test into the next.
const RESTARTS_ITSELF: &str = "the_environment_forces_a_backend_or_fails";

/// The model and the peer would take minutes. The vectors cover these sets.
const TOO_SLOW: &str = "--skip ml_dsa_65 --skip ml_dsa_87";

/// For a run with every SLH-DSA case, which is some 50 million hashes.
const LONG_LIMIT: Duration = Duration::from_secs(4 * 3600);

/// QEMU's name for a CPU, and whether it has the SHA-3 instructions. Each permutes in its own way.
const ARM_CPUS: [(&str, bool); 3] = [
    ("max,sve=off,pauth=off", true),
    ("neoverse-n1", false),
    ("cortex-a72", false),
];

pub(super) fn avx512(vectors: &Path, always_emulate: bool, all_slh_dsa: bool) -> Result<()> {
    let is_native = bochs::is_native("avx512") && !always_emulate;
    let suite = Suite::build("x86_64", "avx512", vectors, all_slh_dsa || is_native)?;
    timed("avx512 fails on a CPU without it", || {
        let (status, output) = suite.start(&["qemu-x86_64", "-cpu", "Haswell"])?.finish()?;
        ensure!(!status.success(), "it passed: {output}");
        output.require("avx512, which this CPU cannot run")
    })?;
    if is_native {
        return timed("avx512, natively", || suite.passes(suite.start(&[])?));
    }
    timed("avx512, in Bochs", || {
        suite.passes(bochs::start(suite.folder.path(), suite.limit)?)
    })
}

pub(super) fn neon(vectors: &Path, all_slh_dsa: bool) -> Result<()> {
    let suite = Suite::build("aarch64", "neon", vectors, all_slh_dsa)?;
    if bochs::is_native("neon") {
        timed("neon, natively", || suite.passes(suite.start(&[])?))?;
    }
    for (cpu, has_sha3) in ARM_CPUS {
        let with = if has_sha3 { "with" } else { "without" };
        timed(&format!("neon, in QEMU, {with} SHA-3, on {cpu}"), || {
            suite.passes(suite.start(&["qemu-aarch64", "-cpu", cpu])?)?;
            let ran = suite.runs_sha3_instructions(cpu)?;
            ensure!(ran == has_sha3, "SHA-3 instructions ran: {ran}");
            Ok(())
        })?;
    }
    Ok(())
}

/// A folder of static programs and test data, with a script that runs them all on one backend.
struct Suite {
    folder: TempDir,
    backend: &'static str,
    tests: Vec<String>,
    limit: Duration,
}

impl Suite {
    fn build(
        arch: &'static str,
        backend: &'static str,
        vectors: &Path,
        all_slh_dsa: bool,
    ) -> Result<Self> {
        let packages = TESTS.map(|(name, _)| format!("--package=kemlane-{name}"));
        let packages = packages.each_ref().map(String::as_str);
        let build = Build {
            arch,
            opt_level: "3",
        };
        let artifacts = build.plain(&[&packages[..], &["--bins", "--tests"]].concat())?;
        let folder = TempDir::new()?;
        let inside = |name: &str| folder.path().join(name);

        fs::copy(artifacts.program("harness")?, inside("harness"))?;
        let mut tests = Vec::new();
        for (package, names) in TESTS {
            for name in names {
                let file = format!("{package}-{name}");
                fs::copy(artifacts.test(package, name)?, inside(&file))?;
                tests.push(file);
            }
        }
        for data in ["acvp", "hackathon", "lamps"] {
            symlink(vectors.join(data), inside(data))?;
        }
        let (extent, limit) = match all_slh_dsa {
            true => ("all", LONG_LIMIT),
            false => ("sample", LIMIT),
        };
        // The tests take whichever backends they find. The harness goes first, since it insists.
        let script = format!(
            r#"set -e
export KEMLANE_BACKEND={backend} KEMLANE_TEST_EMULATED=1
"$@" ./harness vectors .
"$@" ./harness slh-dsa . {extent}
for test in {}; do
    case $test in mldsa-differential) only="{TOO_SLOW}" ;; xmss-xmss) only=the_models ;; *) only= ;; esac
    "$@" ./$test --show-output --skip {RESTARTS_ITSELF} $only
done
"#,
            tests.join(" ")
        );
        fs::write(inside("run"), script)?;
        Ok(Self {
            folder,
            backend,
            tests,
            limit,
        })
    }

    /// Runs each program through `emulator`, if there is one.
    fn start(&self, emulator: &[&str]) -> Result<Process> {
        let mut shell = Command::new("sh");
        Process::start(shell.arg("run").args(emulator).current_dir(&self.folder))
    }

    fn passes(&self, run: Process) -> Result<()> {
        let output = run.within(self.limit).succeed()?;
        output.require(&format!("backend {}\n", self.backend))?;
        // The stack test names each backend that it measures.
        output.require(&format!("ML-KEM-1024 {} ", self.backend))?;
        if self.backend == "avx512" {
            output.require("X25519 on IFMA")?;
        }
        let results = output.stdout.lines().filter_map(|line| {
            let (count, _) = line.strip_prefix("test result: ok. ")?.split_once(' ')?;
            count.parse().ok().filter(|&count: &usize| count > 0)
        });
        let counts: Vec<_> = results.collect();
        ensure!(
            counts.len() == self.tests.len(),
            "some tests did not run: {output}"
        );
        let vectors = output
            .stdout
            .lines()
            .filter(|line| line.contains(" passed  "));
        vectors.for_each(|line| println!("{line}"));
        for (count, test) in counts.iter().zip(&self.tests) {
            println!("{count:>6} passed  tests in {test}");
        }
        Ok(())
    }

    /// Whether QEMU's log of the code that it reaches has an opcode of the SHA-3 extension.
    fn runs_sha3_instructions(&self, cpu: &str) -> Result<bool> {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.args(["-cpu", cpu, "-d", "in_asm", "./keccak-hashes"]);
        let log = process::run(qemu.current_dir(&self.folder))?.stderr;
        // A line reads `ADDRESS:  OPCODE  ...`. EOR3, RAX1, XAR and BCAX start with 0xce.
        Ok(log
            .lines()
            .any(|line| line.starts_with("0x") && line.contains(":  ce")))
    }
}
