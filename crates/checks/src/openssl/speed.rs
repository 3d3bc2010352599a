//! `openssl speed`, which tries whatever KEMs and signatures the providers list.
//!
//! A whole run takes many minutes. `-testmode` does each operation once, but stops after the first
//! algorithm of a kind, so each of ours gets a run of its own.

use anyhow::{Context, Result, bail, ensure};

use super::installation::{Folder, Installation, Setup};
use crate::process::{Output, Process};

/// The flag that `list` and `speed` both take, and the event that ends a run of that kind.
const KINDS: [(&str, &str); 2] = [
    ("-kem-algorithms", "decapsulate"),
    ("-signature-algorithms", "verify"),
];
/// It lists the most.
const SETUP: Setup = Setup::Experimental;

pub(super) fn check(openssl: &Installation) -> Result<String> {
    // 3.2 is the first to time a provider's algorithms, and 3.4 to have `-testmode`.
    if !openssl.is_at_least(3, 4) {
        let name = match openssl.is_at_least(3, 2) {
            true => "X25519MLKEM768",
            false => "ecdhx25519",
        };
        let timing = format!("speed -seconds 1 {name}");
        is_clean(&openssl.folder()?.run(SETUP, &timing)?)?;
        return Ok(name.into());
    }
    is_clean(&openssl.folder()?.run(SETUP, "speed -testmode")?)?;
    let mut count = 0;
    // In 3.5.0, `speed` signs in a way that OpenSSL's own ML-DSA and SLH-DSA refuse too.
    let kinds = if openssl.version == "3.5.0" { 1 } else { 2 };
    for (flag, event) in &KINDS[..kinds] {
        let folder = openssl.folder()?;
        is_clean(&folder.run(SETUP, &format!("speed -testmode {flag}"))?)?;
        let listing = folder.run(SETUP, &format!("list {flag}"))?.stdout;
        let ours = listing
            .lines()
            .filter_map(|it| it.strip_suffix("@ kemlane"));
        for names in ours {
            let folder = openssl.folder()?;
            try_once(&folder, names)
                .and_then(|()| folder.require_trace(&format!("event={event}")))
                .with_context(|| names.trim().to_owned())?;
            count += 1;
        }
    }
    ensure!(count > 0, "the provider lists nothing");
    Ok(format!("{count} algorithms"))
}

/// `speed` knows an algorithm by one of its names, and `list` does not say which.
fn try_once(folder: &Folder, names: &str) -> Result<()> {
    let names = names.split(['{', ',', '}', ' ']);
    for name in names.filter(|name| !name.is_empty()) {
        let mut speed = folder.command(SETUP, &format!("speed -testmode {name}"));
        let (status, output) = Process::start(&mut speed)?.finish()?;
        if !output.stderr.contains("Unknown algorithm") {
            ensure!(status.success(), "{output}");
            return is_clean(&output);
        }
    }
    bail!("`speed` knows none of its names")
}

/// `speed` exits with 0 after some failures, even in `-testmode`.
fn is_clean(output: &Output) -> Result<()> {
    let has_failed = output.stderr.to_lowercase().contains("error");
    ensure!(!has_failed && output.stderr.contains("Doing "), "{output}");
    Ok(())
}
