//! Files that version 0.1.0 wrote, which every version must read.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use kemlane_pki::Localhost;
use tempfile::TempDir;

use crate::lab::{column, rows};
use crate::support::{Run, assert_has, kemlane};

/// A week after the files were made.
const THEN: &str = "2027-01-01T00:00:00Z";
const SIGNERS: [&str; 7] = [
    "ecdsa-p256",
    "ed25519",
    "falcon-512",
    "falcon-1024",
    "ml-dsa-44",
    "rsa-2048",
    "slh-dsa-sha2-128f",
];

fn copy_of_the_files() -> TempDir {
    let dir = TempDir::new().unwrap();
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/throwaway-test-keys");
    for file in fs::read_dir(kept).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), dir.path().join(file.file_name())).unwrap();
    }
    dir
}

fn verify(dir: &TempDir, args: &str) -> std::process::Command {
    kemlane(dir, &format!("cert verify --at {THEN} {args}"))
}

#[test]
fn each_key_is_still_that_of_its_certificate() {
    let dir = copy_of_the_files();
    for name in SIGNERS.into_iter().chain(["ml-kem-768"]) {
        let args = format!("--ca falcon-1024.pem --key {name}.key {name}.pem");
        verify(&dir, &args).succeeds();
    }
    let args = "--ca falcon-1024.pem --key falcon-1024.key falcon-512.pem";
    verify(&dir, args).fails(1, "does not match");
}

#[test]
fn each_key_still_signs() {
    let dir = copy_of_the_files();
    for name in SIGNERS {
        let root = format!("--root --ca-key {name}.key --subject New --out {name}.new");
        kemlane(&dir, &format!("cert issue {root}")).succeeds();
        kemlane(&dir, &format!("cert verify --ca {name}.new {name}.new")).succeeds();
    }
}

#[test]
fn a_kem_key_still_finds_its_secret() {
    let dir = copy_of_the_files();
    let read = |name| fs::read(dir.path().join(name)).unwrap();
    for args in [
        "decaps --key ml-kem-768.key --ct ml-kem-768.ct --secret old",
        "encaps --pub ml-kem-768.pub --ct new.ct --secret sent",
        "decaps --key ml-kem-768.key --ct new.ct --secret received",
    ] {
        kemlane(&dir, &format!("kem {args}")).succeeds();
    }
    assert_eq!(read("old"), read("ml-kem-768.secret"));
    assert_eq!(read("sent"), read("received"));
}

#[test]
fn a_request_is_still_granted() {
    let dir = copy_of_the_files();
    for args in [
        "issue --root --ca-key ed25519.key --subject New --out ca.pem",
        "issue --ca ca.pem --ca-key ed25519.key --csr falcon-512.csr --out new.pem",
        "verify --ca ca.pem --host throwaway.test --key falcon-512.key new.pem",
    ] {
        kemlane(&dir, &format!("cert {args}")).succeeds();
    }
}

#[test]
fn a_list_still_revokes() {
    let dir = copy_of_the_files();
    let trust = "--ca falcon-1024.pem --crl falcon-1024.crl";
    verify(&dir, &format!("{trust} ml-dsa-44.pem")).succeeds();
    verify(&dir, &format!("{trust} ed25519.pem")).fails(1, "was revoked");
}

#[test]
fn a_record_still_lists_and_takes_more() {
    let dir = copy_of_the_files();
    let cert = |args| kemlane(&dir, &format!("cert {args} --record record-v1.jsonl")).succeeds();
    cert("issue --root --ca-key ed25519.key --subject New --out ca.pem");
    let list = cert("list");
    let has =
        |parts: [&str; 2]| (list.lines()).any(|line| parts.iter().all(|it| line.contains(it)));
    for row in [
        ["renewed", "DNS:a.example"],
        ["revoked", "DNS:b.example"],
        ["Ed25519", "CN=Throwaway"],
        ["valid", "CN=New"],
    ] {
        assert!(has(row), "no {row:?} in {list}");
    }
    assert_eq!(list.lines().count(), 6);
}

#[test]
fn a_signature_under_an_experimental_xmss_set_still_verifies() {
    let dir = copy_of_the_files();
    verify(&dir, "--ca xmssmt-128.pem xmssmt-128.pem").succeeds();
    let report = kemlane(&dir, "cert inspect xmssmt-128.pem").succeeds();
    assert_has(&report, &["XMSSMT-SHAKE128_24/2_128_W256"]);
}

#[test]
fn the_certificate_for_localhost_is_kept() {
    let dir = copy_of_the_files();
    let read = |name| fs::read(dir.path().join(name)).unwrap();
    let names = ["localhost-key.pem", "localhost-ca.pem"];
    let before = names.map(read);
    fs::remove_file(dir.path().join(names[1])).unwrap();

    let then: SystemTime = humantime::parse_rfc3339(THEN).unwrap();
    let files = Localhost::new(dir.path()).ensure(then).unwrap();
    let (chain, _) = files.read_for_engine().unwrap();
    assert_eq!(chain.leaf().certificate().subject(), "CN=localhost");
    assert_eq!(names.map(read), before);
}

#[test]
fn a_what_if_file_still_gives_its_sizes() {
    let dir = TempDir::new().unwrap();
    let file = "[MyKem]\npublic_key = 699\nciphertext = 700\n\
                keygen_ms = 0.06\nencapsulate_ms = 0.02\ndecapsulate_ms = 0.02\n\
                [MySig]\npublic_key = 65\nsignature = 148\nsign_ms = 30\nverify_ms = 1.5\n";
    fs::write(dir.path().join("old.toml"), file).unwrap();
    let args = "--what-if old.toml --profiles MyKem:MySig:MySig:MySig";
    let bytes = column(&rows(&dir, args), "public_key_bytes");
    assert_eq!(bytes[0], 699 + 700 + 2 * 65 + 3 * 148);
}
