//! Keys in DER, PEM and text.

use std::io::Read;

use der::asn1::{AnyRef, BitStringRef};
use der::{Encode, Tag, TagNumber};

use super::*;
use crate::signature::file::Structure::{Private, Public};
use crate::signature::file::{MOST_BYTES, decode, to_der, to_pem, to_text};

fn sequence(fields: &[&[u8]]) -> Vec<u8> {
    AnyRef::new(Tag::Sequence, &fields.concat())
        .unwrap()
        .to_der()
        .unwrap()
}

fn field(tag: Tag, contents: &[u8]) -> Vec<u8> {
    AnyRef::new(tag, contents).unwrap().to_der().unwrap()
}

#[test]
fn the_suites_keys_and_ours_are_the_same_files() {
    for name in EACH_KIND {
        let theirs = SigningKey::generate(signer(name).row).unwrap();
        let pkcs8 = theirs.pkcs8().expose_secret();
        let key = decode(signer(name), Private, pkcs8).unwrap().unwrap();
        assert_eq!(*to_der(&key, Public).unwrap(), theirs.spki());
        let written = to_der(&key, Private).unwrap();
        assert_eq!(
            SigningKey::from_pkcs8(&written).unwrap().spki(),
            theirs.spki()
        );
        // The suite writes ML-DSA's seed alone, and OpenSSL its expansion too.
        assert_eq!(*written == pkcs8, name != ML_DSA[0]);

        let public = decode(signer(name), Public, theirs.spki())
            .unwrap()
            .unwrap();
        assert!(public.matches(&key, PAIR) && !public.has(PAIR));
        for write in [to_der, to_pem, to_text] {
            assert_eq!(reason(write(&public, Private)), Some(Reason::MissingKey));
        }
        for (structure, label) in [(Private, "PRIVATE KEY"), (Public, "PUBLIC KEY")] {
            let pem = to_pem(&key, structure).unwrap();
            let der = to_der(&key, structure).unwrap().to_vec();
            assert_eq!(der::pem::decode_vec(&pem).unwrap(), (label, der));
        }
    }
}

#[test]
fn an_ml_dsa_key_keeps_its_seed_if_it_came_with_one() {
    let name = ML_DSA[2];
    let key = generate(name, None).unwrap();
    let parts = key.export(PAIR).unwrap();
    for parts in [
        parts,
        Parts {
            seed: None,
            ..parts
        },
    ] {
        let der = to_der(&import(name, parts).unwrap(), Private).unwrap();
        let again = decode(signer(name), Private, &der).unwrap().unwrap();
        assert_eq!(again.export(PAIR).unwrap().named(), parts.named());
    }
}

#[test]
fn text_is_laid_out_as_openssls() {
    let public = Vec::from_iter((0..32).map(|index| index * 7));
    let key = import(SLH_DSA, Parts::only(Some(&public))).unwrap();
    let expected = "SLH-DSA-SHA2-128f Public-Key:\npub:\n    \
        00:07:0e:15:1c:23:2a:31:38:3f:46:4d:54:5b:62:\n    \
        69:70:77:7e:85:8c:93:9a:a1:a8:af:b6:bd:c4:cb:\n    \
        d2:d9\n";
    assert_eq!(*to_text(&key, Public).unwrap(), expected.as_bytes());

    let text = to_text(&generate(ML_DSA[2], None).unwrap(), Private).unwrap();
    let labels = str::from_utf8(&text)
        .unwrap()
        .lines()
        .filter(|it| !it.starts_with(' '));
    assert!(labels.eq(["ML-DSA-87 Private-Key:", "seed:", "priv:", "pub:"]));
    assert_eq!(text.capacity(), 2 * MOST_BYTES);
}

#[test]
fn what_is_not_ours_is_declined_without_an_error() {
    let ours = SigningKey::generate(signer(SLH_DSA).row).unwrap();
    let (pkcs8, spki) = (ours.pkcs8().expose_secret(), ours.spki());
    let declines =
        |structure, der: &[u8]| matches!(decode(signer(SLH_DSA), structure, der), Ok(None));
    assert!(!declines(Private, pkcs8) && !declines(Public, spki));
    assert!(declines(Private, spki) && declines(Public, pkcs8));
    for name in ["Ed25519", "ECDSA-P256", "SLH-DSA-SHAKE-128f"] {
        let other = SigningKey::generate(Signature::by_name(name).unwrap()).unwrap();
        assert!(declines(Private, other.pkcs8().expose_secret()) && declines(Public, other.spki()));
    }
    for (structure, der) in [(Private, pkcs8), (Public, spki)] {
        assert!((0..der.len()).all(|len| declines(structure, &der[..len])));
        assert!(declines(structure, &[der, &[0]].concat()));
    }

    let id = signer(SLH_DSA).row.public_key_alg_id();
    let bits = |unused| {
        BitStringRef::new(unused, &[0; 32])
            .unwrap()
            .to_der()
            .unwrap()
    };
    assert!(!declines(Public, &sequence(&[&sequence(&[&id]), &bits(0)])));
    assert!(declines(Public, &sequence(&[&sequence(&[&id]), &bits(1)])));
    let with_parameters = sequence(&[&id, &field(Tag::Null, &[])]);
    assert!(declines(Public, &sequence(&[&with_parameters, &bits(0)])));
}

#[test]
fn a_damaged_key_of_ours_is_an_error() {
    for name in EACH_KIND {
        let (signer, key) = (signer(name), generate(name, None).unwrap());
        let mut der = to_der(&key, Private).unwrap().to_vec();
        let public = key.export(PAIR).unwrap().public.unwrap();
        let short = signer.row.wrap_public_key(&public[1..]).unwrap();
        assert_eq!(reason(decode(signer, Public, &short)), Some(Reason::Input));

        // RFC 5958's second version may state the public key.
        let fields = AnyRef::from_der(&der).unwrap().value()[3..].to_vec();
        let stating = |public: &[u8]| {
            let tag = TagNumber(1).context_specific(false);
            let stated = field(tag, &[&[0], public].concat());
            sequence(&[&field(Tag::Integer, &[1]), &fields, &stated])
        };
        assert!(decode(signer, Private, &stating(public)).unwrap().is_some());
        let wrong = stating(&vec![9; public.len()]);
        assert_eq!(reason(decode(signer, Private, &wrong)), Some(Reason::Input));

        *der.last_mut().unwrap() ^= 1;
        assert_eq!(reason(decode(signer, Private, &der)), Some(Reason::Input));
    }
}

#[test]
fn reading_takes_one_bounded_sequence_and_no_more() {
    // The element, if there is one, and the number of bytes taken.
    let read = |bytes: &[u8]| {
        let mut rest = bytes;
        let der = file::read(|buffer| rest.read_exact(buffer).is_ok());
        (der.map(|der| der.to_vec()), bytes.len() - rest.len())
    };
    for len in [2, 127, 128, 256, MOST_BYTES - 4] {
        let der = sequence(&[&vec![7; len]]);
        assert_eq!(
            read(&[&der, &b"more"[..]].concat()),
            (Some(der.clone()), der.len())
        );
        assert_eq!(read(&der[..der.len() - 1]).0, None);
    }
    let (long, indefinite) = (sequence(&[&vec![7; MOST_BYTES - 3]]), [0x30, 0x80, 0, 0, 0]);
    let huge = [0x30, 0x84, 0x7F, 0xFF, 0xFF, 0xFF];
    for refused in [
        &long[..],
        &indefinite,
        &huge,
        &[0x30, 0, 0, 0],
        b"-----BEGIN",
    ] {
        assert_eq!(read(refused), (None, 4));
    }
}
