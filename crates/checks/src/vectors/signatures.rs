//! ML-DSA, SLH-DSA and Falcon, through the suite's rows as far as their interface reaches.
//!
//! The rows sign with fresh randomness and an empty context. The harness runs every case of ML-DSA
//! and SLH-DSA on the libraries, and `cargo xtask openssl` runs ML-DSA's through the provider.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use kemlane_suite::{Signature, SigningKey};
use rustls_pki_types::SignatureVerificationAlgorithm;

use super::case::{Case, acvp_cases, acvp_cases_with_answers, run};
use super::entries;

pub(super) fn check(dir: &Path) -> Result<()> {
    let acvp = |name: &str| acvp_cases(&dir.join("acvp").join(name));
    let projection = |name| acvp(&format!("{name}/internalProjection.json"));

    run(
        "ML-DSA keyGen, in all three forms",
        projection("ML-DSA-keyGen-FIPS204")?,
        ml_dsa_keys,
    )?;
    let mut signed = acvp_cases_with_answers(&dir.join("acvp/ML-DSA-sigGen-FIPS204"))?;
    signed.extend(projection("ML-DSA-sigVer-FIPS204")?);
    signed.retain(|case| case.is("preHash", "pure") && case.is("context", ""));
    run(
        "ML-DSA signatures with no context",
        signed,
        ml_dsa_signature,
    )?;

    run(
        "SLH-DSA keyGen",
        projection("SLH-DSA-keyGen-FIPS205")?,
        |case| load(case, &case.bytes("sk")?).map(drop),
    )?;
    run(
        "SLH-DSA sigVer",
        projection("SLH-DSA-sigVer-FIPS205")?,
        slh_dsa,
    )?;
    let cases = text_cases(&dir.join("acvp/SLH-DSA-sigGen-FIPS205"), |file| {
        file.trim_start_matches("sigGen_")
            .trim_end_matches(".txt")
            .into()
    })?;
    run("SLH-DSA sigGen", cases, slh_dsa)?;

    let cases = text_cases(&dir.join("falcon"), |file| {
        format!("Falcon-{}", if file.contains("512") { 512 } else { 1024 })
    })?;
    run("Falcon keys and signatures", cases, falcon)
}

fn ml_dsa_keys(case: &Case) -> Result<()> {
    let (seed, expanded) = (case.bytes("seed")?, der(4, &[&case.bytes("sk")?]));
    let both = der(0x30, &[&der(4, &[&seed]), &expanded]);
    for form in [der(0x80, &[&seed]), expanded, both] {
        load(case, &form)?;
    }
    Ok(())
}

fn ml_dsa_signature(case: &Case) -> Result<()> {
    let public = match case.bytes("pk") {
        Ok(public) => public,
        Err(_) => load(case, &der(4, &[&case.bytes("sk")?]))?
            .public_key()
            .into(),
    };
    let (message, signature) = (case.bytes("message")?, case.bytes("signature")?);
    case.require_verdict(
        case.row()?
            .verify_signature(&public, &message, &signature)
            .is_ok(),
    )
}

/// These cases are for FIPS 205's internal interface, which the rows call with a prefix of their own.
fn slh_dsa(case: &Case) -> Result<()> {
    let (message, expected) = (case.bytes("message")?, case.bytes("signature")?);
    if let Ok(public) = case.bytes("pk") {
        return case.require_verdict(case.row()?.verify_internal(&public, &message, &expected));
    }
    let hedge = case.bytes("additionalRandomness").ok();
    let signature = load(case, &case.bytes("sk")?)?.sign_internal(&message, hedge.as_deref());
    ensure!(signature == Some(expected), "the signature differs");
    Ok(())
}

/// `sm` is a padded signature and the message; or a length, the nonce, the message, a header and
/// the rest of the signature.
fn falcon(case: &Case) -> Result<()> {
    const NONCE_LEN: usize = 40;
    let (row, message, signed) = (case.row()?, case.bytes("msg")?, case.bytes("sm")?);
    let signature = match signed.strip_suffix(&message[..]) {
        Some(padded) => padded.into(),
        None => {
            let (nonce, rest) = signed[2..].split_at(NONCE_LEN);
            let (header, body) = rest[message.len()..].split_at(1);
            [&[header[0] | 0x10], nonce, body].concat()
        }
    };
    let key = load(case, &case.bytes("sk")?)?;
    let verifies = |message| {
        row.verify_signature(key.public_key(), message, &signature)
            .is_ok()
    };
    ensure!(
        verifies(&message) && !verifies(&message[1..]),
        "wrong verdict"
    );
    Ok(())
}

/// Loads the contents of PKCS#8's `privateKey`, which must give the case's public key if it has one.
fn load(case: &Case, private: &[u8]) -> Result<SigningKey> {
    let algorithm = der(0x30, &[&case.row()?.public_key_alg_id()]);
    let pkcs8 = der(0x30, &[&der(2, &[&[0]]), &algorithm, &der(4, &[private])]);
    let key = SigningKey::from_pkcs8(&pkcs8)?;
    let stated = case.bytes("pk").ok();
    ensure!(
        stated.is_none_or(|stated| stated == key.public_key()),
        "the public key differs"
    );
    Ok(key)
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    let header = match contents.len() {
        len @ ..0x80 => vec![tag, len as u8],
        len @ ..0x100 => vec![tag, 0x81, len as u8],
        len => vec![tag, 0x82, (len >> 8) as u8, len as u8],
    };
    [header, contents].concat()
}

impl Case {
    fn row(&self) -> Result<&'static Signature> {
        Ok(Signature::by_name(&self.0["parameterSet"])?)
    }

    fn require_verdict(&self, is_valid: bool) -> Result<()> {
        ensure!(is_valid != self.is("testPassed", "false"), "wrong verdict");
        Ok(())
    }
}

/// Each paragraph of `name = value` lines in each file of a folder.
fn text_cases(dir: &Path, set_of_file: impl Fn(&str) -> String) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for file in entries(dir, |_| true)? {
        let set = set_of_file(&file.file_name().unwrap_or_default().to_string_lossy());
        for paragraph in fs::read_to_string(&file)?.replace('\r', "").split("\n\n") {
            let fields = paragraph.lines().filter_map(|line| line.split_once(" = "));
            let fields = fields.chain([("parameterSet", &*set)]);
            let case = Case(
                fields
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
            );
            cases.extend(case.0.contains_key("sk").then_some(case));
        }
    }
    Ok(cases)
}
