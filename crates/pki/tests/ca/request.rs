use std::time::SystemTime;

use der::asn1::{BitString, UintRef};
use der::{Decode, Encode};
use kemlane_pki::ca::{Purpose, Request, Template};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, KeyUsagePurpose};
use x509_cert::request::CertReq;

use crate::{CA, Folder, assert_refused, subject};

/// A request that also asks to be a CA.
fn greedy(name: &str, algorithm: &'static rcgen::SignatureAlgorithm) -> Vec<u8> {
    let mut params = CertificateParams::new([name.into()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let key = KeyPair::generate_for(algorithm).unwrap();
    params.serialize_request(&key).unwrap().der().to_vec()
}

#[test]
fn only_the_names_and_the_key_are_taken() {
    let dir = Folder::new();
    let root = dir.root("root", "Ed25519", CA);
    for algorithm in [&rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_RSA_SHA512] {
        let request = Request::read(&dir.save("csr", greedy("a.example", algorithm))).unwrap();
        let template = Template::new(
            request.subject().unwrap(),
            Purpose::Client,
            SystemTime::now(),
        );
        let issued = root
            .issue(request.public_key(), &template.unwrap())
            .unwrap();
        assert!(!issued.certificate().is_ca());
        assert_eq!(
            issued.certificate().name_list(),
            "DNS:a.example, CN=rcgen self signed cert"
        );
    }
}

#[test]
fn our_own_requests_are_read_as_people_save_them() {
    let dir = Folder::new();
    let key = dir.key("leaf", "ML-DSA-44");
    let pem = Request::create(&dir.signer("leaf"), &subject("a.example")).unwrap();
    let windows = pem
        .replace("CERTIFICATE", "NEW CERTIFICATE")
        .replace('\n', "\r\n");
    for text in [pem, format!("\u{feff}Please sign:\r\n{windows}Thanks")] {
        let request = Request::read(&dir.save("csr", text)).unwrap();
        assert_eq!(request.public_key().fingerprint(), key.fingerprint());
    }
}

#[test]
fn bad_requests_are_refused() {
    let dir = Folder::new();
    let read = |der: &[u8]| Request::read(&dir.save("csr", der));
    let good = greedy("a.example", &rcgen::PKCS_ECDSA_P256_SHA256);
    let changed = |old: &[u8], last: u8| {
        let start = good
            .windows(old.len())
            .position(|part| part == old)
            .unwrap();
        let mut der = good.clone();
        der[start + old.len() - 1] = last;
        der
    };
    assert_refused(
        read(&changed(b"a.example", b'x')),
        "csr: its signature is wrong",
    );
    let sha224 = changed(b"\x2a\x86\x48\xce\x3d\x04\x03\x02", 1);
    assert_refused(read(&sha224), "(ecdsa-with-SHA224) that is not accepted");
    assert_refused(read(&changed(b"\x02\x01\x00", 7)), "request is malformed");

    let nul = read(&greedy("a.example\0.b.example", &rcgen::PKCS_ED25519)).unwrap();
    assert_refused(nul.subject(), "to replace the request's names");
    dir.root("root", "Ed25519", CA);
    assert_refused(
        read(&dir.chain("root.pem")[0]),
        "holds a certificate, but a certificate request",
    );
}

#[test]
fn a_short_rsa_key_is_refused_by_name() {
    let rsa = greedy("a", &rcgen::PKCS_RSA_SHA256);
    let mut request = CertReq::from_der(&rsa).unwrap();
    let key = [&[0xff; 128][..], &[3]].map(|number| UintRef::new(number).unwrap());
    request.info.public_key.subject_public_key = BitString::new(0, key.to_der().unwrap()).unwrap();
    let dir = Folder::new();
    let file = dir.save("csr", request.to_der().unwrap());
    assert_refused(Request::read(&file), "the RSA key has 1024 bits");
}

#[test]
fn no_damaged_request_is_accepted() {
    let (dir, good) = (Folder::new(), greedy("a", &rcgen::PKCS_ED25519));
    for index in 0..good.len() {
        let mut der = good.clone();
        der[index] ^= 1;
        assert!(
            Request::read(&dir.save("csr", der)).is_err(),
            "byte {index}"
        );
    }
}
