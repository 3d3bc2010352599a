//! The instructions and the stack of each ML-KEM operation.

use anyhow::{Result, ensure};

use super::bench::Bench;
use crate::firmware::Image;

pub(super) const HEADING: &str =
    "Set          Variant            Generate  Encapsulate  Decapsulate  Peak stack";

/// Rejection sampling makes the counts depend on the public key.
const KEYS: u8 = 5;

/// Prints a row of the table. Returns the most that each operation took, over a few fixed keys.
pub(super) fn measure(image: &Image, set: &str, variant: &str) -> Result<[u32; 3]> {
    // A fresh start, for the sake of the peak stack.
    let mut bench = Bench::start(image)?;
    let mut run = |operation, first: &[u8], second: &[u8]| {
        bench.run(&format!("{operation} {set} {variant}"), [first, second])
    };
    let (mut most, mut stack) = ([0; 3], 0);
    for key in 0..KEYS {
        let pair = run("generate", &[key; 32], &[!key; 32])?;
        let (ek, dk) = split_keys(&pair.output);
        let sent = run("encapsulate", ek, &[key; 32])?;
        let (c, secret) = split_secret(&sent.output);
        let received = run("decapsulate", dk, c)?;
        ensure!(received.output == secret, "{set}, {variant}: two secrets");
        stack = received.peak_stack;
        for (most, reply) in most.iter_mut().zip([&pair, &sent, &received]) {
            ensure!(reply.instructions > 0, "the counter does not run");
            *most = reply.instructions.max(*most);
        }
    }
    let [generate, encapsulate, decapsulate] = most;
    println!(
        "{set:<11}  {variant:<16}  {generate:>9}  {encapsulate:>11}  {decapsulate:>11}  {stack:>10}"
    );
    Ok(most)
}

/// ek ‖ dk. FIPS 203 table 3: dk has twice the bytes of ek, and 32 more.
pub(super) fn split_keys(output: &[u8]) -> (&[u8], &[u8]) {
    output.split_at(output.len().saturating_sub(32) / 3)
}

/// c ‖ K.
pub(super) fn split_secret(output: &[u8]) -> (&[u8], &[u8]) {
    output.split_at(output.len().saturating_sub(32))
}
