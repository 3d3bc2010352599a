use std::fs;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, SystemTime};

use kemlane_pki::{Localhost, Roots};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use tempfile::TempDir;

use crate::{assert_refused, save};

const DAY: Duration = Duration::from_hours(24);

fn leaf(kept: &Localhost, now: SystemTime) -> CertificateDer<'static> {
    kept.ensure(now)
        .unwrap()
        .load()
        .unwrap()
        .for_rustls
        .unwrap()
        .0
        .remove(0)
}

fn is_trusted(kept: &Localhost, leaf: &CertificateDer<'_>, name: &str) -> bool {
    let roots = Arc::new(Roots::read(&kept.ca_file()).unwrap().anchors().collect());
    let verifier = WebPkiServerVerifier::builder_with_provider(roots, Arc::new(default_provider()));
    let (verifier, name) = (verifier.build().unwrap(), name.try_into().unwrap());
    verifier
        .verify_server_cert(leaf, &[], &name, &[], UnixTime::now())
        .is_ok()
}

#[test]
fn it_is_valid_for_loopback_and_its_key_is_the_only_one_kept() {
    let dir = TempDir::new().unwrap();
    let kept = Localhost::new(dir.path());
    let leaf = leaf(&kept, SystemTime::now());
    for name in ["localhost", "127.0.0.1", "::1"] {
        assert!(is_trusted(&kept, &leaf, name));
    }
    assert!(!is_trusted(&kept, &leaf, "example.com"));

    let files = dir.path().read_dir().unwrap();
    let all: String = files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert_eq!(all.matches("BEGIN PRIVATE KEY").count(), 1);
    let ca = CertificateDer::from_pem_file(kept.ca_file()).unwrap();
    assert_ne!(ca, leaf);
}

#[test]
fn it_is_kept_while_valid_and_renewed_otherwise() {
    let now = SystemTime::now();
    for (made, is_kept) in [
        (now - 300 * DAY, true),
        (now - 350 * DAY, false),
        (now - 400 * DAY, false),
        (now + 9 * DAY, false),
    ] {
        let dir = TempDir::new().unwrap();
        let kept = Localhost::new(dir.path().join("new/folder"));
        let (first, second) = (leaf(&kept, made), leaf(&kept, now));
        assert_eq!(first == second, is_kept);
        assert!(is_trusted(&kept, &second, "localhost"));
    }
}

#[test]
fn first_starts_at_once_agree() {
    let dir = TempDir::new().unwrap();
    let (kept, barrier) = (Localhost::new(dir.path().join("state")), Barrier::new(8));
    let start = || {
        barrier.wait();
        leaf(&kept, SystemTime::now())
    };
    let leaves = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(start))
            .map(|t| t.join().unwrap())
    });
    assert!(leaves.iter().all(|leaf| *leaf == leaves[0]));
    assert!(is_trusted(&kept, &leaves[0], "localhost"));
}

#[test]
fn a_lost_ca_file_is_restored_but_a_damaged_key_is_left_alone() {
    let (dir, now) = (TempDir::new().unwrap(), SystemTime::now());
    let kept = Localhost::new(dir.path());
    let first = leaf(&kept, now);
    fs::remove_file(kept.ca_file()).unwrap();
    assert_eq!(leaf(&kept, now), first);
    assert!(is_trusted(&kept, &first, "localhost"));

    let key_file = save(&dir, "localhost-key.pem", "oops");
    assert_refused(kept.ensure(now), "delete it");
    assert_eq!(fs::read(key_file).unwrap(), b"oops");
}

#[test]
fn a_kept_certificate_from_another_issuer_stays_in_use() {
    let mut ca = rcgen::CertificateParams::default();
    ca.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Constrained(0));
    let ca = rcgen::CertifiedIssuer::self_signed(ca, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let params = rcgen::CertificateParams::new(["localhost".into()]).unwrap();
    let old = params.signed_by(&key, &ca).unwrap();

    let dir = TempDir::new().unwrap();
    let state = [key.serialize_pem(), old.pem(), ca.pem()].concat();
    save(&dir, "localhost-key.pem", state);
    let kept = Localhost::new(dir.path());
    assert_eq!(leaf(&kept, SystemTime::now()), *old.der());
    assert!(is_trusted(&kept, old.der(), "localhost"));
}
