//! The LAMPS and hackathon certificates, each with every signature key that goes with it.
//! `cargo xtask vectors` has their ML-KEM keys.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kemlane_kit::Scratch;
use serde_json::Value;

use super::DEADLINE;
use crate::process::Process;
use crate::vectors::{entries, report};

/// Every refusal: part of the file's path, and part of the reason.
const REFUSALS: [(&str, &str); 1] = [("lamps/ml-dsa/bad-", "damaged")];

pub(super) fn check(kemlane: &Path, dir: &Path) -> Result<()> {
    let mut folders = entries(&dir.join("lamps"), |_| true)?;
    folders.extend(entries(&dir.join("hackathon"), |_| true)?);
    let mut tally = Tally::default();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let files = entries(folder, |_| true)?;
        let ending_in = |ends: &'static [&str]| {
            let files = files.iter();
            files.filter(move |file| ends.iter().any(|end| name(file).ends_with(end)))
        };
        for certificate in ending_in(&[".crt", ".pem", "_ta.der", "_ee.der"]) {
            let keys =
                ending_in(&[".priv", "_priv.der"]).filter(|key| set(key) == set(certificate));
            let issuer = issuer(certificate)?;
            tally.check(
                kemlane,
                &issuer,
                certificate,
                keys.filter(|key| !name(key).starts_with("bad-ML-KEM")),
            )?;
        }
    }
    report("public certificates verify", tally.certificates)?;
    report("public keys match their certificates", tally.keys)?;
    report(
        "public files are refused for the reason listed",
        tally.refusals,
    )
}

#[derive(Default)]
struct Tally {
    certificates: usize,
    keys: usize,
    refusals: usize,
}

impl Tally {
    fn check<'a>(
        &mut self,
        kemlane: &Path,
        issuer: &Path,
        certificate: &Path,
        keys: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let desk = Scratch::within(DEADLINE)?;
        fs::copy(issuer, desk.path("ca"))?;
        fs::copy(certificate, desk.path("certificate"))?;
        let start = |file| -> Result<String> {
            let output = desk.run(kemlane, &format!("cert inspect --json {file}"))?;
            let report: Value = serde_json::from_str(&output.stdout)?;
            let start = report["certificates"][0]["not_before"].as_str();
            Ok(start
                .with_context(|| format!("no date in {output}"))?
                .into())
        };
        let time = start("ca")?.max(start("certificate")?);
        let verify = format!("cert verify --ca ca --at {time} certificate");

        let mut attempt = |key: Option<&Path>| -> Result<bool> {
            let mut command = desk.command(kemlane, &verify);
            command.args(key.iter().flat_map(|key| [Path::new("--key"), key]));
            let (status, output) = Process::start(&mut command)?.finish()?;
            if status.success() {
                return Ok(true);
            }
            let path = key.unwrap_or(certificate).to_string_lossy();
            let is_listed = |(file, reason): &(&str, &str)| {
                path.contains(file) && output.stderr.contains(reason)
            };
            ensure!(REFUSALS.iter().any(is_listed), "{path}: {output}");
            self.refusals += 1;
            Ok(false)
        };
        if attempt(None)? {
            self.certificates += 1;
            for key in keys {
                let is_accepted = attempt(Some(key))?;
                ensure!(
                    !is_accepted || !name(key).starts_with("bad-"),
                    "{} was accepted",
                    key.display()
                );
                self.keys += usize::from(is_accepted);
            }
        }
        Ok(())
    }
}

/// An ML-KEM certificate's issuer is the ML-DSA one of its level. The others signed themselves.
fn issuer(certificate: &Path) -> Result<PathBuf> {
    let level = match &*set(certificate) {
        "mlkem512" => "mldsa44",
        "mlkem768" => "mldsa65",
        "mlkem1024" => "mldsa87",
        _ => return Ok(certificate.into()),
    };
    let folder = certificate.parent().context("no folder")?;
    let mut files = entries(folder, |name| name.ends_with("_ta.der"))?;
    files.extend(
        entries(&folder.with_file_name("ml-dsa"), |name| {
            name.ends_with(".crt")
        })
        .unwrap_or_default(),
    );
    let found = files.into_iter().find(|file| set(file) == level);
    found.with_context(|| format!("{} has no issuer", certificate.display()))
}

fn name(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// The parameter set in a file's name: `bad-ML-DSA-44-1.priv` and `ml_dsa_44-2.16…` give `mldsa44`.
fn set(file: &Path) -> String {
    let name = name(file).to_lowercase();
    let mut words = name.split(['-', '_', '.']).filter(|&word| word != "bad");
    let mut set = String::new();
    for word in words.by_ref() {
        set += word;
        if word.starts_with(|letter: char| letter.is_ascii_digit()) {
            break;
        }
    }
    set
}
