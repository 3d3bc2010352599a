//! ML-KEM, ML-DSA and SHA-3 by themselves on the emulated Cortex-M4: their results, and their cost.

mod acvp;
mod bench;
mod countermeasures;
mod counts;
mod division;
mod dsa;
mod secrets;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::bench::Bench;
use super::Image;
use crate::process;
use crate::vectors::report;

pub(super) const PROGRAM: &str = "kem-bench";
const SETS: [&str; 3] = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"];
const BACKEND: &str = "cortex-m4";
/// For any operation of any set, without a countermeasure.
const MAX_INSTRUCTIONS: u32 = 1_300_000;

/// `vectors` is the folder that holds acvp/.
pub(super) fn run(vectors: &Path) -> Result<()> {
    let image = Image::build(PROGRAM, "bench")?;
    println!("\n{PROGRAM} on an emulated STM32F405, in instructions and bytes.");
    println!("{}", counts::HEADING);
    for set in SETS {
        let counts = counts::measure(&image, set, BACKEND)?;
        let is_within = counts.iter().all(|&count| count <= MAX_INSTRUCTIONS);
        ensure!(
            is_within,
            "{set} takes over {MAX_INSTRUCTIONS} instructions"
        );
    }
    let listing = disassemble(&image)?;
    division::check(&listing)?;
    secrets::check_link_register(&listing)?;
    secrets::check_branches(&image)?;

    let (bench, dir) = (&mut Bench::start(&image)?, &vectors.join("acvp"));
    let passed = bench
        .run(&format!("test kernels {BACKEND}"), [&[], &[]])?
        .output;
    let passed = passed.first().map_or(0, |&count| count.into());
    report(&format!("the kernels' tests, {BACKEND}"), passed)?;
    acvp::check_hashes(bench, dir, BACKEND)?;
    acvp::check_mlkem(bench, dir, BACKEND)?;
    dsa::run(&image, dir)?;
    countermeasures::run(&image, dir)
}

fn disassemble(image: &Image) -> Result<String> {
    // It reads 32-bit Arm code too.
    let mut objdump = Command::new("aarch64-linux-gnu-objdump");
    objdump.args(["--disassemble", "--demangle", "--no-show-raw-insn"]);
    let listing = process::run(objdump.arg(&image.0)).context("this needs AArch64's binutils")?;
    Ok(listing.stdout)
}
