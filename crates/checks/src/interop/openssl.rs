//! OpenSSL as a client, as a server, and as the other end of `kemlane kem`.

use std::fs::{self};
use std::path::Path;

use anyhow::{Result, ensure};
use kemlane_kit::Scratch;
use serde_json::{Value, json};

use super::Kemlane;
use super::clients::POST_QUANTUM_PAGE;
use crate::process::{self, Process};
use crate::server::REQUEST;

pub(super) const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

pub(super) fn client(kemlane: Kemlane, openssl: &Path, group: &str) -> Result<()> {
    load_page(kemlane, openssl, group, group)
}

/// OpenSSL sends a share for the first group only.
pub(super) fn retried_client(kemlane: Kemlane, openssl: &Path) -> Result<()> {
    let hybrid = "X25519MLKEM768";
    load_page(kemlane, openssl, &format!("X25519:{hybrid}"), hybrid)
}

fn load_page(kemlane: Kemlane, openssl: &Path, offered: &str, expected: &str) -> Result<()> {
    let server = kemlane.serve(&[])?;
    let dir = Scratch::new()?;
    let mut command = dir.command(
        openssl,
        &format!(
            "s_client -connect {} -groups {offered} -ign_eof \
         -servername localhost -verify_hostname localhost -verify_return_error",
            server.address
        ),
    );
    command.arg("-CAfile").arg(server.ca_file());
    let output = process::run_on(&mut command, REQUEST)?;
    output.require(&format!("Negotiated TLS1.3 group: {expected}\n"))?;
    output.require("HTTP/1.1 200 OK")?;
    output.require(POST_QUANTUM_PAGE)?;
    let retry = offered != expected;
    kemlane.require_logged(&server, &format!("group={expected} retry={retry}"))
}

pub(super) fn server(kemlane: Kemlane, openssl: &Path, group: &str) -> Result<()> {
    connect(kemlane, openssl, group, &format!("--groups {group}"))
}

/// The X25519 share that goes with our default hello must be enough.
pub(super) fn classical_server(kemlane: Kemlane, openssl: &Path) -> Result<()> {
    connect(kemlane, openssl, "X25519", "")
}

/// The server knows `group` alone, so a finished request proves that it was used.
fn connect(kemlane: Kemlane, openssl: &Path, group: &str, flags: &str) -> Result<()> {
    let dir = Scratch::new()?;
    certify(&dir, openssl, P256, "server")?;
    let serve = format!(
        "s_server -accept 127.0.0.1:0 -cert server.pem -key server.key -www -groups {group}"
    );
    let server = Process::start(&mut dir.command(openssl, &serve))?;
    let address = server.accepting()?;

    let connect = format!("connect {address} --ca server.pem --get / --json {flags}");
    let output = process::run(dir.command(kemlane.program, &connect).args(kemlane.flags()))?;
    let report: Value = serde_json::from_str(&output.stdout)?;
    let expected = [
        ("engine", json!(kemlane.engine.to_string())),
        ("group", json!(group)),
        ("retry", json!(false)),
        ("status", json!(200)),
    ];
    for (field, value) in expected {
        ensure!(
            report[field] == value,
            "expected {field} {value} from {output}"
        );
    }
    Ok(())
}

/// Each program makes a key pair. With each pair, each encapsulates and the other decapsulates.
pub(super) fn key_files(kemlane: &Path, openssl: &Path, kem: &str) -> Result<()> {
    let (ours, theirs) = (Scratch::new()?, Scratch::new()?);
    ours.run(
        kemlane,
        &format!("kem keygen --alg {kem} --key key --pub pub"),
    )?;
    theirs.run(
        openssl,
        &format!("genpkey -algorithm {kem} -out key -outpubkey pub"),
    )?;
    for dir in [ours, theirs] {
        dir.run(kemlane, "kem encaps --pub pub --ct ct-1 --secret sent-1")?;
        dir.run(
            openssl,
            "pkeyutl -decap -inkey key -in ct-1 -secret received-1",
        )?;
        require_same_secret(&dir, "sent-1", "received-1")?;

        dir.run(
            openssl,
            "pkeyutl -encap -pubin -inkey pub -out ct-2 -secret sent-2",
        )?;
        dir.run(
            kemlane,
            "kem decaps --key key --ct ct-2 --secret received-2",
        )?;
        require_same_secret(&dir, "sent-2", "received-2")?;
    }
    Ok(())
}

fn require_same_secret(dir: &Scratch, sent: &str, received: &str) -> Result<()> {
    let secret = fs::read(dir.path(sent))?;
    ensure!(
        secret.len() == 32 && secret == fs::read(dir.path(received))?,
        "{sent} and {received} differ"
    );
    Ok(())
}

/// Makes `NAME.key`, and `NAME.pem` for loopback, which it signs itself.
pub(super) fn certify(dir: &Scratch, openssl: &Path, algorithm: &str, name: &str) -> Result<()> {
    let request = format!(
        "req -x509 -newkey {algorithm} -noenc -keyout {name}.key -out {name}.pem \
         -subj /CN={name} -addext basicConstraints=CA:FALSE \
         -addext subjectAltName=DNS:{name}.test,DNS:localhost,IP:127.0.0.1"
    );
    dir.run(openssl, &request).map(drop)
}
