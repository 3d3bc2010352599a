//! Keys under a passphrase, in every command that reads or writes one.

use std::fs;
use std::process::Command;

use kemlane_kit::assertions::mode;
use kemlane_kit::process::Signal;
use tempfile::TempDir;

use crate::support::{Run, Server, assert_has, kemlane};

const PASSPHRASE: &str = "correct horse";
const FLAG: &str = "--passphrase-file passphrase";
const ENCRYPTED: &str = "-----BEGIN ENCRYPTED PRIVATE KEY-----";

/// With a chain whose keys are encrypted, and their passphrase as Notepad saves it.
fn site() -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::write(
        dir.path().join("passphrase"),
        format!("\u{feff}{PASSPHRASE}\r\n"),
    )
    .unwrap();
    knowing(
        &dir,
        "cert chain --profile KDDD --level 1 --out . --encrypt",
    )
    .succeeds();
    fs::copy(dir.path().join("root.pem"), dir.path().join("ca.pem")).unwrap();
    dir
}

fn knowing(dir: &TempDir, args: &str) -> Command {
    let mut command = kemlane(dir, args);
    command.env("KEMLANE_PASSPHRASE", PASSPHRASE);
    command
}

fn text(dir: &TempDir, name: &str) -> String {
    fs::read_to_string(dir.path().join(name)).unwrap()
}

#[test]
fn every_command_that_reads_a_key_needs_the_right_passphrase() {
    let dir = site();
    for stem in ["root", "intermediate", "server", "client"] {
        assert_has(&text(&dir, &format!("{stem}.key")), &[ENCRYPTED]);
    }
    knowing(&dir, "kem keygen --key kem.key --pub kem.pub --encrypt").succeeds();
    kemlane(&dir, "kem encaps --pub kem.pub --ct ct --secret sent").succeeds();
    for args in [
        "cert csr --key server.key --name localhost --out new.csr",
        "cert issue --ca root.pem --ca-key root.key --csr new.csr --out new.pem",
        "cert revoke --ca root.pem --ca-key root.key --crl root.crl",
        "cert verify --ca root.pem server.pem --key server.key",
        "kem decaps --key kem.key --ct ct --secret received",
    ] {
        kemlane(&dir, args).fails(1, "needs its passphrase; give --passphrase-file");
        (kemlane(&dir, args).env("KEMLANE_PASSPHRASE", "wrong")).fails(1, "passphrase is wrong");
        kemlane(&dir, &format!("{args} {FLAG}")).succeeds();
    }
    let [sent, received] = ["sent", "received"].map(|it| fs::read(dir.path().join(it)).unwrap());
    assert_eq!(sent, received);

    let inspect = "cert inspect server.key";
    assert_has(
        &kemlane(&dir, inspect).succeeds(),
        &["an encrypted private key"],
    );
    assert_has(
        &knowing(&dir, inspect).succeeds(),
        &["(ML-DSA-44), encrypted"],
    );
}

#[test]
fn a_key_is_encrypted_only_on_request_and_never_weakly() {
    let dir = TempDir::new().unwrap();
    for (name, contents) in [
        ("passphrase", PASSPHRASE),
        ("empty", "\n"),
        ("two", "a\nb\n"),
    ] {
        fs::write(dir.path().join(name), contents).unwrap();
    }
    knowing(&dir, "cert keygen --key plain").succeeds();
    assert!(!text(&dir, "plain").contains(ENCRYPTED));
    kemlane(&dir, &format!("cert keygen --key implied {FLAG}")).succeeds();
    assert_has(&text(&dir, "implied"), &[ENCRYPTED]);
    for (flags, status, message) in [
        ("", 2, "no terminal to ask on: give --passphrase-file"),
        ("--passphrase-file empty", 1, "passphrase is empty"),
        ("--passphrase-file two", 1, "on one line"),
        ("--passphrase-file absent", 1, "--passphrase-file absent"),
        ("--alg XMSS-SHA2_10_256", 2, "XMSS key cannot be encrypted"),
    ] {
        kemlane(&dir, &format!("cert keygen --key new --encrypt {flags}")).fails(status, message);
        assert!(!dir.path().join("new").exists());
    }
}

#[test]
fn export_changes_or_drops_a_passphrase() {
    let dir = site();
    fs::write(dir.path().join("other"), "another").unwrap();
    let verify = |key| format!("cert verify --ca ca.pem server.pem --key {key}");
    knowing(
        &dir,
        "cert export --key server.key --out new --new-passphrase-file other",
    )
    .succeeds();
    knowing(&dir, &verify("new")).fails(1, "passphrase is wrong");
    kemlane(
        &dir,
        "cert export --key new --passphrase-file other --out plain --no-encrypt",
    )
    .succeeds();
    kemlane(&dir, &verify("plain")).succeeds();
    assert_eq!(mode(dir.path().join("plain")), 0o600);

    knowing(&dir, "cert export --key plain --cert client.pem --out p12").fails(1, "does not match");
    knowing(&dir, "cert export --key plain --out plain --force").fails(1, "two purposes");
    knowing(&dir, "cert export --key pkcs11:id=1 --out p12").fails(2, "cannot be exported");
}

#[test]
fn pkcs12_alone_serves_on_both_engines() {
    for engine in ["rustls", "native"] {
        let dir = site();
        for it in ["server", "client"] {
            let export = format!("cert export --cert {it}.pem --key {it}.key --out {it}.p12");
            knowing(&dir, &export).succeeds();
        }
        let flags = format!("{FLAG} --engine {engine}");
        let server = Server::start_in(
            dir,
            &format!("--cert server.p12 --client-ca ca.pem {flags}"),
        );
        let report = server.report(&format!("--cert client.p12 {flags} --get /"));
        assert_eq!(report["status"], 200);
    }
}

#[test]
fn a_passphrase_outlives_its_file_and_a_new_one_is_taken_up() {
    let server = Server::start_in(
        site(),
        &format!("--cert server.pem --key server.key {FLAG}"),
    );
    let tunnel = server.tunnel(&format!(
        "--servername localhost --cert client.pem --key client.key {FLAG}"
    ));
    let (dir, file) = (&server.dir, server.dir.path().join("passphrase"));
    let reload = |process: &Server, outcome| {
        process.signal(Signal::HUP);
        assert_has(&process.logs("reload"), &[outcome]);
    };
    fs::remove_file(&file).unwrap();
    reload(&server, "reloaded");
    reload(&tunnel, "reloaded");

    let mut export = knowing(dir, "cert export --key server.key --out new.key");
    export.env("KEMLANE_NEW_PASSPHRASE", "another").succeeds();
    fs::rename(dir.path().join("new.key"), dir.path().join("server.key")).unwrap();
    reload(&server, "passphrase is wrong");
    assert_eq!(server.report("--get /")["status"], 200);
    fs::write(&file, "another").unwrap();
    reload(&server, "reloaded");
}
