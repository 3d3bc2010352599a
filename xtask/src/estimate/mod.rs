//! `llvm-mca`'s estimate of each x86 kernel, for CPUs that are not at hand.

mod trace;

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::NamedTempFile;

use self::trace::Function;
use crate::{process, workspace};

const ITERATIONS: u32 = 20;

/// A row: its name, then the functions that make it up on AVX2 and on AVX-512.
/// A function is named by fragments of its symbol, between `*`s.
#[rustfmt::skip]
const KERNELS: &[(&str, &[&str], &[&str])] = &[
    ("Keccak-f, all lanes (4 / 8)", &["avx2::four_lanes::<0>"], &["avx512::permute::<8>"]),
    ("Keccak-f, 4 lanes", &["avx2::four_lanes::<0>"], &["avx512::permute::<4>"]),
    ("Keccak-f, 1 lane", &["avx2::one_lane"], &["avx512::permute::<4>"]),
    ("Rejection sampling, one block", &["avx2::sample::uniform"], &["avx512::sample::uniform"]),
    ("Noise, η = 2", &["avx2::sample::noise_eta2"], &["avx512::sample::noise::<4>"]),
    ("NTT", &["avx2::ntt::forward", "avx2::ntt::last_five_layers"], &["avx512::ntt::forward::<false>"]),
    ("NTT of noise", &["avx2::ntt::forward_of_noise", "avx2::ntt::last_five_layers"], &["avx512::ntt::forward::<true>"]),
    ("Twist", &["Avx2 as*::twist::{closure#0}>"], &["Avx512 as*::twist::{closure#0}>"]),
    ("Inner product, k = 3", &["avx2::ntt::inner_product::<3>"], &["avx512::ntt::inner_product::<3>"]),
    ("Inverse NTT", &["avx2::ntt::inverse"], &["avx512::ntt::inverse"]),
    ("Compress, d = 10", &["avx2::pack::compress::<10>"], &["avx512::pack::compress::<10>"]),
    ("Decompress, d = 10", &["avx2::pack::decompress::<10>"], &["avx512::pack::decompress::<10>"]),
    ("Encode, d = 12", &["avx2::pack::encode"], &["avx512::pack::encode"]),
    ("Decode, d = 12", &["avx2::pack::decode"], &["avx512::pack::decode"]),
];

/// A row of ML-DSA's, which every backend has under one name: the method of `Kernels` with its
/// closure, and the length of that closure's slices.
#[rustfmt::skip]
const ML_DSA_KERNELS: &[(&str, &str, u64)] = &[
    ("NTT", "ntt::{closure#1}", 256),
    ("inner product, ℓ = 4", "inverse_ntt_of_product::{closure#0}", 4),
    ("inverse NTT", "inverse_ntt_of_product::{closure#2}", 256),
    ("sum of 31 windows", "add_product<1>::{closure#0}", 31),
    ("unpack, 18 bits", "unpack<18>::{closure#0}", 576),
    ("HighBits", "high_bits::{closure#0}", 256),
    ("bound of LowBits", "low_bits_are_within::{closure#0}", 256),
    ("bound of z", "is_within::{closure#0}", 256),
];

#[derive(Args)]
pub(crate) struct Options {
    /// The CPU models, by LLVM's names
    #[arg(long, value_delimiter = ',', default_value = "sapphirerapids,znver4")]
    cpus: Vec<String>,
    /// What follows `llvm-mca` and `llvm-objdump` in the programs' names
    #[arg(long, default_value = "-19", allow_hyphen_values = true)]
    llvm_suffix: String,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_arch = "x86_64"), "this needs an x86-64 host");
    let functions = Function::parse_all(&disassembly(options)?);
    println!("Estimates from llvm-mca, not measurements: cycles per call, AVX2 / AVX-512.\n");
    println!("| Kernel | Instructions | {} |", options.cpus.join(" | "));
    println!("|---|---:|{}", "---:|".repeat(options.cpus.len()));
    for (name, avx2, avx512) in KERNELS {
        let [avx2, avx512] = [avx2, avx512].map(|names| executed(&functions, names, None));
        print_row(options, name, &avx2?, &avx512?)?;
    }
    for &(name, closure, length) in ML_DSA_KERNELS {
        let [avx2, avx512] = ["Avx2", "Avx512"].map(|token| {
            let name = format!("::call*{token} as kemlane_mldsa::kernels::Kernels>::{closure}>");
            executed(&functions, &[&name], Some(length))
        });
        print_row(options, &format!("ML-DSA: {name}"), &avx2?, &avx512?)?;
    }
    Ok(())
}

fn print_row(options: &Options, name: &str, avx2: &[&str], avx512: &[&str]) -> Result<()> {
    print!("| {name} | {} / {} |", avx2.len(), avx512.len());
    for cpu in &options.cpus {
        let (avx2, avx512) = (cycles(options, cpu, avx2)?, cycles(options, cpu, avx512)?);
        print!(" {avx2} / {avx512} |");
    }
    println!();
    Ok(())
}

/// A release build that holds every kernel, with generic arguments in its symbols.
fn disassembly(options: &Options) -> Result<String> {
    let target = workspace::root().join("target/estimate");
    let mut cargo = workspace::cargo();
    cargo.args("build --release --package=kemlane-mlkem --example=batch".split(' '));
    cargo.args(["--package=kemlane-mldsa", "--example=sign"]);
    cargo.env("CARGO_TARGET_DIR", &target);
    process::show(cargo.env("RUSTFLAGS", "-C symbol-mangling-version=v0"))?;
    let mut objdump = Command::new(format!("llvm-objdump{}", options.llvm_suffix));
    objdump.args([
        "--disassemble",
        "--demangle",
        "--no-show-raw-insn",
        "-Mintel",
    ]);
    objdump.args(["batch", "sign"].map(|name| target.join("release/examples").join(name)));
    Ok(process::run(&mut objdump)?.stdout)
}

/// The instructions that one call of each of the named functions executes.
fn executed<'a>(
    functions: &'a [Function],
    names: &[&str],
    length: Option<u64>,
) -> Result<Vec<&'a str>> {
    let mut instructions = Vec::new();
    for name in names {
        let function = functions.iter().find(|function| function.is_named(name));
        let function = function.with_context(|| format!("the build has no function {name}"))?;
        instructions.extend(
            function
                .trace(length)
                .with_context(|| format!("in {name}"))?,
        );
    }
    Ok(instructions)
}

fn cycles(options: &Options, cpu: &str, instructions: &[&str]) -> Result<u32> {
    let source = NamedTempFile::new()?;
    fs::write(
        &source,
        format!(".intel_syntax noprefix\n{}\n", instructions.join("\n")),
    )?;
    let report = process::run(
        Command::new(format!("llvm-mca{}", options.llvm_suffix))
            .args([format!("-mcpu={cpu}"), format!("-iterations={ITERATIONS}")])
            .args(["-all-views=false", "-summary-view"])
            .arg(source.path()),
    )?;
    let total = report
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("Total Cycles:"));
    let total: u32 = total
        .context("llvm-mca gave no cycle count")?
        .trim()
        .parse()?;
    Ok(total / ITERATIONS)
}
