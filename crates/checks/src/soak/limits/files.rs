//! Files that are too long, and what is too much in an OpenSSL configuration.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};

use anyhow::Result;

use super::Trial;

const MIB: usize = 1 << 20;
/// Far above the memory cap. The file is all one hole, so it takes no disk.
const HUGE_LEN: u64 = 4 << 30;

/// Every way to name a file of certificates, keys, requests or CRLs.
const PKI_READERS: [&str; 20] = [
    "cert inspect FILE",
    "cert verify --ca root.pem FILE",
    "cert verify --ca FILE signing.pem",
    "cert verify --ca root.pem --crl FILE signing.pem",
    "cert verify --ca root.pem --key FILE signing.pem",
    "cert csr --key FILE --name a.example --out out",
    "cert issue --ca root.pem --ca-key root.key --csr FILE --out out",
    "cert issue --ca root.pem --ca-key root.key --pub FILE --name a.example --out out",
    "cert issue --ca root.pem --ca-key FILE --csr signing.csr --out out",
    "cert revoke --ca root.pem --ca-key root.key --crl out --cert FILE",
    "serve --listen 0 --cert FILE --key signing.key",
    "serve --listen 0 --cert signing.pem --key FILE",
    "serve --listen 0 --cert signing.pem --key signing.key --client-ca FILE",
    "serve --listen 0 --cert signing.pem --key signing.key --client-ca root.pem --crl FILE",
    "connect SERVER --ca FILE",
    "connect SERVER --ca root.pem --server-cert FILE",
    "tunnel --listen 0 SERVER --ca FILE",
    "kem encaps --pub FILE --ct out --secret secret",
    "kem decaps --key FILE --ct kem.ct --secret secret",
    "lab --cache cache --json --cert FILE",
];

pub(super) fn check(trial: &mut Trial<'_>) -> Result<()> {
    let site = trial.site;
    File::create(site.path("huge"))?.set_len(HUGE_LEN)?;
    site.run("kem encaps --pub kem.pub --ct kem.ct --secret kem.secret")?;
    // No command should get as far as connecting. If one does, it is to this.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let server = listener.local_addr()?.to_string();

    let certificate = fs::read(site.path("signing.pem"))?;
    pad(trial, "full", &certificate, 16 * MIB)?;
    trial.accepts("cert verify --ca root.pem full");
    pad(trial, "over", &certificate, 16 * MIB + 1)?;
    for reader in PKI_READERS {
        refuses_all(trial, &reader.replace("SERVER", &server), "16 MiB");
    }

    pad(trial, "over", &fs::read(site.path("kem.ct"))?, 1088 + 1)?;
    let decapsulate = "kem decaps --key kem.key --ct FILE --secret secret";
    trial.refuses(&decapsulate.replace("FILE", "over"), "has 1089 bytes");
    refuses_far(trial, decapsulate, "16 MiB");

    pad(trial, "over", b"# what if", (64 << 10) + 1)?;
    refuses_all(trial, "lab --cache cache --json --what-if FILE", "64 KiB");

    fs::write(site.path("over"), [b'7'; 257])?;
    let initialise = "hsm init --store never --pin-file FILE";
    trial.refuses(&initialise.replace("FILE", "over"), "256 bytes");
    refuses_far(trial, initialise, "the PIN alone");

    pad(trial, "over", b"", MIB + 1)?;
    refuses_all(trial, "cert xmss status --key FILE", "not an XMSS key file");
    openssl_configurations(trial)
}

fn openssl_configurations(trial: &mut Trial<'_>) -> Result<()> {
    let site = trial.site;
    let command = "openssl config --base FILE";
    pad(trial, "over", b"a = b", MIB + 1)?;
    refuses_all(trial, command, "1 MiB");

    fs::write(site.path("empty.cnf"), "")?;
    for level in 1..=17 {
        let next = format!(".include {}.cnf\n", level + 1);
        fs::write(site.path(&format!("{level}.cnf")), next)?;
    }
    fs::write(site.path("18.cnf"), "")?;
    let cases = [
        (".include 2.cnf\n".into(), "16 levels"),
        (".include case.cnf\n".into(), "16 levels"),
        (".include empty.cnf\n".repeat(257), "256 files"),
        (".include empty.cnf\n".repeat(50_000), "256 files"),
        (".include /dev/zero\n".into(), "1 MiB"),
        ("a=b\n".repeat(10_001), "10000 settings"),
        ("a=b\n".repeat(250_000), "10000 settings"),
    ];
    for (text, cause) in cases {
        fs::write(site.path("case.cnf"), text)?;
        trial.refuses(&command.replace("FILE", "case.cnf"), cause);
    }
    Ok(())
}

/// Writes a file that is fine but for its length.
fn pad(trial: &Trial<'_>, name: &str, start: &[u8], len: usize) -> Result<()> {
    let padding = vec![b' '; len - start.len()];
    Ok(fs::write(
        trial.site.path(name),
        [start, &padding].concat(),
    )?)
}

fn refuses_all(trial: &mut Trial<'_>, command: &str, cause: &str) {
    trial.refuses(&command.replace("FILE", "over"), cause);
    refuses_far(trial, command, cause);
}

fn refuses_far(trial: &mut Trial<'_>, command: &str, cause: &str) {
    for file in ["huge", "/dev/zero"] {
        trial.refuses(&command.replace("FILE", file), cause);
    }
}
