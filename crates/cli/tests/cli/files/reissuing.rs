//! `cert renew`, `cert cross-sign` and `cert csr --cert`. rcgen plays the other software.

use std::time::{Duration, SystemTime};

use kemlane_pki::Certificate;
use rcgen::{CustomExtension, DnType, DnValue, KeyIdMethod, KeyUsagePurpose, date_time_ymd};

use super::{ISSUE, REVOKE, Site};
use crate::support::{Ca, Run, assert_has};

const RENEW: &str = "renew --ca ca.pem --ca-key ca.key --force --out out.pem --cert";
const CROSS_SIGN: &str = "cross-sign --ca ca.pem --ca-key ca.key --force --out out.pem --cert";
const KEY_ID: &[u8] = b"not derived from the key";
const BMP_NAME: &[u8] = b"\x1e\x06\0O\0l\0d";

fn certificate(site: &Site, file: &str) -> Certificate {
    Certificate::from_der(&site.der(file)).unwrap()
}

fn holds(site: &Site, file: &str, bytes: &[u8]) -> bool {
    memchr::memmem::find(&site.der(file), bytes).is_some()
}

/// `old.*`, with a name and a key identifier that we would not make.
fn foreign_ca(site: &Site) -> Ca {
    Ca::new_with(&site.0, "old", |params| {
        let name = DnValue::BmpString("Old".try_into().unwrap());
        params
            .distinguished_name
            .push(DnType::OrganizationName, name);
        params.key_identifier_method = KeyIdMethod::PreSpecified(KEY_ID.into());
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Constrained(3));
    })
}

#[test]
fn a_cross_signed_ca_keeps_its_name_and_key_identifier() {
    let site = Site::new("ML-DSA-44");
    foreign_ca(&site).issue("theirs", "b.example");
    let shown = site.cert(&format!("{CROSS_SIGN} old.pem")).succeeds();
    assert_has(&shown, &["CA, path length 3", "issuer   CN=Root"]);
    assert!(holds(&site, "out.pem", KEY_ID) && holds(&site, "out.pem", BMP_NAME));
    site.write(
        "chain",
        [site.read("theirs.pem"), site.read("out.pem")].concat(),
    );
    site.cert("verify --ca ca.pem chain").succeeds();

    // The same through a request, and the other way round.
    for args in [
        "csr --key old.key --cert old.pem --out old.csr",
        "issue --ca ca.pem --ca-key ca.key --csr old.csr --purpose ca --out asked.pem",
        "cross-sign --ca old.pem --ca-key old.key --cert ca.pem --out back.pem",
    ] {
        site.cert(args).succeeds();
    }
    for file in ["asked.pem", "back.pem"] {
        assert!(holds(&site, file, KEY_ID) && holds(&site, file, BMP_NAME));
    }
    site.write(
        "chain",
        [site.read("leaf.pem"), site.read("back.pem")].concat(),
    );
    site.cert("verify --ca old.pem chain").succeeds();
    (site.cert("csr --key leaf.key --cert old.pem --out other.csr")).succeeds();
    assert!(!holds(&site, "other.csr", KEY_ID));
}

#[test]
fn a_root_may_cross_sign_its_next_key_and_limits_carry_over() {
    let (site, next) = (Site::new("Ed25519"), Site::new("ML-DSA-44"));
    let root =
        "issue --root --ca-key ca.key --subject Root --permit a.example --force --out ca.pem";
    next.cert(root).succeeds();
    site.write("next.pem", next.read("ca.pem"));
    let shown = site.cert(&format!("{CROSS_SIGN} next.pem")).succeeds();
    assert_has(&shown, &["permits  DNS:a.example\n"]);
    site.write(
        "chain",
        [next.read("leaf.pem"), site.read("out.pem")].concat(),
    );
    site.cert("verify --ca ca.pem chain").succeeds();

    // What the new key issues is sent with the certificate that leads to the old one.
    next.write("link.pem", site.read("out.pem"));
    next.write("old.pem", site.read("ca.pem"));
    (next.cert(&ISSUE.replace("ca.pem", "link.pem"))).succeeds();
    next.cert("verify --ca old.pem out.pem").succeeds();

    (site.cert(&format!("{CROSS_SIGN} next.pem --exclude b.example")))
        .fails(2, "(DNS:a.example); give --permit for it too");
    (site.cert(&format!("{CROSS_SIGN} next.pem --permit 10.0.0.0/8")))
        .fails(2, "(DNS:a.example); give --permit");
    (site.cert(&format!("{CROSS_SIGN} next.pem --permit b.example"))).succeeds();
    site.write(
        "chain",
        [next.read("leaf.pem"), site.read("out.pem")].concat(),
    );
    site.cert("verify --ca ca.pem chain").fails(1, "is outside");
}

