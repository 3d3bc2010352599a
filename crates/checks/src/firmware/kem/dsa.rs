//! ML-DSA without an allocator: ACVP's cases, and what each operation costs.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::BACKEND;
use super::bench::{Bench, Reply};
use crate::firmware::Image;
use crate::vectors::case::{Case, acvp_cases, acvp_cases_with_answers};
use crate::vectors::report;

/// Each set, and the length of its public key.
const SETS: [(&str, usize); 3] = [
    ("ML-DSA-44", 1312),
    ("ML-DSA-65", 1952),
    ("ML-DSA-87", 2592),
];
/// The number of attempts varies widely between messages.
const MESSAGES: u8 = 40;

/// `dir` holds the ACVP cases.
pub(super) fn run(image: &Image, dir: &Path) -> Result<()> {
    println!("\nML-DSA, emulated: mean instructions, and peak stack in bytes.");
    println!("Set         Generate   Stack       Sign   Stack     Verify   Stack");
    for (set, public_len) in SETS {
        measure(image, set, public_len)?;
    }
    let bench = &mut Bench::start(image)?;
    let projection = |name: &str| acvp_cases(&dir.join(name).join("internalProjection.json"));
    for (operation, mut cases) in [
        ("generate", projection("ML-DSA-keyGen-FIPS204")?),
        (
            "sign",
            acvp_cases_with_answers(&dir.join("ML-DSA-sigGen-FIPS204"))?,
        ),
        ("verify", projection("ML-DSA-sigVer-FIPS204")?),
    ] {
        // Pre-hashing changes only M′, by code that every backend shares.
        cases.retain(|case| !case.is("preHash", "preHash"));
        for case in &cases {
            check(bench, operation, case)
                .with_context(|| format!("ML-DSA {operation}, case {:?}", case.0.get("tcId")))?;
        }
        let what = format!("ACVP's ML-DSA, {operation}, but for pre-hashing, {BACKEND}");
        report(&what, cases.len())?;
    }
    Ok(())
}

fn check(bench: &mut Bench, operation: &str, case: &Case) -> Result<()> {
    let set = case.0.get("parameterSet").context("no parameter set")?;
    let joined = |first, second| anyhow::Ok([case.bytes(first)?, case.bytes(second)?].concat());
    let (first, second, expected) = match operation {
        "generate" => (case.bytes("seed")?, Vec::new(), joined("pk", "sk")?),
        "sign" => {
            let rnd = case.bytes("rnd").unwrap_or(vec![0; 32]);
            let input = [case.bytes("sk")?, rnd].concat();
            (input, message(case)?, case.bytes("signature")?)
        }
        _ => (joined("pk", "signature")?, message(case)?, Vec::new()),
    };
    let reply = bench.ask(&format!("{operation} {set} {BACKEND}"), [&first, &second])?;
    let (valid, error) = (!case.is("testPassed", "false"), reply.error);
    ensure!(
        error.is_empty() == valid,
        "valid: {valid}; error: {error:?}"
    );
    ensure!(reply.output == expected, "the wrong output");
    Ok(())
}

fn message(case: &Case) -> Result<Vec<u8>> {
    if case.is("externalMu", "true") {
        return Ok([vec![1], case.bytes("mu")?].concat());
    }
    let mut input = vec![0];
    if case.is("signatureInterface", "external") {
        let context = case.bytes("context")?;
        input.extend([0, context.len().try_into()?]);
        input.extend(context);
    }
    Ok([input, case.bytes("message")?].concat())
}

/// Prints a row of the table.
fn measure(image: &Image, set: &str, public_len: usize) -> Result<()> {
    let mut row = set.to_owned();
    // A fresh start for each operation, for the sake of the peak stack.
    let mut run = |operation, inputs: Vec<[Vec<u8>; 2]>| -> Result<Vec<Reply>> {
        let (mut bench, command) = (Bench::start(image)?, format!("{operation} {set} {BACKEND}"));
        let replies = inputs.iter().map(|[a, b]| bench.run(&command, [a, b]));
        let replies: Vec<_> = replies.collect::<Result<_>>()?;
        let total: u64 = replies.iter().map(|it| u64::from(it.instructions)).sum();
        ensure!(total > 0, "the counter does not run");
        let stack = replies.iter().map(|it| it.peak_stack).max().unwrap_or(0);
        row += &format!("  {:>9}  {stack:>6}", total / replies.len() as u64);
        Ok(replies)
    };
    let pair = &run("generate", vec![[vec![0; 32], vec![]]])?[0].output;
    let (pk, sk) = pair.split_at_checked(public_len).context("no keys")?;
    let messages = (0..MESSAGES).map(|n| [&[0, 0, 0], &[n; 32][..]].concat());
    let to_sign = messages.clone().map(|it| [[sk, &[0; 32]].concat(), it]);
    let signed = run("sign", to_sign.collect())?.into_iter().zip(messages);
    let to_verify = signed.map(|(reply, it)| [[pk, &reply.output].concat(), it]);
    run("verify", to_verify.collect())?;
    println!("{row}");
    Ok(())
}
