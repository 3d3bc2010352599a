//! Keys and schemes. The command line's tests run whole handshakes on them.

use kemlane_rustls::{all_signature_algorithms, provider};
use kemlane_suite::{Signature, SigningKey};
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;

fn pkcs8(der: &[u8]) -> PrivateKeyDer<'static> {
    PrivateKeyDer::Pkcs8(der.to_vec().into())
}

#[test]
fn experimental_schemes_are_offered_only_on_request() {
    let usual = provider()
        .signature_verification_algorithms
        .supported_schemes();
    let all = all_signature_algorithms().supported_schemes();
    for row in Signature::all() {
        let Some(scheme) = row.code_point().map(SignatureScheme::from) else {
            continue;
        };
        assert_eq!(all.iter().filter(|&&known| known == scheme).count(), 1);
        assert_eq!(usual.contains(&scheme), !row.is_experimental(), "{row}");
    }
}

#[test]
fn a_key_signs_under_its_own_scheme_alone() {
    let algorithms = all_signature_algorithms();
    for name in ["ML-DSA-44", "SLH-DSA-SHA2-128f", "Falcon-512", "Ed25519"] {
        let row = Signature::by_name(name).unwrap();
        let key = SigningKey::generate(row).unwrap();
        let der = pkcs8(key.pkcs8().expose_secret());
        let loaded = provider().key_provider.load_private_key(der).unwrap();
        assert_eq!(loaded.public_key().unwrap().as_ref(), key.spki());
        assert!(
            loaded
                .choose_scheme(&[SignatureScheme::ML_DSA_87])
                .is_none()
        );

        let signer = loaded
            .choose_scheme(&algorithms.supported_schemes())
            .unwrap();
        assert_eq!(Some(signer.scheme().into()), row.code_point());
        let mut mapping = algorithms.mapping.iter();
        let (_, verifiers) = mapping
            .find(|(scheme, _)| *scheme == signer.scheme())
            .unwrap();
        let signature = signer.sign(b"message").unwrap();
        let verify = |message| verifiers[0].verify_signature(key.public_key(), message, &signature);
        assert!(verify(b"message").is_ok() && verify(b"massage").is_err());
    }
}

#[test]
fn a_damaged_key_is_refused_with_the_reason() {
    let key = SigningKey::generate(Signature::by_name("Falcon-512").unwrap()).unwrap();
    let mut der = key.pkcs8().expose_secret().to_vec();
    *der.last_mut().unwrap() ^= 1;
    let error = provider()
        .key_provider
        .load_private_key(pkcs8(&der))
        .unwrap_err();
    assert!(error.to_string().contains("does not match"), "{error}");
}
