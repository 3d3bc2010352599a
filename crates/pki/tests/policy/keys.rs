use der::Encode;
use der::asn1::BitStringRef;
use kemlane_crypto::Alert;
use kemlane_pki::{Peer, PinnedCertificate};
use rcgen::KeyUsagePurpose::{self, DigitalSignature, KeyAgreement, KeyCertSign, KeyEncipherment};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};

use crate::support::{Holder, case, field};

const ML_KEM_512: (&str, usize) = ("2.16.840.1.101.3.4.4.1", 800);
const ML_DSA_44: (&str, usize) = ("2.16.840.1.101.3.4.3.17", 1312);
const XMSS: (&str, usize) = ("1.3.6.1.5.5.7.6.34", 68);

/// A certificate for a key of zeros.
fn certify(ca: &Holder, (oid, len): (&str, usize), usages: &[KeyUsagePurpose]) -> Vec<u8> {
    let Holder {
        mut params, key, ..
    } = ca.leaf(|_| {});
    params.key_usages = usages.into();
    let certificate = params.signed_by(&key, &ca.issuer()).unwrap();
    let zeros = vec![0; len];
    let spki = SubjectPublicKeyInfoRef {
        algorithm: AlgorithmIdentifierRef {
            oid: oid.parse().unwrap(),
            parameters: None,
        },
        subject_public_key: BitStringRef::from_bytes(&zeros).unwrap(),
    };
    let spki = spki.to_der().unwrap();
    ca.resign(certificate.der(), |body| body[field::KEY] = spki)
}

#[test]
fn a_key_of_an_unknown_algorithm_serves_in_no_handshake() {
    let ca = Holder::root("ca", |_| {});
    let leaf = certify(&ca, ("1.2.3.4", 32), &[]);
    let verdict = case(&[&ca.der], &[&leaf]).in_handshake();
    assert_eq!(verdict, Err(Alert::UNSUPPORTED_CERTIFICATE));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, leaf).unwrap();
    let error = PinnedCertificate::read(file.path())
        .unwrap_err()
        .to_string();
    assert!(error.contains("(1.2.3.4) that no handshake"), "{error}");
}

#[test]
fn key_usage_must_suit_the_algorithm() {
    let ca = Holder::root("ca", |_| {});
    let signing = "KEM key (ML-KEM-512) with a signing key usage";
    let cases: [(_, &[_], _); _] = [
        (ML_KEM_512, &[KeyEncipherment], None),
        (ML_KEM_512, &[], None),
        (ML_KEM_512, &[DigitalSignature], Some(signing)),
        (ML_KEM_512, &[KeyEncipherment, KeyCertSign], Some(signing)),
        (
            ML_KEM_512,
            &[KeyAgreement],
            Some("not keyEncipherment alone"),
        ),
        ((ML_KEM_512.0, 799), &[], Some("has a key of 799 bytes")),
        (ML_DSA_44, &[DigitalSignature], None),
        (ML_DSA_44, &[], None),
        (
            ML_DSA_44,
            &[DigitalSignature, KeyEncipherment],
            Some("(ML-DSA-44) whose key usage is not for signing alone"),
        ),
        (ML_DSA_44, &[KeyCertSign], Some("lacks digitalSignature")),
        (XMSS, &[DigitalSignature], Some("for CAs only")),
    ];
    for (key, usages, refusal) in cases {
        let leaf = certify(&ca, key, usages);
        for trusted in [&ca.der, &leaf] {
            let case = case(&[trusted], &[&leaf]).demanding(|it| it.peer = Some(Peer::Server));
            match refusal {
                Some(message) => case.refused(message),
                None => drop(case.accepted()),
            }
        }
    }
}

#[test]
fn a_classical_key_may_have_other_usages_but_must_sign() {
    let ca = Holder::root("ca", |_| {});
    let leaf = ca.leaf(|leaf| leaf.key_usages = vec![DigitalSignature, KeyEncipherment]);
    case(&[&ca.der], &[&leaf.der]).accepted();
    let leaf = ca.leaf(|leaf| leaf.key_usages = vec![KeyAgreement]);
    case(&[&ca.der], &[&leaf.der]).refused("lacks digitalSignature");
}
