//! Which signature schemes a program offers, and what `doctor` says of them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Context, Result, ensure};

use super::chains::Chain;
use super::handshakes::{End, request};
use super::installation::{Folder, Installation, Setup};
use crate::process::{self, Output};

type Schemes = BTreeSet<u16>;

const ML_DSA: [u16; 3] = [0x0904, 0x0905, 0x0906];
const P256: u16 = 0x0403;
const ED448: u16 = 0x0808;

/// A system's policy, as strict as these chains allow.
const POLICY: &str = "\
config_diagnostics = 1
openssl_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = tls
[tls]
CipherString = DEFAULT:@SECLEVEL=3
SignatureAlgorithms = ECDSA+SHA256:ed448
ClientSignatureAlgorithms = ECDSA+SHA256:ed448
";

/// SLH-DSA's and Falcon's.
fn experimental() -> Schemes {
    (0x0911..=0x091C).chain([0xFED7, 0xFEDA]).collect()
}

/// The schemes in a client's hello and in a server's request for a certificate, which must agree.
fn offered(end: &End) -> Result<Schemes> {
    let stock = End::new(end.folder.openssl, Setup::Stock, "-trace")?;
    let (_running, address) = stock.serve("P-256")?;
    let mut client = end
        .folder
        .command(Setup::Written, "s_client -trace -connect");
    let hello = in_trace(&process::run(client.arg(address.to_string()))?.stdout)?;
    let asked = in_trace(section(
        &request(&stock, end, "P-256")?.stdout,
        "CertificateRequest",
    )?)?;
    let post_quantum = &experimental() | &ML_DSA.into();
    ensure!(
        &hello & &post_quantum == &asked & &post_quantum,
        "a client offers {hello:x?}, and a server {asked:x?}"
    );
    Ok(hello)
}

fn section<'a>(trace: &'a str, title: &str) -> Result<&'a str> {
    let found = trace.split_once(title).map(|(_, rest)| rest);
    found.with_context(|| format!("no {title} in\n{trace}"))
}

/// The first list in the output of `-trace`, which has a line `NAME (0xCODE)` for each scheme.
fn in_trace(trace: &str) -> Result<Schemes> {
    let lines = section(trace, "extension_type=signature_algorithms(13)")?.lines();
    let code_point = |line: &str| {
        let (_, hex) = line.strip_suffix(')')?.split_once(" (0x")?;
        u16::from_str_radix(hex, 16).ok()
    };
    Ok(lines.skip(1).map_while(code_point).collect())
}

fn require_offer(end: &End, expected: &Schemes) -> Result<()> {
    let found = offered(end)?;
    ensure!(
        found == *expected,
        "it offers {found:x?}, not {expected:x?}"
    );
    Ok(())
}

/// Runs `config` on its own output.
fn reconfigure(folder: &Folder, flags: &str) -> Result<Output> {
    let config = format!("config --module module.so --out written.cnf {flags}");
    process::run(&mut folder.kemlane(folder.openssl, &config))
}

fn require_rows(folder: &Folder, served: &str, offered: &str) -> Result<()> {
    let doctor = process::run(&mut folder.kemlane(folder.openssl, "doctor"))?;
    doctor.require(&format!(
        "\nSignatures     {served}\nTLS signatures {offered}"
    ))
}

/// The flag adds the experimental schemes and no others, and each run without it takes them away.
pub(super) fn switch(openssl: &Installation) -> Result<String> {
    let end = End::new(openssl, Setup::Written, "-verify 1")?;
    let folder = &end.folder;
    folder.configure(openssl, "")?;
    let plain = offered(&end)?;
    ensure!(
        plain.is_superset(&ML_DSA.into()) && plain.is_disjoint(&experimental()),
        "without the flag it offers {plain:x?}"
    );
    let exec = "exec --experimental --module module.so -- ./openssl list -signature-algorithms";
    symlink(openssl.program(), folder.file("openssl"))?;
    process::run(&mut folder.kemlane(openssl, exec))?.require("falcon512")?;

    reconfigure(folder, "--experimental")?;
    require_offer(&end, &(&plain | &experimental()))?;
    require_rows(
        folder,
        "ML-DSA, SLH-DSA, Falcon, XMSS",
        "ML-DSA, SLH-DSA, Falcon\n",
    )?;

    reconfigure(folder, "")?;
    require_offer(&end, &plain).context("turned off again")?;
    require_rows(folder, "ML-DSA, SLH-DSA", "ML-DSA\n")?;
    Ok(format!("{} more with the flag", experimental().len()))
}

/// A base's lists gain ours with the flag, and are in force as they were without it or the module.
pub(super) fn policy(openssl: &Installation, chains: &[Chain]) -> Result<String> {
    let end = End::new(openssl, Setup::Written, "-verify 1")?;
    let (folder, theirs) = (&end.folder, &Schemes::from([P256, ED448]));
    fs::write(folder.file("policy.cnf"), POLICY)?;
    let flags = format!(
        "--experimental --base {}",
        folder.file("policy.cnf").display()
    );
    for chain in chains {
        chain.between(&chain.ends(openssl, &flags)?)?;
    }

    folder.configure(openssl, &flags)?;
    require_offer(&end, &(&(theirs | &ML_DSA.into()) | &experimental()))?;
    fs::rename(folder.file("module.so"), folder.file("gone.so"))?;
    let built_in = ML_DSA.into_iter().filter(|_| openssl.has_ml_kem());
    require_offer(&end, &(theirs | &built_in.collect())).context("without the module")?;
    fs::rename(folder.file("gone.so"), folder.file("module.so"))?;
    reconfigure(folder, "")?;
    require_offer(&end, theirs).context("turned off again")?;
    Ok(format!("{} chains at security level 3", chains.len()))
}

/// On 3.0 and 3.1 the flag gets a warning, and breaks nothing.
pub(super) fn too_old(openssl: &Installation) -> Result<String> {
    const NOTICE: &str = "cannot add TLS signatures";
    let end = End::new(openssl, Setup::Written, "-verify 1")?;
    end.folder.configure(openssl, "")?;
    let plain = offered(&end)?;
    reconfigure(&end.folder, "--experimental")?.require(NOTICE)?;
    require_offer(&end, &plain)?;
    process::run(&mut end.folder.kemlane(openssl, "doctor"))?.require(NOTICE)?;
    Ok(format!("it {NOTICE}"))
}
