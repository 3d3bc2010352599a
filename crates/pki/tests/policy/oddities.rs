//! Certificates that are odd but in use, and some that are just wrong.

use std::time::{Duration, UNIX_EPOCH};

use kemlane_pki::{Certificate, Contents, Roots};
use rcgen::{CertificateParams, CustomExtension, DnType, ExtendedKeyUsagePurpose as Purpose, IsCa};

use crate::crls::plain;
use crate::support::{Holder, case, extension, field, fields, sequence, tlv};

const LARGE: [u64; 4] = [1, 2, 1_700_000_000_123, 1];

fn dated(ca: &Holder, der: &[u8], dates: [&str; 2]) -> Vec<u8> {
    let dates = dates.map(|text| tlv(if text.len() == 13 { 0x17 } else { 0x18 }, text));
    ca.resign(der, |body| body[field::VALIDITY] = sequence(&dates))
}

fn version_1(ca: &Holder, der: &[u8]) -> Vec<u8> {
    ca.resign(der, |body| *body = body[1..field::EXTENSIONS].into())
}

#[test]
fn an_oid_may_have_an_arc_of_any_size() {
    let odd = |it: &mut CertificateParams| {
        it.distinguished_name
            .push(DnType::CustomDnType(LARGE.into()), "x");
        it.extended_key_usages = vec![Purpose::Other(LARGE.into()), Purpose::ServerAuth];
        let policy = tlv(6, [&[0x69][..], &[0x81; 45], &[1]].concat());
        it.custom_extensions = vec![
            CustomExtension::from_oid_content(&LARGE, vec![5, 0]),
            extension(32, sequence(&[sequence(&[policy])])),
        ];
    };
    let root = Holder::root("root", odd);
    let ca = root.ca("ca", odd);
    let leaf = ca.leaf(odd).der;
    let crls = [plain(&root, &[]), plain(&ca, &[])];
    let chain = case(&[&root.der], &[&leaf, &ca.der]).crls(&[&crls[0], &crls[1]]);
    assert_eq!(chain.in_handshake(), Ok(()));
    let subject = Certificate::from_der(&leaf).unwrap().subject();
    assert_eq!(subject, "1.2.1700000000123.1=#0c0178,CN=leaf");

    let leaf = root.leaf(|it| {
        odd(it);
        it.custom_extensions[0].set_criticality(true);
    });
    case(&[&root.der], &[&leaf.der]).refused("that is not supported: 1.2.1700000000123.1");
}

#[test]
fn a_long_or_negative_serial_number_is_read_and_can_be_revoked() {
    let (root, long) = (Holder::root("root", |_| {}), "Z".repeat(24));
    let with = |serial: &[u8]| {
        root.resign(&root.leaf(|_| {}).der, |body| {
            body[field::SERIAL] = tlv(2, serial)
        })
    };
    let leaf = with(long.as_bytes());
    assert_eq!(
        Certificate::from_der(&leaf).unwrap().serial(),
        "5A".repeat(24)
    );
    let (near, exact) = (plain(&root, &[&long[1..]]), plain(&root, &[&long]));
    case(&[&root.der], &[&leaf]).crls(&[&near]).accepted();
    (case(&[&root.der], &[&leaf]).crls(&[&exact])).refused("was revoked");
    case(&[&root.der], &[&with(&[0xff])]).accepted();
}

#[test]
fn a_date_may_be_before_1970() {
    let root = Holder::root("root", |_| {});
    let leaf = root.leaf(|_| {}).der;
    for (start, text, seconds) in [
        ("500101120100Z", "1950-01-01T12:01:00Z", 631_108_740),
        ("19691231235959Z", "1969-12-31T23:59:59Z", 1),
        ("19040229000000Z", "1904-02-29T00:00:00Z", 2_077_747_200),
    ] {
        let leaf = dated(&root, &leaf, [start, "99991231235959Z"]);
        let parsed = Certificate::from_der(&leaf).unwrap();
        assert_eq!(parsed.start(), text);
        assert_eq!(
            *parsed.validity().start(),
            UNIX_EPOCH - Duration::from_secs(seconds)
        );
        assert_eq!(case(&[&root.der], &[&leaf]).in_handshake(), Ok(()));
    }
    let old = dated(&root, &leaf, ["00010101000000Z", "600101000000Z"]);
    case(&[&root.der], &[&old]).refused("was valid until 1960-01-01T00:00:00Z");
    for wrong in ["19000229000000Z", "1/000101000000Z", "5001011201Z"] {
        assert_eq!(
            Certificate::from_der(&dated(&root, &leaf, [wrong; 2])),
            None
        );
    }
}