#[test]
fn only_a_sound_ca_is_cross_signed() {
    let site = Site::new("Ed25519");
    Ca::new_with(&site.0, "expired", |params| {
        params.not_after = date_time_ymd(2001, 1, 1)
    });
    Ca::new_with(&site.0, "critical", |params| {
        let mut extension = CustomExtension::from_oid_content(&[2, 999, 1], vec![5, 0]);
        extension.set_criticality(true);
        params.custom_extensions.push(extension);
    });
    foreign_ca(&site);
    let mut changed = site.der("old.pem");
    *changed.last_mut().unwrap() ^= 1;
    site.write("changed.pem", changed);
    for (file, message) in [
        ("leaf.pem", "is not a CA's certificate"),
        ("ca.pem", "the key is the CA's own"),
        ("expired.pem", "expired.pem: the CA expired"),
        ("critical.pem", "not supported: 2.999.1"),
        ("changed.pem", "its own signature is wrong"),
    ] {
        site.cert(&format!("{CROSS_SIGN} {file}")).fails(1, message);
    }
}

#[test]
fn a_renewal_changes_only_the_serial_and_the_dates() {
    let site = Site::new("Ed25519");
    let terms = "--purpose client --lifetime 90d --crl-url http://a.example/crl";
    site.cert(&format!("{ISSUE} {terms}")).succeeds();
    let old = certificate(&site, "out.pem");
    site.cert(&format!("{RENEW} out.pem")).succeeds();
    let new = certificate(&site, "out.pem");
    let span = |it: &Certificate| {
        it.validity()
            .end()
            .duration_since(*it.validity().start())
            .unwrap()
    };
    assert_eq!(
        (span(&new), new.as_der().len()),
        (span(&old), old.as_der().len())
    );
    assert_eq!((new.names(), new.crl_urls()), (old.names(), old.crl_urls()));
    assert!(new.serial() != old.serial() && new.public_key() == old.public_key());
    (site.cert("verify --ca ca.pem --purpose client out.pem")).succeeds();
    (site.cert("verify --ca ca.pem --purpose server out.pem")).fails(1, "is not for a TLS server");
}

#[test]
fn another_programs_expired_leaf_is_renewed_with_its_extensions_or_a_new_key() {
    let site = Site::new("Ed25519");
    foreign_ca(&site).issue_with("theirs", "b.example", |params, _| {
        (params.not_before, params.not_after) =
            (date_time_ymd(2001, 1, 1), date_time_ymd(2001, 1, 31));
        params.key_usages = vec![
            KeyUsagePurpose::DigitalSignature,
            KeyUsagePurpose::KeyAgreement,
        ];
        let extension =
            CustomExtension::from_oid_content(&[2, 25, u64::MAX], b"\x04\x04ours".into());
        params.custom_extensions.push(extension);
    });
    site.cert("keygen --key new.key").succeeds();
    (site.cert("csr --key new.key --name evil.example --out new.csr")).succeeds();
    for (flags, key) in [("", "theirs.key"), ("--csr new.csr", "new.key")] {
        let renew = RENEW.replace(" ca.", " old.");
        site.cert(&format!("{renew} theirs.pem {flags}")).succeeds();
        (site.cert(&format!(
            "verify --ca old.pem --host b.example --key {key} out.pem"
        )))
        .succeeds();
        assert!(holds(&site, "out.pem", b"ours") && !holds(&site, "out.pem", b"evil"));
        let end = *certificate(&site, "out.pem").validity().end();
        let days = end
            .duration_since(SystemTime::now())
            .unwrap()
            .div_duration_f32(Duration::from_hours(24));
        assert_eq!(days.round(), 30.0);
    }
}

#[test]
fn a_renewed_root_still_vouches_for_what_it_signed() {
    let site = Site::new("Ed25519");
    let old = Ca::new_with(&site.0, "old", |params| {
        params.not_after = date_time_ymd(2001, 1, 1);
        params.key_identifier_method = KeyIdMethod::PreSpecified(KEY_ID.into());
    });
    old.issue("theirs", "b.example");
    let renew = RENEW.replace(" ca.", " old.");
    (site.cert(&format!("{renew} theirs.pem"))).fails(1, "the CA expired");
    let renewed = site
        .cert(&format!("{renew} old.pem --lifetime 1d"))
        .exits(0);
    assert!(holds(&site, "out.pem", KEY_ID) && renewed.stderr.is_empty());
    site.cert("verify --ca out.pem theirs.pem").succeeds();
    let cut = "renew --ca out.pem --ca-key old.key --cert theirs.pem --out cut.pem";
    assert_has(&site.cert(cut).exits(0).stderr, &["it ends with its CA"]);
}

