use std::fs;
use std::time::SystemTime;

use der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use der::{Decode, Tagged};
use kemlane_pki::ca::{Issuer, PublicKey, Purpose, Signer, Template};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    SubjectKeyIdentifier,
};

use crate::{CA, DAY, Folder, assert_refused, subject, template};

fn ca_with(path_len: u8) -> Purpose {
    let path_len = Some(path_len);
    Purpose::Ca { path_len }
}

#[test]
fn every_family_signs_what_rustls_accepts() {
    let families = "ML-DSA-44 Falcon-512 SLH-DSA-SHA2-128f RSA-2048 ECDSA-P256 ECDSA-P521 Ed25519";
    for algorithm in families.split(' ') {
        let dir = Folder::new();
        dir.issue(&dir.root("root", algorithm, CA), "leaf", Purpose::Client)
            .unwrap();
        assert_eq!(
            dir.judge("leaf.pem", "root.pem", None),
            Ok(()),
            "{algorithm}"
        );
    }
}

#[test]
fn usages_follow_the_key_and_the_purpose() {
    use KeyUsages::{CRLSign, DigitalSignature, KeyCertSign, KeyEncipherment};
    let (server, client) = (ID_KP_SERVER_AUTH, ID_KP_CLIENT_AUTH);
    for (algorithm, purpose, usage, purposes) in [
        (
            "ML-DSA-44",
            Purpose::Client,
            DigitalSignature.into(),
            vec![client],
        ),
        (
            "ML-KEM-512",
            Purpose::Server,
            KeyEncipherment.into(),
            vec![server],
        ),
        (
            "Ed25519",
            Purpose::ServerAndClient,
            DigitalSignature.into(),
            vec![server, client],
        ),
        ("ML-DSA-44", ca_with(2), KeyCertSign | CRLSign, vec![]),
    ] {
        let dir = Folder::new();
        let (root, key) = (dir.root("root", "Ed25519", CA), dir.key("new", algorithm));
        dir.save(
            "new.pem",
            root.issue(&key, &template("new", purpose)).unwrap().pem(),
        );
        let tbs = dir.tbs("new.pem");
        assert_eq!(tbs.get_extension(), Ok(Some((true, KeyUsage(usage)))));
        let constraints = BasicConstraints {
            ca: true,
            path_len_constraint: Some(2),
        };
        assert_eq!(
            tbs.get_extension(),
            Ok(purposes.is_empty().then_some((true, constraints)))
        );
        let stated = tbs.get_extension::<ExtendedKeyUsage>().unwrap();
        assert_eq!(stated.map(|(_, list)| list.0).unwrap_or_default(), purposes);
        assert_ne!(tbs.serial_number(), dir.tbs("root.pem").serial_number());
        assert_eq!(tbs.serial_number().as_bytes().len(), 16);
    }
}

#[test]
fn a_foreign_ca_issues_under_its_own_key_identifier() {
    let dir = Folder::new();
    dir.foreign_root("root", &[]);
    dir.issue(&dir.open("root").unwrap(), "leaf", Purpose::Client)
        .unwrap();
    assert_eq!(dir.judge("leaf.pem", "root.pem", None), Ok(()));
    let own = dir.tbs("root.pem").get_extension::<SubjectKeyIdentifier>();
    let stated = dir
        .tbs("leaf.pem")
        .get_extension::<AuthorityKeyIdentifier>();
    assert_eq!(
        stated.unwrap().unwrap().1.key_identifier,
        Some(own.unwrap().unwrap().1.0)
    );
}

#[test]
fn keys_in_pkcs1_and_sec1_are_read() {
    let dir = Folder::new();
    let inner = |name: &str| {
        let der = PrivatePkcs8KeyDer::from_pem_file(dir.path(name)).unwrap();
        let info = pkcs8::PrivateKeyInfoRef::from_der(der.secret_pkcs8_der()).unwrap();
        info.private_key.as_bytes().to_vec()
    };
    let fingerprint = |der: Vec<u8>| {
        Signer::read(&dir.save("old.der", der)).map(|key| key.public_key().fingerprint())
    };
    let rsa = dir.key("rsa", "RSA-2048");
    assert_eq!(fingerprint(inner("rsa.key")).unwrap(), rsa.fingerprint());

    // Inside PKCS#8 the key leaves its curve out, so it is put back: [0] secp256r1.
    let (ec, mut sec1) = (dir.key("ec", "ECDSA-P256"), inner("ec.key"));
    assert_eq!(fingerprint(sec1.clone()).unwrap(), ec.fingerprint());
    sec1.splice(39..39, *b"\xa0\x0a\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07");
    sec1[1] += 12;
    assert_eq!(fingerprint(sec1.clone()).unwrap(), ec.fingerprint());
    // prime239v1.
    sec1[50] = 4;
    assert_refused(
        fingerprint(sec1),
        "not for a signature algorithm known here (OID 1.2.840.10045.3.1.4)",
    );
}

