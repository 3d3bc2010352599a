use std::time::SystemTime;
use std::{fs, thread};

use der::Decode;
use kemlane_pki::ca::{CrlUpdate, Error, Issuer, Purpose, Reason, Revocations, Serial};
use rcgen::KeyUsagePurpose::KeyCertSign;
use rustls::CertificateError::Revoked;
use x509_cert::crl::CertificateList;

use crate::{CA, DAY, Folder, assert_misuse, assert_refused};

fn revoke(dir: &Folder, ca: &Issuer, serials: &[&str]) -> Result<CrlUpdate, Error> {
    let mut revocations = Revocations::default();
    revocations.serials = serials.iter().map(|text| text.parse().unwrap()).collect();
    revocations.reason = Some("keyCompromise".parse()?);
    ca.revoke(&dir.path("crl"), &revocations, SystemTime::now())
}

fn foreign_list(number: &[u8]) -> rcgen::CertificateRevocationListParams {
    let now = SystemTime::now();
    rcgen::CertificateRevocationListParams {
        this_update: now.into(),
        next_update: (now + DAY).into(),
        crl_number: rcgen::SerialNumber::from_slice(number),
        issuing_distribution_point: None,
        revoked_certs: vec![rcgen::RevokedCertParams {
            serial_number: 0x99.into(),
            revocation_time: (now - DAY).into(),
            reason_code: Some(rcgen::RevocationReason::Superseded),
            invalidity_date: None,
        }],
        key_identifier_method: rcgen::KeyIdMethod::Sha256,
    }
}

#[test]
fn rustls_refuses_what_is_revoked_and_nothing_else() {
    let dir = Folder::new();
    let root = dir.root("root", "ML-DSA-44", CA);
    let judge = |file| dir.judge(file, "root.pem", Some("crl"));
    let serial = dir
        .issue(&root, "a", Purpose::Client)
        .unwrap()
        .certificate()
        .serial();
    dir.issue(&root, "b", Purpose::Client).unwrap();
    assert_eq!(
        root.serial_of(&dir.path("a.pem")).unwrap().to_string(),
        serial
    );

    let steps: [(&[&str], _, _); 4] = [
        (&[], 0, 0),
        (&[&serial, &serial], 1, 1),
        (&[], 0, 1),
        (&["01", &serial], 1, 2),
    ];
    for (number, (serials, added, total)) in (1..).zip(steps) {
        let update = revoke(&dir, &root, serials).unwrap();
        assert_eq!(
            (update.number, update.added.len(), update.total),
            (number, added, total)
        );
        assert_eq!(judge("a.pem").err(), (total > 0).then_some(Revoked.into()));
        assert_eq!(judge("b.pem"), Ok(()));
    }
}

#[test]
fn a_foreign_list_keeps_its_entries_and_its_encoding() {
    let dir = Folder::new();
    let old = foreign_list(&[41])
        .signed_by(&dir.foreign_root("root", &[]))
        .unwrap();
    dir.save("crl", old.der());
    let root = dir.open("root").unwrap();
    let update = revoke(&dir, &root, &["7"]).unwrap();
    assert_eq!((update.number, update.total), (42, 2));
    let first = |der: &[u8]| {
        let list: CertificateList = CertificateList::from_der(der).unwrap();
        list.tbs_cert_list.revoked_certificates.unwrap().remove(0)
    };
    let current = || first(&fs::read(dir.path("crl")).unwrap());
    assert_eq!(current(), first(old.der()));

    // A compromise changes an entry's reason alone.
    assert!(revoke(&dir, &root, &["0x99"]).unwrap().added.is_empty());
    assert_eq!(current().revocation_date, first(old.der()).revocation_date);
    let reasons = current().crl_entry_extensions.unwrap();
    assert!(matches!(&reasons[..], [it] if it.extn_value.as_bytes() == [0x0a, 1, 1]));
}

#[test]
fn racing_runs_lose_nothing() {
    let dir = Folder::new();
    let root = dir.root("root", "Ed25519", CA);
    thread::scope(|scope| {
        for serial in ["1", "2", "3", "4", "5", "6", "7", "8"] {
            scope.spawn(|| revoke(&dir, &root, &[serial]).unwrap());
        }
    });
    let update = revoke(&dir, &root, &[]).unwrap();
    assert_eq!((update.number, update.total), (9, 8));
}

#[test]
fn a_file_that_is_not_this_cas_whole_list_is_left_alone() {
    let dir = Folder::new();
    let (own, namesake) = (
        dir.foreign_root("own", &[]),
        dir.foreign_root("namesake", &[]),
    );
    let ca = dir.open("own").unwrap();
    revoke(&dir, &dir.root("other", "Ed25519", CA), &[]).unwrap();
    let mut partial = foreign_list(&[1]);
    partial.issuing_distribution_point = Some(rcgen::CrlIssuingDistributionPoint {
        distribution_point: rcgen::CrlDistributionPoint {
            uris: vec!["urn:a".into()],
        },
        scope: None,
    });
    let pem = |list: rcgen::CertificateRevocationListParams, ca| {
        list.signed_by(ca).unwrap().pem().unwrap()
    };
    for (text, message) in [
        (
            fs::read_to_string(dir.path("crl")).unwrap(),
            "but by CN=other",
        ),
        (pem(foreign_list(&[1]), &namesake), "not its signature"),
        (pem(partial, &own), "delta or partial"),
        (pem(foreign_list(&[0xff; 16]), &own), "cannot rise"),
        (pem(foreign_list(&[1]), &own) + &own.pem(), "would lose it"),
        (own.pem(), "holds a certificate, but a revocation list"),
        (
            own.pem().replace("CERTIFICATE", "X509 CRL"),
            "list is malformed",
        ),
    ] {
        dir.save("crl", &text);
        assert_refused(revoke(&dir, &ca, &["1"]), message);
        assert_eq!(fs::read_to_string(dir.path("crl")).unwrap(), text);
    }
    dir.foreign_root("certificates", &[KeyCertSign]);
    assert_refused(
        revoke(&dir, &dir.open("certificates").unwrap(), &[]),
        "lacks cRLSign",
    );
}

#[test]
fn a_leafs_file_never_revokes_its_intermediate() {
    let dir = Folder::new();
    let root = dir.root("root", "Ed25519", CA);
    let upper = dir.issue(&root, "upper", CA).unwrap();
    let ca = dir.open("upper").unwrap();
    let leaf = dir.issue(&ca, "leaf", Purpose::Server).unwrap();
    let reversed = dir.save("reversed", [upper.pem(), leaf.pem()].concat());
    assert_eq!(
        ca.serial_of(&reversed).unwrap().to_string(),
        leaf.certificate().serial()
    );
    assert_refused(root.serial_of(&reversed), "but by CN=upper");
    assert_refused(root.serial_of(&dir.path("root.pem")), "is the root itself");

    let second = dir.issue(&ca, "second", Purpose::Server).unwrap();
    let both = dir.save("both", [leaf.pem(), second.pem()].concat());
    assert_refused(ca.serial_of(&both), "not one chain");
}

#[test]
fn serials_and_reasons_are_parsed() {
    for text in ["8a01", "8A:01", "0x008a01"] {
        assert_eq!(text.parse::<Serial>().unwrap().to_string(), "8A01");
    }
    for text in ["", "0x", "-1", "8g", &"11".repeat(21)] {
        assert_misuse(text.parse::<Serial>(), "hexadecimal");
    }
    assert_misuse("bored".parse::<Reason>(), "choose one of key-compromise");
}
