//! Other people's ML-KEM key files, through `kemlane kem`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{entries, report};
use crate::process::{self, Process};

const SETS: [&str; 3] = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"];
const FORMS: [&str; 3] = ["seed", "expanded", "both"];

pub(super) fn check(dir: &Path, kemlane: &Path) -> Result<()> {
    let lamps = dir.join("lamps/ml-kem");
    report(
        "LAMPS keys match their public keys",
        good_lamps_keys(&lamps, kemlane)?,
    )?;
    report(
        "LAMPS bad keys are refused",
        bad_lamps_keys(&lamps, kemlane)?,
    )?;
    let hackathon = dir.join("hackathon");
    report(
        "hackathon keys decapsulate",
        hackathon_keys(&hackathon, kemlane)?,
    )
}

/// The secret depends on the hash of the whole public key, so a round trip proves a match.
fn good_lamps_keys(dir: &Path, kemlane: &Path) -> Result<usize> {
    let mut passed = 0;
    for set in SETS {
        let sent = Encapsulation::new(kemlane, &dir.join(format!("{set}.pub")))?;
        for form in FORMS {
            let key = dir.join(format!("{set}-{form}.priv"));
            check_decapsulation(kemlane, &key, &sent.ciphertext, &sent.secret)?;
            passed += 1;
        }
    }
    Ok(passed)
}

fn bad_lamps_keys(dir: &Path, kemlane: &Path) -> Result<usize> {
    let mut passed = 0;
    for set in SETS {
        let sent = Encapsulation::new(kemlane, &dir.join(format!("{set}.pub")))?;
        for key in entries(dir, |name| name.starts_with(&format!("bad-{set}-")))? {
            let secret = sent.dir.path().join("received");
            let mut command = decaps(kemlane, &key, &sent.ciphertext, &secret);
            let (status, output) = Process::start(&mut command)?.finish()?;
            ensure!(
                status.code() == Some(1) && !secret.exists(),
                "{status} from {output}"
            );
            // The message must blame the key, and nothing else.
            output.require(&key.to_string_lossy())?;
            passed += 1;
        }
    }
    Ok(passed)
}

fn hackathon_keys(dir: &Path, kemlane: &Path) -> Result<usize> {
    let is_kem_key =
        |name: &str| name.to_lowercase().contains("kem") && name.ends_with("_priv.der");
    let mut passed = 0;
    for producer in entries(dir, |_| true)?.iter().filter(|path| path.is_dir()) {
        for key in entries(producer, is_kem_key)? {
            // STEM_FORM_priv.der goes with STEM_ciphertext.bin and STEM_ss.bin.
            let path = key.to_string_lossy();
            let stem = path
                .rsplitn(3, '_')
                .nth(2)
                .context("a key's name has no form")?;
            let [ciphertext, secret] =
                ["ciphertext", "ss"].map(|part| format!("{stem}_{part}.bin"));
            check_decapsulation(kemlane, &key, ciphertext.as_ref(), secret.as_ref())?;
            passed += 1;
        }
    }
    Ok(passed)
}

struct Encapsulation {
    dir: TempDir,
    ciphertext: PathBuf,
    secret: PathBuf,
}

impl Encapsulation {
    fn new(kemlane: &Path, public_key: &Path) -> Result<Self> {
        let dir = TempDir::new()?;
        let (ciphertext, secret) = (dir.path().join("ciphertext"), dir.path().join("sent"));
        let mut command = Command::new(kemlane);
        command.args(["kem", "encaps", "--pub"]).arg(public_key);
        process::run(
            command
                .arg("--ct")
                .arg(&ciphertext)
                .arg("--secret")
                .arg(&secret),
        )?;
        Ok(Self {
            dir,
            ciphertext,
            secret,
        })
    }
}

fn check_decapsulation(
    kemlane: &Path,
    key: &Path,
    ciphertext: &Path,
    expected: &Path,
) -> Result<()> {
    let dir = TempDir::new()?;
    let secret = dir.path().join("received");
    process::run(&mut decaps(kemlane, key, ciphertext, &secret))?;
    ensure!(
        fs::read(secret)? == fs::read(expected)?,
        "{} gives the wrong secret",
        key.display()
    );
    Ok(())
}

fn decaps(kemlane: &Path, key: &Path, ciphertext: &Path, secret: &Path) -> Command {
    let mut command = Command::new(kemlane);
    command.args(["kem", "decaps", "--key"]).arg(key);
    command
        .arg("--ct")
        .arg(ciphertext)
        .arg("--secret")
        .arg(secret);
    command
}