#[test]
fn only_a_ca_with_its_own_key_issues() {
    let dir = Folder::new();
    let root = dir.root("root", "Ed25519", CA);
    dir.issue(&root, "leaf", Purpose::Server).unwrap();
    assert_refused(dir.open("leaf"), "leaf.pem: is not a CA's certificate");
    let with_key = |key| Issuer::open(&dir.path("root.pem"), &dir.path(key));
    assert_refused(with_key("leaf.key"), "leaf.key: this key does not match");
    let kem = dir.key("kem", "ML-KEM-512");
    assert_refused(with_key("kem.key"), "ML-KEM-512 key, which cannot sign");

    assert_refused(root.issue(&kem, &template("kem", CA)), "cannot be a CA's");
    assert_refused(
        root.issue(&kem, &template("root", Purpose::Client)),
        "subject is the CA's",
    );
    let own = dir.signer("root");
    assert_refused(
        root.issue(own.public_key(), &template("a", CA)),
        "key is the CA's own",
    );

    dir.foreign_root("lists", &[rcgen::KeyUsagePurpose::CrlSign]);
    assert_refused(
        dir.issue(&dir.open("lists").unwrap(), "b", CA),
        "lacks keyCertSign",
    );
}

#[test]
fn path_lengths_bind_the_cas_below() {
    let dir = Folder::new();
    let root = dir.root("root", "Ed25519", ca_with(2));
    assert_refused(dir.issue(&root, "a", ca_with(2)), "at most 1");
    dir.issue(&root, "upper", ca_with(1)).unwrap();
    dir.issue(&dir.open("upper").unwrap(), "lower", CA).unwrap();
    let lower = dir.open("lower").unwrap();
    assert_refused(dir.issue(&lower, "b", ca_with(0)), "allows no CA below");

    dir.issue(&lower, "leaf", Purpose::Client).unwrap();
    assert_eq!(dir.chain("leaf.pem")[1..], dir.chain("lower.pem"));
    assert_eq!(dir.judge("leaf.pem", "root.pem", None), Ok(()));
}

#[test]
fn nothing_outlives_its_issuer() {
    let (dir, now) = (Folder::new(), SystemTime::now());
    let (root, key) = (dir.root("root", "Ed25519", CA), dir.key("leaf", "Ed25519"));
    let at = |time| Template::new(subject("leaf"), Purpose::Server, time).unwrap();
    let root_end = dir.tbs("root.pem").validity().not_after.to_system_time();
    let end = |template| {
        *root
            .issue(&key, &template)
            .unwrap()
            .certificate()
            .validity()
            .end()
    };

    let late = root_end - 9 * DAY;
    assert_eq!(end(at(late)), root_end);
    assert_eq!(
        end(at(late).with_lifetime(2 * DAY).unwrap()),
        late + 2 * DAY
    );
    let too_long = at(late).with_lifetime(10 * DAY).unwrap();
    assert_refused(root.issue(&key, &too_long), "shorter --lifetime");
    assert_refused(root.issue(&key, &at(root_end + DAY)), "the CA expired");
    assert_refused(root.issue(&key, &at(now - DAY)), "not valid before");
}

#[test]
fn dates_from_2050_are_generalized() {
    let dir = Folder::new();
    dir.key("root", "Ed25519");
    let century = template("root", CA).with_lifetime(36_500 * DAY).unwrap();
    dir.save(
        "root.pem",
        Issuer::self_signed(&dir.signer("root"), &century)
            .unwrap()
            .pem(),
    );
    assert_eq!(
        dir.tbs("root.pem").validity().not_after.tag(),
        der::Tag::GeneralizedTime
    );
}

#[test]
fn a_bare_public_key_must_be_a_sound_kem_key() {
    let dir = Folder::new();
    let key = dir.key("kem", "ML-KEM-512");
    let read = PublicKey::read_kem(&dir.path("kem.pub")).unwrap();
    assert_eq!(read.fingerprint(), key.fingerprint());

    let (_, mut der) = der::pem::decode_vec(&fs::read(dir.path("kem.pub")).unwrap()).unwrap();
    der[100..103].fill(0xff);
    assert_refused(
        PublicKey::read_kem(&dir.save("bad", &der)),
        "cannot be used",
    );
    der[16] = 99;
    assert_refused(
        PublicKey::read_kem(&dir.save("bad", &der)),
        "3.4.4.99) or curve is not",
    );
    dir.key("signs", "Ed25519");
    assert_refused(
        PublicKey::read_kem(&dir.path("signs.pub")),
        "make a request",
    );
}
