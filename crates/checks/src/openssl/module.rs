//! The module as a file, and as OpenSSL loads it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::groups::{GROUPS, HQC_GROUPS, Origin};
use super::installation::{Installation, Setup};
use crate::process::{self, Process};

pub(super) fn linkage(module: &Path) -> Result<String> {
    let inspect = |program, flags: &[&str]| {
        process::run(Command::new(program).args(flags).arg(module)).map(|output| output.stdout)
    };
    let headers = inspect("objdump", &["--private-headers"])?;
    let needed: Vec<_> = (headers.lines())
        .filter_map(|line| Some(line.trim().strip_prefix("NEEDED")?.trim()))
        .collect();
    let is_openssl = |name: &&str| name.contains("crypto") || name.contains("ssl");
    ensure!(
        !needed.is_empty() && !needed.iter().any(is_openssl),
        "it needs {needed:?}"
    );
    let exported = inspect("nm", &["--dynamic", "--defined-only", "--just-symbols"])?;
    ensure!(exported == "OSSL_provider_init\n", "it exports {exported}");
    // A symbol that no library of its own defines would come from the application's libcrypto.
    let resolved = inspect("ldd", &["--function-relocs"])?;
    ensure!(!resolved.contains("undefined symbol"), "{resolved}");
    Ok(format!("it needs {}", needed.join(", ")))
}

fn code_points(listing: &str) -> Result<()> {
    let mut declared = BTreeMap::new();
    for line in listing.lines() {
        let (name, code_point) = line.split_once(' ').context("a line has no code point")?;
        let earlier = declared.insert(code_point.parse::<u16>()?, name);
        ensure!(earlier.is_none(), "a code point repeats in\n{listing}");
    }
    let has_hqc = HQC_GROUPS.map(|(name, code_point)| declared.get(&code_point) == Some(&name));
    ensure!(
        declared.len() == GROUPS.len() + HQC_GROUPS.len() && !has_hqc.contains(&false),
        "it declares\n{listing}"
    );
    for group in GROUPS {
        let allowed = match group.origin {
            Origin::Stock(code_point) | Origin::Composed(code_point) => code_point..=code_point,
            Origin::SingleUse { .. } => 0xFE00..=0xFEFF, // RFC 8446's range for private use.
        };
        ensure!(
            declared.range(allowed).any(|(_, name)| *name == group.name),
            "{} is missing, or has the wrong code point, in\n{listing}",
            group.name
        );
    }
    Ok(())
}

pub(super) fn loading(openssl: &Installation) -> Result<String> {
    let listing = process::run(openssl.checks().arg("groups"))?.stdout;
    // There only a libssl that can be guarded is given groups, and this caller is none.
    match openssl.version == "3.0.2" {
        true => ensure!(listing.is_empty(), "it declares\n{listing}"),
        false => code_points(&listing)?,
    }

    let mut bad_backend = openssl.checks();
    bad_backend.arg("groups").env("KEMLANE_BACKEND", "abacus");
    let (status, output) = Process::start(&mut bad_backend)?.finish()?;
    ensure!(!status.success(), "it loaded with an unknown backend");
    output.require("KEMLANE_BACKEND")?;

    // OpenSSL keeps a flag of its own in this bit. AWS-LC would abort, since no CPU has it.
    process::run(
        openssl
            .checks()
            .arg("groups")
            .env("OPENSSL_ia32cap", "0x400"),
    )?;

    let folder = openssl.folder()?;
    let listed = folder.run(Setup::Kemlane, "list -providers -verbose")?;
    listed.require("kemlane")?;
    ensure!(listed.stderr.is_empty(), "{listed}");
    folder.require_trace(&format!("event=load openssl={}", openssl.version))?;
    Ok(format!("{} groups", listing.lines().count()))
}
