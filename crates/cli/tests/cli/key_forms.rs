//! Keys in unusual encodings get one verdict, whoever reads them.

use std::fs;
use std::path::Path;

use der::asn1::AnyRef;
use der::{Decode, Encode, Tag};
use kemlane_suite::SigningKey;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tempfile::TempDir;

use crate::support::{Run, Server, assert_has, kemlane};

const EXPLICIT: [&str; 2] = ["explicit-curve.sec1", "explicit-curve.pkcs8"];
const IDENTITY: &str = "--cert own.pem --key own.key";
const ROOT: &str = "cert issue --root --ca-key own.key --subject CA --out ca.pem --force";
const REQUEST: &str = "cert csr --key own.key --name localhost --out own.csr --force";
const VERIFY: &str = "cert verify --ca ca.pem own.pem --key own.key";

/// With the key as `own.key`. It has signed as a root, and its request has made `own.pem`.
fn certified(fixture: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/throwaway-test-keys");
    fs::copy(kept.join(fixture), dir.path().join("own.key")).unwrap();
    for args in [
        ROOT,
        "cert verify --ca ca.pem ca.pem --key own.key",
        REQUEST,
        "cert keygen --alg Ed25519 --key ca.key",
        "cert issue --root --ca-key ca.key --subject CA --out ca.pem --force",
        "cert issue --ca ca.pem --ca-key ca.key --csr own.csr --purpose server,client --out own.pem",
    ] {
        kemlane(&dir, args).succeeds();
    }
    dir
}

fn read_key(dir: &TempDir) -> PrivateKeyDer<'static> {
    PrivateKeyDer::from_pem_file(dir.path().join("own.key")).unwrap()
}

#[test]
fn a_key_that_spells_out_its_curve_serves_everywhere() {
    for (fixture, engine) in EXPLICIT.map(|it| [(it, "rustls"), (it, "native")]).concat() {
        let dir = certified(fixture);
        kemlane(&dir, VERIFY).succeeds();
        assert_has(
            &kemlane(&dir, "cert inspect own.key").succeeds(),
            &["ECDSA"],
        );

        let key = SigningKey::from_pkcs8(read_key(&dir).secret_der()).unwrap();
        assert_eq!(key.algorithm().name(), "ECDSA-P384");
        let again = SigningKey::from_pkcs8(key.pkcs8().expose_secret()).unwrap();
        assert_eq!(again.spki(), key.spki());
        let loaded = (kemlane_rustls::provider().key_provider).load_private_key(read_key(&dir));
        assert_eq!(*loaded.unwrap().public_key().unwrap(), *key.spki());

        let args = format!("{IDENTITY} --engine {engine}");
        let server = Server::start_in(dir, &format!("{args} --client-ca ca.pem"));
        let report = server.report(&args);
        assert_eq!(report["authentication"], "ecdsa_secp384r1_sha384");
        server.logs_connection(&["client_authentication=ecdsa_secp384r1_sha384", "outcome=ok"]);
    }
}

#[test]
fn a_key_that_spells_out_another_curve_is_refused_everywhere() {
    const WHY: &str = "curve is not P-256, P-384 or P-521";
    for fixture in EXPLICIT {
        let dir = certified(fixture);
        let mut der = read_key(&dir).secret_der().to_vec();
        let prime = der.windows(16).position(|it| it == [0xFF; 16]).unwrap();
        der[prime + 8] ^= 1;
        fs::write(dir.path().join("own.key"), &der).unwrap();
        let serve = |engine| format!("serve --listen 127.0.0.1:0 {IDENTITY} --engine {engine}");
        for args in [ROOT, REQUEST, VERIFY, &serve("rustls"), &serve("native")] {
            kemlane(&dir, args).fails(1, WHY);
        }
        let provider = kemlane_rustls::provider().key_provider;
        let error = provider.load_private_key(der.try_into().unwrap());
        assert_has(&error.unwrap_err().to_string(), &[WHY]);
    }
}

#[test]
fn a_key_is_known_by_its_contents_and_not_by_its_label() {
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/throwaway-test-keys");
    let dir = TempDir::new().unwrap();
    for stem in ["rsa-2048", "ml-dsa-44", "ml-kem-768"] {
        let pem = fs::read_to_string(kept.join(stem).with_extension("key")).unwrap();
        fs::copy(
            kept.join(stem).with_extension("pem"),
            dir.path().join("own.pem"),
        )
        .unwrap();
        for label in ["RSA", "EC", "ENCRYPTED", "ML-DSA"] {
            let relabelled = pem.replace(" PRIVATE", &format!(" {label} PRIVATE"));
            fs::write(dir.path().join("own.key"), relabelled).unwrap();
            kemlane(
                &dir,
                &format!("cert export {IDENTITY} --no-encrypt --out new --force"),
            )
            .succeeds();
        }
    }
}

