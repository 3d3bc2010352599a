//! No command writes what the others cannot read.

use std::time::{Duration, SystemTime};

use rcgen::{CertificateRevocationListParams, KeyPair, RevokedCertParams, SerialNumber};

use super::{ISSUE, REVOKE, Site};
use crate::support::{Run, assert_has};

fn names(count: usize) -> String {
    let name = |index| format!(" --name {:a<1024}", format!("spiffe://a/{index}"));
    (0..count).map(name).collect()
}

#[test]
fn a_certificate_too_large_to_verify_is_not_signed() {
    let site = Site::new("XMSSMT-SHA2_20/4_256");
    let key = site.read("ca.key");
    // The signature takes 9251 bytes.
    for command in [
        ISSUE,
        "issue --root --ca-key ca.key --subject a --out out.pem",
    ] {
        site.cert(&format!("{command}{}", names(55)))
            .fails(1, "fewer or shorter names");
    }
    let csr = format!("csr --key ca.key --out out.pem{}", names(64));
    site.cert(&csr).fails(1, "fewer or shorter names");
    assert!(!site.path("out.pem").exists() && site.read("ca.key") == key);

    site.cert(&format!("{ISSUE}{}", names(54))).succeeds();
    site.cert("verify --ca ca.pem out.pem").succeeds();
}

#[test]
fn a_chain_too_deep_to_verify_is_not_signed() {
    let site = Site::new("Ed25519");
    let issue = |depth: usize, above: &str| {
        site.cert(&format!("keygen --alg Ed25519 --key {depth}.key"))
            .succeeds();
        site.cert(&format!(
            "csr --key {depth}.key --subject {depth} --out {depth}.csr"
        ))
        .succeeds();
        site.cert(&format!(
            "issue --ca {above}.pem --ca-key {above}.key --csr {depth}.csr --purpose ca \
             --path-len {} --out {depth}.pem",
            20 - depth
        ))
    };
    issue(2, "ca").succeeds();
    for depth in 3..=8 {
        issue(depth, &(depth - 1).to_string()).succeeds();
    }
    site.cert("verify --ca ca.pem 8.pem").succeeds();
    issue(9, "8").fails(1, "would have 9 certificates");
}

#[test]
fn a_list_does_not_grow_past_what_can_be_read() {
    let site = Site::new("ECDSA-P256");
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name = rcgen::DistinguishedName::new();
    params
        .distinguished_name
        .push(rcgen::DnType::CommonName, "Root");
    let key = KeyPair::from_pem(str::from_utf8(&site.read("ca.key")).unwrap()).unwrap();
    let now = SystemTime::now();
    let list = |entries: usize| CertificateRevocationListParams {
        this_update: now.into(),
        next_update: (now + Duration::from_hours(24)).into(),
        crl_number: 1.into(),
        issuing_distribution_point: None,
        revoked_certs: Vec::from_iter((0..entries as u128).map(|index| RevokedCertParams {
            serial_number: SerialNumber::from_slice(&(1 << 126 | index).to_be_bytes()),
            revocation_time: now.into(),
            reason_code: None,
            invalidity_date: None,
        })),
        key_identifier_method: rcgen::KeyIdMethod::Sha256,
    };
    let full = list(353_950)
        .signed_by(&rcgen::Issuer::new(params, key))
        .unwrap();
    let pem = full.pem().unwrap();
    assert!(pem.len() < 16 << 20);
    site.write("ca.crl", &pem);
    let serials: String = (0..200)
        .map(|index| format!(" --serial 0x{index}"))
        .collect();
    site.cert(&format!("{REVOKE}{serials}"))
        .fails(1, "-outform DER");
    assert!(site.read("ca.crl") == pem.as_bytes());
}

#[test]
fn a_lost_list_is_not_begun_again() {
    let site = Site::new("Ed25519");
    site.cert(REVOKE).succeeds();
    site.cert(&format!("{REVOKE} --cert leaf.pem")).succeeds();
    std::fs::rename(site.path("ca.crl"), site.path("backup")).unwrap();
    site.cert(&format!("{REVOKE} --serial 1"))
        .fails(1, "has written list number 2 there");
    assert!(!site.path("ca.crl").exists());

    site.write("ca.crl", site.read("backup"));
    assert_has(
        &site.cert(REVOKE).succeeds(),
        &["CRL number 3, with 1 revoked"],
    );
    for name in ["ca.crl", "ca.crl.lock"] {
        std::fs::remove_file(site.path(name)).unwrap();
    }
    assert_has(
        &site.cert(REVOKE).succeeds(),
        &["CRL number 1, with 0 revoked"],
    );

    // Another CA may take the place.
    std::fs::remove_file(site.path("ca.crl")).unwrap();
    site.cert("keygen --alg Ed25519 --key ca.key --force")
        .succeeds();
    site.cert("issue --root --ca-key ca.key --subject Root --out ca.pem --force")
        .succeeds();
    assert_has(&site.cert(REVOKE).succeeds(), &["CRL number 1,"]);
}
