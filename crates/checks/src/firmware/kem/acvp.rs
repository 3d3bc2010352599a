//! NIST's ML-KEM, SHA-3 and SHAKE cases.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::bench::Bench;
use crate::vectors::case::{Case, acvp_cases};
use crate::vectors::{entries, report};

const FILE: &str = "internalProjection.json";

/// `variant` is the last word of each command.
pub(super) fn check_mlkem(bench: &mut Bench, dir: &Path, variant: &str) -> Result<()> {
    let mut passed = 0;
    for folder in ["ML-KEM-keyGen-FIPS203", "ML-KEM-encapDecap-FIPS203"] {
        for case in acvp_cases(&dir.join(folder).join(FILE))? {
            check_mlkem_case(bench, &case, variant)
                .with_context(|| format!("{folder}, {variant}, case {:?}", case.0.get("tcId")))?;
            passed += 1;
        }
    }
    report(&format!("ACVP's ML-KEM, {variant}"), passed)
}

fn check_mlkem_case(bench: &mut Bench, case: &Case, variant: &str) -> Result<()> {
    let set = case.0.get("parameterSet").context("no parameter set")?;
    let mut ask = |operation, first, second: Vec<u8>| {
        let command = format!("{operation} {set} {variant}");
        bench.ask(&command, [&case.bytes(first)?, &second])
    };
    let (reply, outputs): (_, &[_]) = match case.0.get("function").map(String::as_str) {
        None => (ask("generate", "d", case.bytes("z")?)?, &["ek", "dk"]),
        Some("encapsulation") => (ask("encapsulate", "ek", case.bytes("m")?)?, &["c", "k"]),
        Some("decapsulation") => (ask("decapsulate", "dk", case.bytes("c")?)?, &["k"]),
        Some("encapsulationKeyCheck") => (ask("encapsulate", "ek", vec![0; 32])?, &[]),
        Some("decapsulationKeyCheck") => {
            let len = match set.as_str() {
                "ML-KEM-512" => 768,
                "ML-KEM-768" => 1088,
                _ => 1568,
            };
            (ask("decapsulate", "dk", vec![0; len])?, &[])
        }
        Some(other) => bail!("the unknown function {other:?}"),
    };
    let (valid, error) = (!case.is("testPassed", "false"), reply.error);
    ensure!(
        error.is_empty() == valid,
        "valid: {valid}; error: {error:?}"
    );
    let expected: Result<Vec<_>> = outputs.iter().map(|field| case.bytes(field)).collect();
    let is_right = outputs.is_empty() || reply.output == expected?.concat();
    ensure!(is_right, "the wrong output");
    Ok(())
}

pub(super) fn check_hashes(bench: &mut Bench, dir: &Path, backend: &str) -> Result<()> {
    for name in ["SHA3-256", "SHA3-512", "SHAKE-128", "SHAKE-256"] {
        let mut passed = 0;
        for folder in entries(dir, |folder| folder.starts_with(name))? {
            for case in acvp_cases(&folder.join(FILE))? {
                let (mut message, digest) = (case.bytes("msg")?, case.bytes("md")?);
                let bits: usize = case.0.get("len").context("no length")?.parse()?;
                message.truncate(bits / 8);
                let len = u16::try_from(digest.len())?.to_be_bytes();
                let reply = bench.run(&format!("hash {name} {backend}"), [&message, &len])?;
                let id = case.0.get("tcId");
                ensure!(reply.output == digest, "{name}, case {id:?} is wrong");
                passed += 1;
            }
        }
        report(&format!("ACVP's {name}, {backend}"), passed)?;
    }
    Ok(())
}