/// `key` with other contents in its `privateKey`.
fn with_contents(key: &SigningKey, contents: &[u8]) -> Vec<u8> {
    let mut fields = Vec::<AnyRef>::from_der(key.pkcs8().expose_secret()).unwrap();
    fields[2] = octets(contents);
    fields.to_der().unwrap()
}

fn octets(bytes: &[u8]) -> AnyRef<'_> {
    AnyRef::new(Tag::OctetString, bytes).unwrap()
}

#[test]
fn an_ml_dsa_key_may_be_bare_or_followed_by_its_own_public_key() {
    let set = &kemlane_suite::ml_dsa::SETS[0];
    let (key, any) = (
        set.load_seed(&[7; 32]).unwrap(),
        SigningKey::generate(set.row).unwrap(),
    );
    let expanded = key.expanded();
    let load = |contents: &[u8]| SigningKey::from_pkcs8(&with_contents(&any, contents));
    let pair = |public| {
        octets(&[expanded.expose_secret(), public].concat())
            .to_der()
            .unwrap()
    };
    for contents in [expanded.expose_secret(), &pair(key.public_key())] {
        assert_eq!(load(contents).unwrap().public_key(), key.public_key());
    }
    assert_has(
        &load(&pair(any.public_key())).unwrap_err().to_string(),
        &["not its own"],
    );
}

#[test]
fn a_falcon_key_of_bouncy_castles_must_match_its_public_key() {
    let row = kemlane_suite::Signature::by_name("Falcon-512").unwrap();
    let [key, other] = [(); 2].map(|()| SigningKey::generate(row).unwrap());
    let raw = row.unwrap_private_key(key.pkcs8().expose_secret()).unwrap();
    let private = raw.unwrap().private.unwrap();
    let load = |public: &[u8]| {
        let h = [octets(&public[1..])].to_der().unwrap();
        let [f, g, big_f] = [1..385, 385..769, 769..1281].map(|it| octets(&private[it]));
        let version = AnyRef::new(Tag::Integer, &[0]).unwrap();
        let fields = [version, f, g, big_f, AnyRef::from_der(&h).unwrap()];
        SigningKey::from_pkcs8(&with_contents(&key, &fields.to_der().unwrap()))
    };
    assert_eq!(load(key.public_key()).unwrap().spki(), key.spki());
    assert_has(
        &load(other.public_key()).unwrap_err().to_string(),
        &["does not match"],
    );
}

/// `root` with `key_field` for its public key, and signed again.
fn with_key_field(root: &[u8], key_field: &[u8], key: &SigningKey) -> Vec<u8> {
    let bits = |bytes: &[u8]| [&[0], bytes].concat();
    let mut root = Vec::<AnyRef>::from_der(root).unwrap();
    let mut body: Vec<AnyRef> = root[0].decode_as().unwrap();
    let mut spki: Vec<AnyRef> = body[6].decode_as().unwrap();
    let key_field = bits(key_field);
    spki[1] = AnyRef::new(Tag::BitString, &key_field).unwrap();
    let spki = spki.to_der().unwrap();
    body[6] = AnyRef::from_der(&spki).unwrap();
    let body = body.to_der().unwrap();
    let signature = bits(&key.sign(&body).unwrap());
    root[0] = AnyRef::from_der(&body).unwrap();
    root[2] = AnyRef::new(Tag::BitString, &signature).unwrap();
    root.to_der().unwrap()
}

/// AWS-LC would take each of these.
#[test]
fn a_root_whose_key_field_holds_a_whole_key_info_is_refused() {
    for algorithm in ["ML-DSA-44", "RSA-2048", "ECDSA-P256", "Ed25519"] {
        let dir = TempDir::new().unwrap();
        for args in [
            &format!("cert keygen --alg {algorithm} --key own.key"),
            ROOT,
            "cert keygen --alg Ed25519 --key leaf.key",
            "cert csr --key leaf.key --name localhost --out leaf.csr",
            "cert issue --ca ca.pem --ca-key own.key --csr leaf.csr --out leaf.pem",
        ] {
            kemlane(&dir, args).succeeds();
        }
        let key = SigningKey::from_pkcs8(read_key(&dir).secret_der()).unwrap();
        let root = CertificateDer::from_pem_file(dir.path().join("ca.pem")).unwrap();
        for file in ["root.der", "leaf.pem"] {
            let verify = |key_field| {
                let root = with_key_field(&root, key_field, &key);
                fs::write(dir.path().join("root.der"), root).unwrap();
                kemlane(&dir, &format!("cert verify --ca root.der {file}"))
            };
            verify(key.public_key()).succeeds();
            let reason = match algorithm {
                "ML-DSA-44" => "has 1334 bytes, but must have 1312",
                _ => "signature",
            };
            verify(key.spki()).fails(1, reason);
        }
    }
}
