use der::Encode;
use der::asn1::{BitStringRef, ObjectIdentifier};
use kemlane_crypto::Alert;
use kemlane_pki::{Peer, PinnedCertificate};
use rcgen::KeyUsagePurpose::{self, DigitalSignature, KeyAgreement, KeyCertSign, KeyEncipherment};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};

use crate::support::{Holder, case, field, sequence, tlv};

const ML_KEM_512: (&str, usize) = ("2.16.840.1.101.3.4.4.1", 800);
const ML_DSA_44: (&str, usize) = ("2.16.840.1.101.3.4.3.17", 1312);
const SLH_DSA_128S: (&str, usize) = ("2.16.840.1.101.3.4.3.20", 32);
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
    assert!(error.contains("(1.2.3.4) that is not supported"), "{error}");
}

fn oid(dotted: &str) -> Vec<u8> {
    ObjectIdentifier::new_unwrap(dotted).to_der().unwrap()
}

/// `bits` begins with the count of unused ones.
fn rekeyed(ca: &Holder, der: &[u8], algorithm: &[Vec<u8>], bits: &[u8]) -> Vec<u8> {
    let spki = sequence(&[sequence(algorithm), tlv(3, bits)]);
    ca.resign(der, |body| body[field::KEY] = spki)
}

#[test]
fn a_post_quantum_key_must_be_well_formed() {
    let root = Holder::root("root", |_| {});
    let (leaf, ca) = (root.leaf(|_| {}).der, root.ca("ca", |_| {}));
    let below = ca.leaf(|_| {}).der;
    for (id, len) in [ML_KEM_512, ML_DSA_44, SLH_DSA_128S] {
        let (bare, with_null) = (&[oid(id)][..], &[oid(id), tlv(5, [])][..]);
        let zeros = |unused, len| [vec![unused], vec![0; len]].concat();
        case(
            &[&root.der],
            &[&rekeyed(&root, &leaf, bare, &zeros(0, len))],
        )
        .accepted();
        for (algorithm, bits, fault) in [
            (with_null, zeros(0, len), "must have no parameters".into()),
            (bare, zeros(1, len), "it is not whole bytes".into()),
            (bare, zeros(0, len - 1), format!("but must have {len}")),
            (bare, zeros(0, len + 1), format!("but must have {len}")),
        ] {
            let leaf = rekeyed(&root, &leaf, algorithm, &bits);
            for trusted in [&root.der, &leaf] {
                case(&[trusted], &[&leaf]).refused(&fault);
                assert!(case(&[trusted], &[&leaf]).in_handshake().is_err());
            }
            // The fault is the CA's, and not that of the signature below it.
            let ca = rekeyed(&root, &ca.der, algorithm, &bits);
            case(&[&root.der], &[&below, &ca]).refused("2 (CN=ca) has a key (");
        }
    }
}

/// FIPS 203, section 7.2. The coefficient is the last, and q is 0xd01.
#[test]
fn an_ml_kem_key_must_pass_the_modulus_check() {
    let root = Holder::root("root", |_| {});
    let with = |coefficient: u16| {
        let bits = [&[0; 767][..], &(coefficient << 4).to_le_bytes(), &[0; 32]].concat();
        rekeyed(&root, &root.leaf(|_| {}).der, &[oid(ML_KEM_512.0)], &bits)
    };
    case(&[&root.der], &[&with(0xd00)]).accepted();
    case(&[&root.der], &[&with(0xd01)]).refused("has a coefficient out of range");
}

#[test]
fn an_unsupported_key_is_named_before_any_handshake_signature_fails() {
    let root = Holder::root("root", |_| {});
    let rsa = [oid("1.2.840.113549.1.1.1"), tlv(5, [])];
    let numbers = |len| sequence(&[tlv(2, vec![0x7f; len]), tlv(2, [1, 0, 1])]);
    let on = |curve| [oid("1.2.840.10045.2.1"), curve];
    for (algorithm, key, name) in [
        (&rsa, numbers(256), "RSA-2047"),
        (&rsa, numbers(1025), "RSA-8199"),
        (&on(oid("1.3.132.0.33")), vec![4; 57], "secp224r1"),
        (
            &on(sequence(&[])),
            vec![4; 65],
            "ECDSA with explicit curve parameters",
        ),
    ] {
        let bits = [vec![0], key].concat();
        let leaf = rekeyed(&root, &root.leaf(|_| {}).der, algorithm, &bits);
        let case = case(&[&root.der], &[&leaf]);
        case.refused(&format!("has a key ({name}) that is not supported"));
        assert_eq!(case.in_handshake(), Err(Alert::UNSUPPORTED_CERTIFICATE));
    }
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
