//! A build without the optional algorithms says which feature each needs.
//!
//! Other crates turn them on, so this runs only under `cargo test --package kemlane-pki`.

#![cfg(not(any(
    feature = "falcon",
    feature = "hqc",
    feature = "x448",
    feature = "xmss"
)))]

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kemlane_pki::ca::{KeyAlgorithm, Profile, Signer};
use kemlane_pki::{Chain, Demand, Existing, IdentityFiles, Output, Policy, Roots, write_files};
use kemlane_suite::{Group, Signature};

fn kept(name: &str) -> PathBuf {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    crates.join("cli/tests/throwaway-test-keys").join(name)
}

#[track_caller]
fn assert_needs<T>(result: Result<T, impl Display>, features: &str) {
    let error = result.err().expect(features).to_string();
    assert!(
        error.contains(&format!("`--features {features}`")),
        "{error}"
    );
}

#[test]
fn a_name_is_refused_with_its_feature() {
    assert_needs(Group::by_name("HQC-1"), "hqc");
    assert_needs(Group::by_name("x448_mlkem768"), "x448");
    assert_needs(Group::by_name("x448_hqc3"), "hqc,x448");
    assert_needs(Signature::by_name("falcon512"), "falcon");
    assert_needs(KeyAlgorithm::by_name("XMSS-SHA2_10_256"), "xmss");
    for (profile, feature) in [("HDDD", "hqc"), ("KDFF", "falcon"), ("KDXX", "xmss")] {
        assert_needs(Profile::new(profile, "1".parse().unwrap()), feature);
    }
}

#[test]
fn a_chain_is_refused_with_its_feature() {
    for (leaf, root, feature) in [
        ("ml-dsa-44.pem", "falcon-1024.pem", "falcon"),
        ("xmssmt-128.pem", "xmssmt-128.pem", "xmss"),
    ] {
        let chain = Chain::read(&kept(leaf)).unwrap();
        let policy = Policy::new(Roots::read(&kept(root)).unwrap(), &[]).unwrap();
        let then: SystemTime = *chain.leaf().certificate().validity().end();
        assert_needs(policy.verify(&chain, &Demand::at(then)), feature);
    }
}

#[test]
fn a_key_is_refused_with_its_feature_and_never_replaced() {
    let files = IdentityFiles::new(kept("falcon-512.pem"), kept("falcon-512.key"));
    assert_needs(files.read_for_engine(), "falcon");

    let dir = tempfile::tempdir().unwrap();
    let key = dir.path().join("xmss.key");
    fs::write(&key, "KEMLANE-XMSS-KEY and its state").unwrap();
    assert_needs(Signer::read(&key), "xmss");
    let replaced = write_files(&[Output::secret(&key, b"new")], &[], Existing::Replace);
    assert!(replaced.unwrap_err().to_string().contains("is an XMSS key"));
}
