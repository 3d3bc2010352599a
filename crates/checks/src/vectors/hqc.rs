//! HQC's known answers, and liboqs's digests of the whole files that they come from.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_suite::{Group, Kem};
use serde_json::Value;
use sha2::{Digest, Sha256};
use shake::{ExtendableOutput, Shake256, Update, XofReader};

use super::report;

/// The entries that the digest `all` covers.
const ENTRIES: usize = 100;
const ENTRY_SEED_LEN: u8 = 48;
const SALT_LEN: usize = 16;

pub(super) fn check(dir: &Path) -> Result<()> {
    let digests: Value = serde_json::from_str(&read(dir, "kat-digests/liboqs-kem-kats.json")?)?;
    for (name, message_len, file) in [
        ("HQC-1", 16, Some("hqc/hqc-1.rsp")),
        ("HQC-3", 24, Some("hqc/hqc-3.rsp")),
        ("HQC-5", 32, None),
    ] {
        let kem = Kem::of_group(Group::by_name(name)?).context("the group has no KEM")?;
        let mut seeds = generator(&Vec::from_iter(0..ENTRY_SEED_LEN));
        let entries = (0..ENTRIES)
            .map(|count| entry(kem, message_len, count, &seeds(ENTRY_SEED_LEN.into())))
            .collect::<Result<Vec<_>>>()?;
        if let Some(file) = file {
            compare(&entries, &read(dir, file)?, file)?;
        }
        for (which, count) in [("single", 1), ("all", ENTRIES)] {
            let digest = hex::encode(Sha256::digest(entries[..count].join("\n")));
            ensure!(
                digests[name][which] == digest,
                "{name}: our digest `{which}` is {digest}, but liboqs's is {}",
                digests[name][which]
            );
        }
        report(&format!("{name}, by liboqs's digest"), ENTRIES)?;
    }
    Ok(())
}

/// One entry of a response file. Its ciphertext has been shown to decapsulate.
fn entry(kem: &Kem, message_len: usize, count: usize, seed: &[u8]) -> Result<String> {
    let mut coins = generator(seed);
    let (pk, sk) = kem.key_pair_from_seed(&coins(kem.seed_len()))?;
    let (ct, ss) = kem.encapsulate_with_coins(&pk, &coins(message_len + SALT_LEN))?;
    let (sk, ss) = (sk.expose_secret(), ss.expose_secret());
    ensure!(
        kem.decapsulate(sk, &ct)?.expose_secret() == ss,
        "{kem}: entry {count} decapsulates to another secret"
    );
    let mut text = format!("count = {count}\n");
    for (field, bytes) in ["seed", "pk", "sk", "ct", "ss"]
        .into_iter()
        .zip([seed, &pk, sk, &ct, ss])
    {
        writeln!(text, "{field} = {}", hex::encode_upper(bytes))?;
    }
    Ok(text)
}

fn compare(ours: &[String], published: &str, file: &str) -> Result<()> {
    let is_field = |line: &&str| line.contains(" = ");
    let mut ours = ours.iter().flat_map(|entry| entry.lines());
    let mut passed = 0;
    for line in published.lines().filter(is_field) {
        ensure!(
            ours.next() == Some(line),
            "{file}: entry {passed} differs at `{line:.20}`"
        );
        passed += usize::from(line.starts_with("ss = "));
    }
    report(file, passed)
}

/// The random generator of HQC's known-answer program: the stream of SHAKE256(seed ‖ 0).
fn generator(seed: &[u8]) -> impl FnMut(usize) -> Vec<u8> + use<> {
    let mut stream = Shake256::default().chain(seed).chain([0]).finalize_xof();
    move |len| {
        let mut bytes = vec![0; len];
        stream.read(&mut bytes);
        bytes
    }
}

fn read(dir: &Path, file: &str) -> Result<String> {
    let path = dir.join(file);
    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}
