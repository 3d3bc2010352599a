//! ML-KEM-512's hybrids against a client built from AWS-LC's parts, in the order of
//! draft-rosomakho-tls-ecdhe-mlkem512. No released TLS library has them to compare with.

use aws_lc_rs::agreement::{self, Algorithm, ECDH_P256, PrivateKey, UnparsedPublicKey, X25519};
use aws_lc_rs::kem::{DecapsulationKey, ML_KEM_512};
use kemlane_suite::Group;

const CIPHERTEXT_LEN: usize = 768;

fn agrees(code_point: u16, curve: &'static Algorithm, kem_is_first: bool) {
    let join = |kem: &[u8], curve: &[u8]| match kem_is_first {
        true => [kem, curve].concat(),
        false => [curve, kem].concat(),
    };
    let dk = DecapsulationKey::generate(&ML_KEM_512).unwrap();
    let ek = dk.encapsulation_key().unwrap().key_bytes().unwrap();
    let scalar = PrivateKey::generate(curve).unwrap();
    let share = join(ek.as_ref(), scalar.compute_public_key().unwrap().as_ref());

    let group = Group::by_code_point(code_point).unwrap();
    let (answer, secret) = group.answer(&share).unwrap();

    let (ciphertext, point) = match kem_is_first {
        true => answer.split_at(CIPHERTEXT_LEN),
        false => {
            let (point, ciphertext) = answer.split_at(answer.len() - CIPHERTEXT_LEN);
            (ciphertext, point)
        }
    };
    let opened = dk.decapsulate(ciphertext.into()).unwrap();
    let point = UnparsedPublicKey::new(curve, point);
    let expected = agreement::agree(&scalar, point, (), |x| Ok(join(opened.as_ref(), x)));
    assert_eq!(secret.expose_secret(), expected.unwrap(), "{group}");
}

#[test]
fn ml_kem_512_comes_before_x25519_at_both_code_points() {
    agrees(0x11EA, &X25519, true);
    agrees(0x2FB6, &X25519, true);
}

#[test]
fn ml_kem_512_comes_after_p256_at_both_code_points() {
    agrees(0x11E9, &ECDH_P256, false);
    agrees(0x2F4B, &ECDH_P256, false);
}