#[test]
fn a_renewal_takes_no_strangers_certificate_and_loses_no_key() {
    let (site, namesake) = (Site::new("Ed25519"), Site::new("Ed25519"));
    foreign_ca(&site);
    site.write("forged.pem", namesake.read("leaf.pem"));
    site.write(
        "out.pem",
        [site.read("leaf.key"), site.read("leaf.pem")].concat(),
    );
    for (file, message) in [
        ("old.pem", "was not issued by this CA"),
        ("forged.pem", "but not its signature"),
        ("out.pem", "two purposes"),
    ] {
        site.cert(&format!("{RENEW} {file}")).fails(1, message);
    }
}

#[test]
fn a_renewal_undoes_no_revocation() {
    let site = Site::new("Ed25519");
    let renew = |file| site.cert(&format!("{RENEW} {file}"));
    renew("leaf.pem").succeeds();
    (site.cert(&format!("{REVOKE} --cert out.pem --reason superseded"))).succeeds();
    renew("out.pem").fails(1, "has been revoked");
    renew("leaf.pem").succeeds();
    (site.cert(&format!("{REVOKE} --cert out.pem --reason key-compromise"))).succeeds();
    renew("leaf.pem").fails(1, "revoked as compromised");
    site.cert(ISSUE).fails(1, "revoked as compromised");

    // Any run of `revoke` tells a new record of the whole list.
    std::fs::remove_file(site.path("kemlane-issued.jsonl")).unwrap();
    site.cert(REVOKE).succeeds();
    renew("out.pem").fails(1, "has been revoked");
}

#[test]
fn a_compromise_revokes_every_certificate_for_the_key() {
    let site = Site::new("Ed25519");
    let verify = |file| site.cert(&format!("verify --ca ca.pem --crl ca.crl {file}"));
    // As if another program had issued the first.
    std::fs::remove_file(site.path("kemlane-issued.jsonl")).unwrap();
    site.cert(&format!("{RENEW} leaf.pem")).succeeds();
    (site.cert(&format!("{REVOKE} --cert out.pem --reason superseded"))).succeeds();
    verify("leaf.pem").succeeds();
    (site.cert(&format!("{REVOKE} --cert out.pem --reason key-compromise"))).succeeds();
    verify("leaf.pem").fails(1, "was revoked");
    let compromise = b"\x55\x1d\x15\x04\x03\x0a\x01\x01";
    assert_eq!(
        memchr::memmem::find_iter(&site.der("ca.crl"), compromise).count(),
        2
    );
}

#[test]
fn cross_signing_sheds_no_limit_and_undoes_no_revocation() {
    let (site, other) = (Site::new("Ed25519"), Site::new("Ed25519"));
    for args in [
        "issue --root --ca-key ca.key --subject Other --exclude b.example --force --out ca.pem",
        "keygen --key sub.key",
        "csr --key sub.key --subject Sub --out sub.csr",
        "issue --ca ca.pem --ca-key ca.key --csr sub.csr --purpose ca --out sub.pem",
        &format!("{REVOKE} --cert sub.pem"),
    ] {
        other.cert(args).succeeds();
    }
    (other.cert(&format!("{CROSS_SIGN} sub.pem"))).fails(1, "has been revoked");
    site.write(
        "both.pem",
        [other.read("sub.pem"), other.read("ca.pem")].concat(),
    );
    let with = |flags| site.cert(&format!("{CROSS_SIGN} both.pem {flags}"));
    for flags in ["", "--exclude c.example"] {
        with(flags).fails(2, "(DNS:b.example); give --exclude");
    }
    with("--exclude b.example").succeeds();
    (site.cert(&format!("{REVOKE} --cert out.pem --reason ca-compromise"))).succeeds();
    with("--exclude b.example").fails(1, "revoked as compromised");
}

#[test]
fn a_new_key_gains_no_usage_and_a_root_takes_none() {
    let site = Site::new("Ed25519");
    foreign_ca(&site).issue_with("theirs", "b.example", |params, _| {
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::CrlSign, KeyUsagePurpose::KeyAgreement];
    });
    let renew = RENEW.replace(" ca.", " old.");
    (site.cert(&format!("{renew} theirs.pem --csr leaf.csr"))).succeeds();
    let only_crl_sign = b"\x55\x1d\x0f\x01\x01\xff\x04\x04\x03\x02\x01\x02";
    assert!(holds(&site, "out.pem", only_crl_sign));
    (site.cert(&format!("{renew} old.pem --csr leaf.csr"))).fails(1, "a root, which keeps its key");
}

#[test]
fn no_key_is_written_to_a_file_named_as_a_token() {
    let site = Site::new("Ed25519");
    let uri = "pkcs11:object=a?pin-value=1234";
    for command in ["cert keygen", "kem keygen --pub a.pub"] {
        let refused = crate::support::kemlane(&site.0, &format!("{command} --key {uri}")).exits(1);
        assert_has(&refused.stderr, &["nothing is written into a token"]);
        assert!(!refused.stderr.contains("1234") && !site.path(uri).exists());
    }
}
