use std::fs;

use der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use der::{Encode, Tag};
use kemlane_pki::{Error, Existing, KemPrivateKey, KemPublicKey, write_kem_key_pair};
use kemlane_suite::Kem;
use pkcs8::spki::SubjectPublicKeyInfoRef;
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use tempfile::TempDir;

use crate::{assert_refused, save};

const SEED: [u8; 64] = [7; 64];

fn algorithm(kem: &Kem) -> AlgorithmIdentifierRef<'static> {
    AlgorithmIdentifierRef {
        oid: kem.oid().parse().unwrap(),
        parameters: None,
    }
}

fn key_pair(kem: &Kem) -> (Vec<u8>, Vec<u8>) {
    let (public, expanded) = kem.key_pair_from_seed(&SEED).unwrap();
    (public, expanded.expose_secret().into())
}

fn seed_form(seed: &[u8]) -> Vec<u8> {
    [&[0x80, seed.len() as u8], seed].concat()
}

fn expanded_form(expanded: &[u8]) -> Vec<u8> {
    OctetStringRef::new(expanded).unwrap().to_der().unwrap()
}

fn both_form(seed: &[u8], expanded: &[u8]) -> Vec<u8> {
    let fields = [expanded_form(seed), expanded_form(expanded)].concat();
    AnyRef::new(Tag::Sequence, &fields)
        .unwrap()
        .to_der()
        .unwrap()
}

fn pkcs8<'a>(kem: &Kem, form: &'a [u8]) -> PrivateKeyInfoRef<'a> {
    PrivateKeyInfoRef::new(algorithm(kem), OctetStringRef::new(form).unwrap())
}

fn read_private(info: PrivateKeyInfoRef<'_>) -> Result<KemPrivateKey, Error> {
    KemPrivateKey::read(&save(
        &TempDir::new().unwrap(),
        "key",
        info.to_der().unwrap(),
    ))
}

fn read_public(kem: &Kem, key: &[u8]) -> Result<KemPublicKey, Error> {
    let info = SubjectPublicKeyInfoRef {
        algorithm: algorithm(kem),
        subject_public_key: BitStringRef::from_bytes(key).unwrap(),
    };
    KemPublicKey::read(&save(
        &TempDir::new().unwrap(),
        "pub",
        info.to_der().unwrap(),
    ))
}

#[test]
fn every_form_is_read_and_the_seed_form_is_written() {
    for kem in Kem::all().iter().filter(|kem| !kem.is_experimental()) {
        let dir = TempDir::new().unwrap();
        let (key_file, public_file) = (dir.path().join("key"), dir.path().join("pub"));
        write_kem_key_pair(kem, &SEED, &key_file, &public_file, None, Existing::Keep).unwrap();
        let (label, written) = der::pem::decode_vec(&fs::read(key_file).unwrap())
            .map(|(label, der)| (label.to_owned(), der))
            .unwrap();
        assert_eq!(label, "PRIVATE KEY");
        assert_eq!(written, pkcs8(kem, &seed_form(&SEED)).to_der().unwrap());

        let public = KemPublicKey::read(&public_file).unwrap();
        let (ciphertext, sent) = public.encapsulate().unwrap();
        let ciphertext = save(&dir, "ct", ciphertext);
        let (_, expanded) = key_pair(kem);
        for form in [
            seed_form(&SEED),
            expanded_form(&expanded),
            both_form(&SEED, &expanded),
            SEED.into(),
            expanded.clone(),
            expanded_form(&[&expanded[..], &key_pair(kem).0].concat()),
        ] {
            let key = read_private(pkcs8(kem, &form)).unwrap();
            assert_eq!(key.public_key(), &public);
            let received = key.decapsulate_file(&ciphertext).unwrap();
            assert_eq!(received.expose_secret(), sent.expose_secret());
        }
    }
}

#[test]
fn a_private_key_at_odds_with_itself_is_refused() {
    let kem = Kem::by_name("ML-KEM-512").unwrap();
    let (public, expanded) = key_pair(kem);
    let changed_at = |index: usize| {
        let mut changed = expanded.clone();
        changed[index] ^= 0x40;
        changed
    };
    // The expanded key is s, the public key, its hash, and z.
    let (s, hash, z) = (1, expanded.len() - 64, expanded.len() - 32);
    let mut no_s = expanded.clone();
    no_s[..768].fill(0);
    for (form, message) in [
        (both_form(&SEED, &changed_at(s)), "seed does not expand"),
        (both_form(&SEED, &changed_at(z)), "seed does not expand"),
        (expanded_form(&no_s), "private half does not match"),
        (expanded_form(&changed_at(hash)), "hash"),
        (
            expanded_form(&[&expanded[..], &[0; 800]].concat()),
            "not its own",
        ),
        (no_s.clone(), "private half does not match"),
        (expanded_form(&SEED), "64"),
        (seed_form(&SEED[1..]), "63"),
        (SEED[1..].into(), "malformed"),
        (b"\x05\x00".into(), "malformed"),
    ] {
        assert_refused(read_private(pkcs8(kem, &form)), message);
    }

    let form = seed_form(&SEED);
    let mut info = pkcs8(kem, &form);
    info.public_key = BitStringRef::from_bytes(&public).ok();
    read_private(info.clone()).unwrap();
    info.public_key = BitStringRef::from_bytes(&[0; 800]).ok();
    assert_refused(read_private(info.clone()), "not its own");
    info.algorithm.parameters = Some(AnyRef::NULL);
    assert_refused(read_private(info), "no parameters");
}

#[test]
fn a_public_key_must_pass_the_input_checks() {
    let kem = Kem::by_name("ML-KEM-768").unwrap();
    let (mut public, _) = key_pair(kem);
    assert_eq!(read_public(kem, &public).unwrap().kem(), kem);
    assert_refused(read_public(kem, &public[1..]), "1183");
    public[..2].fill(0xff);
    assert_refused(read_public(kem, &public), "coefficient");
}

#[test]
fn a_key_of_another_algorithm_is_refused() {
    let (dir, key) = (TempDir::new().unwrap(), rcgen::KeyPair::generate().unwrap());
    let (private, public) = (
        save(&dir, "key", key.serialize_pem()),
        save(&dir, "pub", key.public_key_pem()),
    );
    assert_refused(KemPrivateKey::read(&private), "another algorithm");
    assert_refused(KemPublicKey::read(&public), "another algorithm");
    assert_refused(
        KemPublicKey::read(&private),
        "holds a private key, but a public key",
    );
}

/// LAMPS's examples are these 22 bytes, and then the seed.
#[test]
fn a_written_key_has_the_bytes_of_the_published_examples() {
    for (name, arc) in [("ML-KEM-512", 1), ("ML-KEM-768", 2), ("ML-KEM-1024", 3)] {
        let dir = TempDir::new().unwrap();
        let (key, public) = (dir.path().join("key"), dir.path().join("pub"));
        let kem = Kem::by_name(name).unwrap();
        write_kem_key_pair(kem, &SEED, &key, &public, None, Existing::Keep).unwrap();
        let written = der::pem::decode_vec(&fs::read(key).unwrap()).unwrap().1;
        let start = b"\x30\x54\x02\x01\x00\x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x04";
        let expected = [&start[..], &[arc, 0x04, 0x42, 0x80, 0x40], &SEED].concat();
        assert_eq!(written, expected);
    }
}
