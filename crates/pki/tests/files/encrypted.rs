//! Encrypted keys and PKCS#12 through the library, which asks nobody for a passphrase.

use std::fs;
use std::path::{Path, PathBuf};

use der::asn1::{AnyRef, OctetStringRef};
use der::{Decode, Encode};
use kemlane_pki::{Chain, Contents, Error, IdentityFiles, Passphrase};
use pkcs5::pbes2::{Kdf, Parameters, ScryptParams};

use crate::assert_refused;

const PASSPHRASE: &str = "pässword";
const CHAIN: &str = "../throwaway-test-keys/ecdsa-p256.pem";
const KEYS: [&str; 5] = [
    "openssl.key",
    "openssl-scrypt.key",
    "openssl-des3.key",
    "openssl-pbe-sha1-3des.key",
    "kemlane.key",
];
const BUNDLES: [&str; 4] = [
    "openssl.p12",
    "openssl-legacy.p12",
    "openssl-nomac.p12",
    "kemlane.p12",
];

fn kept(name: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests");
    tests.join("throwaway-encrypted-keys").join(name)
}

fn load(key: impl Into<Vec<u8>>, passphrase: &str) -> Result<Chain, Error> {
    let chain = Contents::read(&kept(CHAIN))?;
    let files = IdentityFiles::from_memory(chain, Contents::new("key", key)?);
    let files = files.with_passphrase(Passphrase::new(passphrase.into()));
    Ok(files.read_for_engine()?.0)
}

#[test]
fn each_form_opens_with_its_passphrase_and_no_other() {
    for name in KEYS.into_iter().chain(BUNDLES) {
        let file = fs::read(kept(name)).unwrap();
        load(&*file, PASSPHRASE).expect(name);
        assert_refused(load(&*file, "password"), "key: the passphrase is wrong");
        assert_refused(load(&*file, ""), "needs its passphrase");
    }
}

/// Java takes only ASCII.
#[test]
fn a_keystore_of_javas_opens() {
    load(fs::read(kept("keytool.p12")).unwrap(), "changeit").unwrap();
}

#[test]
fn pkcs12_in_ber_opens_unless_it_nests_without_end() {
    let file = fs::read(kept("pk12util.p12")).unwrap();
    assert!(file.starts_with(&[0x30, 0x80]));
    load(&*file, PASSPHRASE).unwrap();
    assert_refused(load(&file[..file.len() - 1], PASSPHRASE), "malformed");
    let deep = [&file[..5], &[0x30, 0x80].repeat(1 << 20)].concat();
    assert_refused(load(deep, PASSPHRASE), "nest");
}

#[test]
fn good_padding_does_not_hide_a_wrong_passphrase() {
    let file = fs::read(kept("openssl.key")).unwrap();
    for guess in 0..1000 {
        assert_refused(load(&*file, &guess.to_string()), "passphrase is wrong");
    }
}

#[test]
fn pkcs12_gives_its_chain_too() {
    let expected = Chain::read(&kept(CHAIN)).unwrap();
    let passphrase = Passphrase::new(PASSPHRASE.into());
    for file in BUNDLES.map(kept) {
        let files = IdentityFiles::new(&file, &file).with_passphrase(passphrase.clone());
        let (chain, _) = files.read_for_engine().unwrap();
        assert_eq!(chain.leaf().certificate(), expected.leaf().certificate());
    }
    let contents = Contents::read(&kept("openssl.p12")).unwrap();
    let chain = Chain::parse(&contents.with_passphrase(passphrase)).unwrap();
    assert_eq!(chain.links().count(), 2);
}

#[test]
fn pkcs12_under_the_empty_passphrase_needs_none() {
    let file = kept("openssl-empty.p12");
    IdentityFiles::new(&file, &file).read_for_engine().unwrap();
    load(fs::read(file).unwrap(), "meant for another").unwrap();
}

#[test]
fn pkcs12_that_is_changed_or_cut_is_refused() {
    let file = fs::read(kept("openssl.p12")).unwrap();
    for at in (0..file.len()).step_by(7) {
        let mut changed = file.clone();
        changed[at] ^= 0x20;
        assert!(load(changed, PASSPHRASE).is_err(), "{at}");
        assert!(load(&file[..at], PASSPHRASE).is_err(), "{at}");
    }
    assert_refused(load(&file[..500], PASSPHRASE), "PKCS#12 file is malformed");
    assert_refused(load([&file[..], b"x"].concat(), PASSPHRASE), "followed by");
    load([&file[..], b"\r\n"].concat(), PASSPHRASE).unwrap();
}

#[test]
fn what_is_not_supported_is_named_with_its_cure() {
    for (name, message) in [
        ("openssl-camellia.key", "not supported (OID 1.2.392"),
        ("openssl-camellia.key", "openssl pkcs8 -topk8"),
        (
            "openssl-md5-mac.p12",
            "not supported (OID 1.2.840.113549.2.5",
        ),
        ("openssl-md5-mac.p12", "openssl pkcs12"),
    ] {
        assert_refused(load(fs::read(kept(name)).unwrap(), PASSPHRASE), message);
    }
}

#[test]
fn a_costly_derivation_is_refused_before_it_starts() {
    let usual = Parameters::generate_pbkdf2_sha256_aes256cbc(20_000_001, b"salt", [0; 16]).unwrap();
    let scrypt = |cost_parameter, block_size, parallelization| Parameters {
        kdf: Kdf::Scrypt(ScryptParams {
            salt: usual.kdf.pbkdf2().unwrap().salt,
            cost_parameter,
            block_size,
            parallelization,
            key_length: None,
        }),
        ..usual.clone()
    };
    for (parameters, message) in [
        (usual.clone(), "limit of 20000000 iterations"),
        (scrypt(1 << 14, 8, 1000), "limit of 20000000 iterations"),
        (scrypt(1 << 19, 8, 1), "limit of 256 MiB"),
        (scrypt(1 << 63, u16::MAX, 1), "limit of 256 MiB"),
        (scrypt(2, 100, u16::MAX), "limit of 256 MiB"),
        (scrypt(0, 8, 1), "malformed"),
        (scrypt(2, 0, 1), "malformed"),
    ] {
        let scheme = pkcs5::EncryptionScheme::from(parameters).to_der().unwrap();
        let ciphertext = OctetStringRef::new(&[0; 32]).unwrap().into();
        let key = [AnyRef::from_der(&scheme).unwrap(), ciphertext];
        assert_refused(load(key.to_der().unwrap(), PASSPHRASE), message);
    }

    let file = fs::read(kept("openssl.p12")).unwrap();
    let mut fields = Vec::<AnyRef>::from_der(&file).unwrap();
    let mut mac: Vec<AnyRef> = fields[2].decode_as().unwrap();
    let many = u64::MAX.to_der().unwrap();
    mac[2] = AnyRef::from_der(&many).unwrap();
    let mac = mac.to_der().unwrap();
    fields[2] = AnyRef::from_der(&mac).unwrap();
    assert_refused(load(fields.to_der().unwrap(), PASSPHRASE), "iterations");
}
