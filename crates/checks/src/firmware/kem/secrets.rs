//! Secrets must stay out of branches, and out of the registers that the assembly leaves.

use anyhow::{Result, ensure};
use kemlane_mlkem::Countermeasure;

use super::bench::Bench;
use super::{BACKEND, SETS, counts};
use crate::constant_time::division::parse;
use crate::firmware::Image;

/// Each fills z, m and a forged ŝ. The last makes every coefficient of ŝ need reducing.
const SECRETS: [u8; 3] = [0x00, 0x6b, 0xff];

const ASSEMBLY: [&str; 3] = ["permute", "ntt::forward::run", "ntt::inverse::run"];

/// Each routine computes in `lr`, and returns by a `pop` that does not restore it.
pub(super) fn check_link_register(listing: &str) -> Result<()> {
    let code = parse(listing);
    for name in ASSEMBLY.map(|name| format!("cortex_m4::{name}")) {
        let lines = code.iter().filter(|line| line.function.ends_with(&name));
        let last_write = (lines.map(|line| line.text)).rfind(|text| text.contains("\tlr,"));
        let is_cleared = last_write == Some("mov.w\tlr, #0");
        ensure!(is_cleared, "{name} leaves a secret in lr: {last_write:?}");
    }
    Ok(())
}

/// Valgrind cannot run here. Instead, other secrets must take exactly as many instructions.
/// That misses branches with equal arms, and addresses.
pub(super) fn check_branches(image: &Image) -> Result<()> {
    let mut cases = Vec::from(SETS.map(|set| (set, BACKEND)));
    cases.extend(Countermeasure::ALL.iter().map(|it| (SETS[0], it.name())));
    let measure = |d, secret| -> Result<Vec<_>> {
        // A fresh start repeats the countermeasures' random numbers.
        let bench = &mut Bench::start(image)?;
        (cases.iter().map(|&case| count(bench, case, d, secret))).collect()
    };

    let expected = measure(0, SECRETS[0])?;
    for &secret in &SECRETS[1..] {
        for ((case, actual), expected) in cases.iter().zip(measure(0, secret)?).zip(&expected) {
            ensure!(
                actual == *expected,
                "{case:?} branches on a secret: {actual:?} instructions, and {expected:?}"
            );
        }
    }
    // Rejection sampling does branch, on the public key.
    let is_seen = measure(1, SECRETS[0])? != expected;
    ensure!(
        is_seen,
        "the counts miss the branches of rejection sampling"
    );
    println!("Other secrets take as many instructions, with each set and each countermeasure.");
    Ok(())
}

/// Key generation, encapsulation, and two decapsulations. `d` alone decides the public key.
fn count(bench: &mut Bench, (set, variant): (&str, &str), d: u8, secret: u8) -> Result<[u32; 4]> {
    let mut run = |operation, first: &[u8], second: &[u8]| {
        bench.run(&format!("{operation} {set} {variant}"), [first, second])
    };
    let pair = run("generate", &[d; 32], &[secret; 32])?;
    let (ek, dk) = counts::split_keys(&pair.output);
    let sent = run("encapsulate", ek, &[secret; 32])?;
    let (c, shared) = counts::split_secret(&sent.output);

    // One secret's ciphertext is rejected where the others' are accepted.
    let mut c = c.to_vec();
    c[0] ^= u8::from(secret == 0);
    let received = run("decapsulate", dk, &c)?;
    let is_accepted = received.output == shared;
    ensure!(is_accepted == (secret != 0), "{set}: the wrong verdict");

    let mut forged = dk.to_vec();
    forged[..ek.len() - 32].fill(secret);
    let rejected = run("decapsulate", &forged, &c)?;
    Ok([&pair, &sent, &received, &rejected].map(|reply| reply.instructions))
}
