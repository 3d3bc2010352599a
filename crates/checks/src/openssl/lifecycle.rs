//! Memory, threads, forks, and the stacks of threads and async jobs.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::groups::{self, GROUPS};
use super::installation::{Installation, ML_DSA, Setup};
use crate::process::{self, Process};

/// A sixth of a byte for each handshake. The allocator's caches account for some.
const MOST_GROWTH: i64 = 16 * 1024;
/// For a signal's handler, and for code that another CPU would run.
const LEAST_SPARE_STACK: u32 = 16 * 1024;
const SIGSEGV: i32 = 11;

/// A quarter each: completed, abandoned, refused by the server and refused by the client.
pub(super) fn memory(openssl: &Installation) -> Result<String> {
    let growth = |handshakes, honesty, groups: &[&str]| -> Result<i64> {
        let mut command = openssl.checks();
        command
            .args(["memory", handshakes, honesty, "MLKEM512"])
            .args(groups);
        let run = Process::start(&mut command)?.within(Duration::from_secs(600));
        let output = run.succeed()?.stdout;
        let (heap, mapped) = output.trim().split_once(' ').context("no figures")?;
        Ok(heap.parse::<i64>()?.max(0) + mapped.parse::<i64>()?.max(0))
    };
    let planted = growth("2000", "leaky", &[])?;
    ensure!(
        planted > MOST_GROWTH,
        "the planted leak showed as only {planted} bytes"
    );
    // HQC is slow, so one of its groups stands for all.
    let grown = growth("100000", "honest", &groups::names()[..=GROUPS.len()])?;
    ensure!(grown <= MOST_GROWTH, "the process grew by {grown} bytes");
    Ok(format!(
        "grew by {grown} bytes; by {planted} over 2,000 with a planted leak"
    ))
}

pub(super) fn threads(openssl: &Installation) -> Result<String> {
    let identity = if openssl.takes_signatures() {
        ML_DSA[0]
    } else {
        "P-256"
    };
    for check in ["load-in-threads", "unload-under-threads"] {
        process::run(
            openssl
                .checks()
                .args([check, identity])
                .args(groups::names()),
        )?;
    }
    Ok(format!("every group, with {identity}"))
}

pub(super) fn forks(openssl: &Installation) -> Result<String> {
    let mut count = 0;
    // P-256 draws on AWS-LC's generator, which has state.
    for group in ["X25519MLKEM768", "SecP256r1MLKEM768"] {
        let mut command = openssl.checks();
        command.args(["fork", group]).env("KEMLANE_KEY_POOL", "on");
        let parts = process::run(&mut command)?.stdout;
        let mut seen = HashSet::new();
        for part in parts.lines() {
            ensure!(seen.insert(part), "{group} sent {part} twice");
        }
        ensure!(!seen.is_empty(), "{group} sent nothing");
        count += seen.len() / 2;
    }
    Ok(format!("{count} shares and ciphertexts, no part repeated"))
}

pub(super) fn async_jobs(openssl: &Installation) -> Result<String> {
    let guarded = openssl.is_at_least(3, 2);
    if guarded {
        let (status, output) = Process::start(openssl.checks().arg("overflow"))?.finish()?;
        let caught = status.signal() == Some(SIGSEGV);
        ensure!(caught, "the guard missed a planted overflow: {output}");
    }
    process::run(
        openssl
            .checks()
            .env("KEMLANE_KEY_POOL", "on")
            .args(["async", "P-256"])
            .args(groups::names()),
    )?;
    for name in ML_DSA.into_iter().filter(|_| openssl.takes_signatures()) {
        process::run(openssl.checks().args(["async", name, "X25519MLKEM768"]))?
            .require("signed=2 verified=2\n")?;
    }
    Ok(match guarded {
        true => "on 32 KiB, with a guard that caught a planted overflow".into(),
        false => "on OpenSSL's own stacks".into(),
    })
}

pub(super) fn stack_sizes(openssl: &Installation) -> Result<String> {
    let mut cases = vec![("P-256", groups::names())];
    let signers = ML_DSA.into_iter().filter(|_| openssl.has_ml_kem());
    cases.extend(signers.map(|name| (name, vec!["MLKEM512"])));
    let mut least = u32::MAX;
    for (identity, groups) in cases {
        let output = process::run(openssl.checks().args(["stacks", identity]).args(groups))?;
        least = least.min(output.stdout.trim().parse()?);
        ensure!(least >= LEAST_SPARE_STACK, "too little is left: {output}");
    }
    Ok(format!("at least {least} bytes were left"))
}

/// The provider keeps to the first stack, and leaves the second.
pub(super) fn collector(openssl: &Installation) -> Result<String> {
    let program = openssl.compile("collector", &["-pthread", "-lgc"])?;
    for kib in ["8192", "64"] {
        process::run(openssl.command(program.clone(), Setup::Kemlane).arg(kib))?;
    }
    Ok("on threads of 8 MiB and of 64 KiB".into())
}
