//! Looks for division in the linked image, since the Cortex-M4's time for one depends on its operands.

use anyhow::{Result, ensure};

use crate::constant_time::division::{divides, parse};

/// The crates that hold secrets, and the program into which they may be inlined.
const SECRET: [&str; 5] = [
    "kemlane_cpu",
    "kemlane_keccak",
    "kemlane_mlkem",
    "kemlane_mldsa",
    "kem_bench",
];
/// These divide, so the scan must find them.
const TESTS: &str = "kemlane_mlkem::kernels::tests";

pub(super) fn check(listing: &str) -> Result<()> {
    let mut code = parse(listing);
    code.retain(|line| SECRET.iter().any(|name| line.function.contains(name)));
    let has_backend = code.iter().any(|line| line.function.contains("cortex_m4"));
    ensure!(has_backend, "the image has no Cortex-M4 code");

    // A wide division is a call, to `__aeabi_uldivmod` for one.
    let calls_helper = |text: &str| text.contains("<__") && text.contains("div");
    let (in_tests, found): (Vec<_>, Vec<_>) = (code.iter())
        .filter(|line| divides(line.text) || calls_helper(line.text))
        .map(|line| format!("{}: {}", line.function, line.text))
        .partition(|line| line.contains(TESTS));
    ensure!(!in_tests.is_empty(), "the scan missed the tests' divisions");
    ensure!(found.is_empty(), "the firmware divides: {found:#?}");
    println!(
        "No division in {} lines of ML-KEM, ML-DSA and Keccak, but for their tests.",
        code.len()
    );
    Ok(())
}