#[test]
fn a_path_length_of_256_is_not_0() {
    let root = Holder::root("root", |it| {
        it.is_ca = IsCa::NoCa;
        let limits = sequence(&[tlv(1, [0xff]), tlv(2, [1, 0])]);
        it.custom_extensions.push(extension(19, limits));
    });
    let ca = root.ca("ca", |_| {});
    case(&[&root.der], &[&ca.leaf(|_| {}).der, &ca.der]).accepted();
}

#[test]
fn version_1_may_be_a_leaf_or_a_root_but_no_intermediate() {
    let root = Holder::root("root", |_| {});
    let (old_root, leaf) = (version_1(&root, &root.der), root.leaf(|_| {}).der);
    case(&[&old_root], &[&version_1(&root, &leaf)]).accepted();
    for name in ["ca", "root"] {
        let ca = root.ca(name, |_| {});
        let (old_ca, leaf) = (version_1(&root, &ca.der), ca.leaf(|_| {}).der);
        case(&[&root.der], &[&leaf, &old_ca]).refused(&format!("2 (CN={name}) is not a CA"));
    }
    let extended = root.resign(&leaf, |body| drop(body.remove(0)));
    assert_eq!(Certificate::from_der(&extended), None);
}

#[test]
fn the_two_algorithms_of_a_certificate_must_agree() {
    let root = Holder::root("root", |_| {});
    let leaf = root.resign(&root.leaf(|_| {}).der, |body| {
        *body[field::ALGORITHM].last_mut().unwrap() += 1;
    });
    case(&[&root.der], &[&leaf]).refused("names two different signature algorithms");
}

#[test]
fn an_issuers_unsupported_key_is_not_called_a_bad_signature() {
    let root = Holder::root("root", |_| {});
    let leaf = root.leaf(|_| {}).der;
    let rekeyed = |algorithm: &[Vec<u8>], key: Vec<u8>| {
        let key = sequence(&[sequence(algorithm), tlv(3, [vec![0], key].concat())]);
        root.resign(&root.der, |body| body[field::KEY] = key)
    };
    let ec = tlv(6, [0x2a, 0x86, 0x48, 0xce, 0x3d, 2, 1]);
    let p224 = rekeyed(&[ec, tlv(6, [0x2b, 0x81, 4, 0, 33])], vec![4; 57]);
    case(&[&p224], &[&leaf]).refused("by a key of secp224r1, which is not supported");

    let pkcs1 = |arc| {
        [
            tlv(6, [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, arc]),
            tlv(5, []),
        ]
    };
    let short = rekeyed(
        &pkcs1(1),
        sequence(&[tlv(2, [0x7f; 128]), tlv(2, [1, 0, 1])]),
    );
    case(&[&short], &[&leaf]).refused("has a bad signature");
    let mut parts = fields(&leaf);
    parts[1] = sequence(&pkcs1(11));
    case(&[&short], &[&sequence(&parts)]).refused("by a key of RSA-1023, which is not supported");
}

#[test]
fn one_odd_root_spoils_only_itself() {
    let (root, other) = (Holder::root("root", |_| {}), Holder::root("other", |_| {}));
    let (leaf, stranger) = (root.leaf(|_| {}).der, other.leaf(|_| {}).der);
    let unreadable = dated(&other, &other.der, ["5001011201Z"; 2]);
    case(&[&unreadable, &root.der], &[&leaf]).accepted();
    (case(&[&root.der, &unreadable], &[&stranger]))
        .refused("CN=other; certificate 2 of the trusted ones is not valid X.509");
    let read = |der: &[u8]| Roots::parse(&Contents::new("roots", der).unwrap());
    assert!((read(&unreadable).unwrap_err().to_string()).contains("certificate is malformed"));

    // A reload does not let a CA turn into one.
    let old = read(&[&root.der[..], &other.der].concat()).unwrap();
    let replace = |with: &[&[u8]]| {
        let new = read(&with.concat()).unwrap();
        new.check_to_replace(&old, "roots".as_ref(), crate::support::year(2030))
    };
    replace(&[&root.der, &other.der, &unreadable]).unwrap();
    let error = replace(&[&root.der, &unreadable]).unwrap_err().to_string();
    assert!(error.contains("(CN=other) is gone"), "{error}");

    let junk = Holder::root("junk", |it| {
        it.custom_extensions.push(extension(30, vec![5, 0]))
    });
    case(&[&junk.der, &root.der], &[&leaf]).accepted();
    (case(&[&junk.der, &root.der], &[&junk.leaf(|_| {}).der])).refused("(CN=junk) has a malformed");
}
