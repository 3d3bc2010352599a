//! NIST's path validation suite, through `kemlane cert verify`. Each refusal must give its reason.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::report;
use crate::process::Process;

const CASES: usize = 214;
const LEAST_RIGHT: usize = 212;
const UNSUPPORTED: &str = "which is not supported";

/// What a refusal says, and its tests or whole sections. The first row that has a test counts.
#[rustfmt::skip]
const REASONS: &[(&str, &str)] = &[
    ("(CN=Bad Signed CA,O=Test Certificates 2011,C=US) has a bad signature", "4.1.2"),
    ("Test3,O=Test Certificates 2011,C=US) has a bad signature", "4.1.3"),
    ("is not valid yet", "4.2.1 4.2.2"),
    ("has expired: it was valid until", "4.2"),
    ("nothing is known of its issuer", "4.3"),
    ("no CRL covers it",
     "4.4.1 4.4.5 4.4.6 4.14.3 4.14.8 4.14.9 4.14.11 4.14.12 4.14.14 4.14.17 4.14.26 4.14.27 4.14.35 \
      4.15.1"),
    ("BadCRLSignatureCACRL.crl has a bad signature", "4.4.4"),
    ("the CRL has a critical extension that is not supported", "4.4.8 4.4.9 4.4.10"),
    ("has expired: a new one was due", "4.4.11 4.4.12"),
    ("is a delta to a later complete CRL", "4.15.10"),
    ("a signer that does not count: certificate 2 (CN=Separate Certificate and CRL Keys CA2,\
      O=Test Certificates 2011,C=US) was revoked", "4.4.21"),
    ("is not a CA", "4.5.8 4.6.1 4.6.2 4.6.3"),
    ("was revoked", "4.4 4.5 4.14 4.15"),
    ("has a path length limit", "4.6"),
    ("lacks keyCertSign", "4.7.1 4.7.2"),
    ("lacks cRLSign", "4.7"),
    ("maps a policy to or from anyPolicy", "4.10.7 4.10.8"),
    ("has no certificate policy that holds", "4.8 4.9 4.10 4.11 4.12"),
    ("is excluded by the name constraints",
     "4.13.7 4.13.8 4.13.9 4.13.10 4.13.15 4.13.16 4.13.17 4.13.26 4.13.33 4.13.37"),
    ("is outside the name constraints", "4.13"),
    ("has a critical extension that is not supported", "4.16"),
    // Valid chains are refused for this too.
    ("is signed with dsa-with-sha1, which is not supported", "4.1"),
];

pub(super) fn check(dir: &Path, kemlane: &Path) -> Result<()> {
    let dir = dir.join("pkits");
    let list = fs::read_to_string(dir.join("cases.csv")).context("cannot read PKITS's cases")?;
    let (mut right, mut unsupported, mut faults) = (0, Vec::new(), Vec::new());
    for line in list.lines().skip(1) {
        let [name, verdict, certificates, crls] = Vec::from_iter(line.split(','))[..] else {
            bail!("not a case: {line}");
        };
        let test = name.split(' ').next().unwrap_or(name);
        let is_expected = |refusal: &str| reason(test).is_some_and(|it| refusal.contains(it));
        match (verdict, verify(&dir, kemlane, certificates, crls)?) {
            ("valid", None) => right += 1,
            ("invalid", Some(refusal)) if is_expected(&refusal) => right += 1,
            ("valid", Some(refusal)) if is_expected(&refusal) && refusal.contains(UNSUPPORTED) => {
                unsupported.push(test);
            }
            (_, outcome) => faults.push(format!("{name}: {outcome:?}")),
        }
    }
    ensure!(faults.is_empty(), "PKITS:\n{}", faults.join("\n"));
    let unsupported_list = unsupported.join(" ");
    ensure!(
        right >= LEAST_RIGHT && right + unsupported.len() == CASES,
        "PKITS: {right} of {CASES} are right, and these are unsupported: {unsupported_list}"
    );
    let what = format!("PKITS, of {CASES}; refused as unsupported: {unsupported_list}");
    report(&what, right)
}

fn reason(test: &str) -> Option<&'static str> {
    let section = test.rsplit_once('.')?.0;
    let has_it = |tests: &str| tests.split(' ').any(|it| it == test || it == section);
    REASONS.iter().find(|row| has_it(row.1)).map(|row| row.0)
}

/// The refusal, if there is one. The first of `certificates` is trusted.
fn verify(dir: &Path, kemlane: &Path, certificates: &str, crls: &str) -> Result<Option<String>> {
    let mut files = (certificates.split(' ')).map(|name| dir.join(format!("certs/{name}.crt")));
    let anchor = files.next().context("a case has no certificates")?;
    let scratch = TempDir::new()?;
    let chain = scratch.path().join("chain.der");
    fs::write(
        &chain,
        files.map(fs::read).collect::<Result<Vec<_>, _>>()?.concat(),
    )?;

    let mut command = Command::new(kemlane);
    command.args(["cert", "verify", "--at", "2020-01-01", "--ca"]);
    command.arg(anchor).arg(chain);
    for name in crls.split(' ') {
        command
            .arg("--crl")
            .arg(dir.join(format!("crls/{name}.crl")));
    }
    let (status, output) = Process::start(&mut command)?.finish()?;
    match status.code() {
        Some(0) => Ok(None),
        Some(1) => Ok(Some(output.stderr)),
        _ => bail!("{status} from {output}"),
    }
}
