//! What an RSA-PSS identifier allows. `cargo xtask certificates` checks PSS against OpenSSL.

use kemlane_suite::{Method, Signature, SigningKey};
use rustls_pki_types::SignatureVerificationAlgorithm;
use rustls_pki_types::alg_id::{ECDSA_P256, RSA_ENCRYPTION, RSA_PSS_SHA256, RSA_PSS_SHA384};

/// The salt's length is an identifier's last byte.
fn with_salt(id: &[u8], len: u8) -> Vec<u8> {
    [&id[..id.len() - 1], &[len]].concat()
}

#[test]
fn a_signature_holds_only_with_its_own_salt_length() {
    let key = SigningKey::generate(Signature::by_name("RSA-PSS").unwrap()).unwrap();
    let signature = key.sign(b"message").unwrap();
    for key_id in [RSA_ENCRYPTION, key.algorithm().public_key_alg_id()] {
        for salt_len in [0, 31, 32, 33] {
            let method = Method::find(&key_id, &with_salt(&RSA_PSS_SHA256, salt_len)).unwrap();
            let verdict = method.verify_signature(key.public_key(), b"message", &signature);
            assert_eq!(verdict.is_ok(), salt_len == 32);
        }
    }
}

#[test]
fn a_restricted_key_fixes_the_hash_and_the_least_salt() {
    let allows = |signature_id: &[u8]| Method::find(&RSA_PSS_SHA256, signature_id).is_some();
    assert!(allows(&RSA_PSS_SHA256) && allows(&with_salt(&RSA_PSS_SHA256, 33)));
    assert!(!allows(&with_salt(&RSA_PSS_SHA256, 31)));
    assert!(!allows(&RSA_PSS_SHA384));
}

#[test]
fn pss_goes_with_no_other_key_and_a_pss_key_with_no_other_padding() {
    assert!(Method::find(&ECDSA_P256, &RSA_PSS_SHA256).is_none());
    let [pss, plain] = ["RSA-PSS", "RSA-2048"].map(|name| Signature::by_name(name).unwrap());
    let bare = pss.public_key_alg_id();
    assert!(Method::find(&bare, &plain.signature_alg_id()).is_none());
    assert!(Method::find(&bare, &bare).is_none());
    assert!(Method::find(&bare, &[&*RSA_PSS_SHA256, &[5, 0]].concat()).is_none());
}
