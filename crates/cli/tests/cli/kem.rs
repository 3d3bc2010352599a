//! `kemlane kem`.

use std::fs;

use kemlane_kit::assertions::mode;
use kemlane_suite::Kem;
use tempfile::TempDir;

use crate::support::{Run, kemlane};

const KEYGEN: &str = "kem keygen --key key --pub pub";
const ENCAPS: &str = "kem encaps --pub pub --ct ct --secret sent";
const DECAPS: &str = "kem decaps --key key --ct ct --secret received";

#[test]
fn both_sides_get_the_same_secret() {
    for kem in Kem::all() {
        let dir = TempDir::new().unwrap();
        for args in [&format!("{KEYGEN} --alg {kem}"), ENCAPS, DECAPS] {
            kemlane(&dir, args).succeeds();
        }
        let read = |name| fs::read(dir.path().join(name)).unwrap();
        assert_eq!(read("ct").len(), kem.ciphertext_len());
        assert_eq!(read("sent").len(), 32);
        assert_eq!(read("sent"), read("received"));
        for secret in ["key", "sent", "received"] {
            assert_eq!(mode(dir.path().join(secret)), 0o600);
        }
    }
}

#[test]
fn a_damaged_ciphertext_yields_another_secret_and_a_short_one_an_error() {
    let dir = TempDir::new().unwrap();
    let file = |name| dir.path().join(name);
    kemlane(&dir, KEYGEN).succeeds();
    kemlane(&dir, ENCAPS).succeeds();
    let mut ciphertext = fs::read(file("ct")).unwrap();
    fs::write(file("ct"), &ciphertext[1..]).unwrap();
    kemlane(&dir, DECAPS).fails(
        1,
        "ct: has 1087 bytes, but an ML-KEM-768 ciphertext has 1088",
    );

    ciphertext[0] ^= 1;
    fs::write(file("ct"), &ciphertext).unwrap();
    kemlane(&dir, DECAPS).succeeds();
    assert_ne!(
        fs::read(file("sent")).unwrap(),
        fs::read(file("received")).unwrap()
    );
}

#[test]
fn a_key_is_replaced_only_when_asked() {
    let dir = TempDir::new().unwrap();
    let key = || fs::read(dir.path().join("key")).unwrap();
    kemlane(&dir, KEYGEN).succeeds();
    kemlane(&dir, ENCAPS).succeeds();
    let first = key();
    kemlane(&dir, KEYGEN).fails(1, "--force");
    kemlane(&dir, "kem decaps --key key --ct ct --secret ./key --force").fails(1, "two purposes");
    assert_eq!(key(), first);
    kemlane(&dir, KEYGEN).arg("--force").succeeds();
    assert_ne!(key(), first);
}

#[test]
fn a_kem_without_an_identifier_gets_no_key_file() {
    let dir = TempDir::new().unwrap();
    kemlane(&dir, &format!("{KEYGEN} --alg HQC-1")).fails(2, "has no object identifier");
    assert!(!dir.path().join("key").exists());
}
