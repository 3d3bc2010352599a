//! Other people's SLH-DSA keys and self-signed certificates (RFC 9909). `cargo xtask certificates`
//! takes them through the product's parsers.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Encode};

use super::{Case, SETS, Task, entries};

/// 2.16.840.1.101.3.4.3, under which the sets are 20 to 31.
const SIGNATURE_ARC: &[u8] = b"\x60\x86\x48\x01\x65\x03\x04\x03";
const FIRST_SET: u8 = 20;

/// Each `STEM.pem` goes with `STEM.priv` and `STEM.pub`.
pub(super) fn lamps(dir: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for file in entries(dir)? {
        let read = |end| anyhow::Ok(pem::parse(read(&file.with_extension(end))?)?.into_contents());
        let (kind, (set, task)) = match file.extension().and_then(|end| end.to_str()) {
            Some("pem") => ("LAMPS's SLH-DSA certificates", certificate(&read("pem")?)?),
            Some("priv") => (
                "LAMPS's SLH-DSA key pairs",
                key(&read("priv")?, &read("pub")?)?,
            ),
            Some("pub") if file.with_extension("priv").exists() => continue,
            _ => bail!("{} is of no known kind", file.display()),
        };
        cases.push(case(kind, &file, set, task));
    }
    Ok(cases)
}

/// Each `STEM_priv.der` is the key of `STEM_ta.der`.
pub(super) fn hackathon(dir: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for producer in entries(dir)?.iter().filter(|path| path.is_dir()) {
        for file in entries(producer)? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !name.to_lowercase().starts_with("slh") {
                continue;
            }
            let (kind, (set, task)) = match name.rsplit_once('_') {
                Some((_, "ta.der")) => (
                    "the hackathon's SLH-DSA certificates",
                    certificate(&read(&file)?)?,
                ),
                Some((stem, "priv.der")) => {
                    let anchor = read(&producer.join(format!("{stem}_ta.der")))?;
                    let public = subject_key(fields::<1>(&anchor)?[0])?;
                    ("the hackathon's SLH-DSA keys", key(&read(&file)?, &public)?)
                }
                _ => bail!("{} is of no known kind", file.display()),
            };
            cases.push(case(kind, &file, set, task));
        }
    }
    ensure!(!cases.is_empty(), "{} has no SLH-DSA", dir.display());
    Ok(cases)
}

fn case(kind: &'static str, file: &Path, set: &str, task: Task) -> Case {
    Case {
        kind,
        place: file.display().to_string(),
        set: set.into(),
        task,
    }
}

fn certificate(der: &[u8]) -> Result<(&'static str, Task)> {
    let [signed, algorithm, signature] = fields(der)?;
    let task = Task::VerifyCertificate {
        public: public_key(&subject_key(signed)?)?,
        signed: signed.to_der()?,
        signature: bits(signature)?,
    };
    Ok((set(algorithm)?, task))
}

/// Takes PKCS#8 and a SubjectPublicKeyInfo.
fn key(private: &[u8], public: &[u8]) -> Result<(&'static str, Task)> {
    let [_version, algorithm, private] = fields(private)?;
    let task = Task::Load {
        private: private.value().into(),
        public: public_key(public)?,
    };
    Ok((set(algorithm)?, task))
}

/// The SubjectPublicKeyInfo in a TBSCertificate of version 3.
fn subject_key(signed: AnyRef) -> Result<Vec<u8>> {
    Ok(fields::<7>(&signed.to_der()?)?[6].to_der()?)
}

fn public_key(info: &[u8]) -> Result<Vec<u8>> {
    let [_algorithm, key] = fields(info)?;
    bits(key)
}

fn set(algorithm: AnyRef) -> Result<&'static str> {
    let set = match AnyRef::from_der(algorithm.value())?
        .value()
        .strip_prefix(SIGNATURE_ARC)
    {
        Some(&[number @ FIRST_SET..=u8::MAX]) => SETS.get(usize::from(number - FIRST_SET)),
        _ => None,
    };
    Ok(set.context("a file's algorithm is not SLH-DSA")?.0)
}

/// The first `N` fields of a SEQUENCE.
fn fields<const N: usize>(der: &[u8]) -> Result<[AnyRef<'_>; N]> {
    let all = Vec::<AnyRef>::from_der(der)?;
    all.first_chunk().copied().context("a field is missing")
}

fn bits(field: AnyRef) -> Result<Vec<u8>> {
    Ok(field.decode_as::<BitStringRef>()?.raw_bytes().into())
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
