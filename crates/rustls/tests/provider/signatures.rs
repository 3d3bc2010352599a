//! Keys and schemes. The command line's tests run whole handshakes on them.

use aws_lc_rs::digest::{SHA256, SHA384, SHA512, digest};
use kemlane_rustls::{all_signature_algorithms, provider};
use kemlane_suite::{Signature, SigningKey};
use rustls::SignatureScheme;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{PrivateKeyDer, SignatureVerificationAlgorithm};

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

type Verifier = &'static dyn SignatureVerificationAlgorithm;

fn ids(verifier: &Verifier) -> impl PartialEq + std::fmt::Debug + use<> {
    (verifier.public_key_alg_id(), verifier.signature_alg_id())
}

#[test]
fn stock_rustlss_schemes_are_offered_first_and_in_its_order() {
    let [ours, stock] = [provider(), default_provider()].map(|it| {
        let mapping = it.signature_verification_algorithms.mapping.iter();
        Vec::from_iter(mapping.map(|(scheme, all)| (scheme, Vec::from_iter(all.iter().map(ids)))))
    });
    assert_eq!(ours[..stock.len()], stock);
}

/// With a key on one curve and the hash of another too, which no provider signs with.
#[test]
fn each_of_stock_rustlss_verifiers_has_a_twin_with_the_same_verdicts() {
    use aws_lc_rs::signature::{self as aws, EcdsaKeyPair};
    let [ours, stock] = [provider(), default_provider()];
    let schemes = stock.signature_verification_algorithms.supported_schemes();
    let mut signed = Vec::new();
    let names = "RSA-2048 ECDSA-P256 ECDSA-P384 ECDSA-P521 Ed25519 ML-DSA-44 ML-DSA-65 ML-DSA-87";
    for name in names.split(' ') {
        let key = SigningKey::generate(Signature::by_name(name).unwrap()).unwrap();
        let (der, mut signatures) = (key.pkcs8().expose_secret(), Vec::new());
        let keys = [&ours, &stock].map(|it| it.key_provider.load_private_key(pkcs8(der)).unwrap());
        assert_eq!(keys[0].algorithm(), keys[1].algorithm());
        assert_eq!(keys[0].public_key(), keys[1].public_key());
        for first in 0..schemes.len() {
            let [our, their] = keys
                .each_ref()
                .map(|it| it.choose_scheme(&schemes[first..]));
            assert_eq!(
                our.as_ref().map(|it| it.scheme()),
                their.map(|it| it.scheme())
            );
            signatures.extend(our.map(|it| it.sign(b"message").unwrap()));
        }
        if name.starts_with("ECDSA") {
            signatures.extend(with_every_hash(der));
        }
        signed.extend(
            signatures
                .into_iter()
                .map(|it| (key.public_key().to_vec(), it)),
        );
    }
    for theirs in stock.signature_verification_algorithms.all {
        let mut all = ours.signature_verification_algorithms.all.iter();
        let twin = all.find(|it| ids(it) == ids(theirs)).unwrap();
        let [our, their] = [twin, theirs].map(|verifier| {
            let verdict = |(key, signature): &(Vec<u8>, Vec<u8>)| {
                verifier
                    .verify_signature(key, b"message", signature)
                    .is_ok()
            };
            Vec::from_iter(signed.iter().map(verdict))
        });
        assert!(our == their && our.contains(&true), "{theirs:?}");
    }

    /// ECDSA cuts a digest to the size of its curve, and takes a shorter one as a number.
    fn with_every_hash(der: &[u8]) -> Vec<Vec<u8>> {
        let load = |algorithm| EcdsaKeyPair::from_pkcs8(algorithm, der).ok();
        let sign = |key: &EcdsaKeyPair| {
            let signature = key.sign(&aws_lc_rs::rand::SystemRandom::new(), b"message");
            signature.unwrap().as_ref().to_vec()
        };
        let p521 = [
            &aws::ECDSA_P521_SHA256_ASN1_SIGNING,
            &aws::ECDSA_P521_SHA384_ASN1_SIGNING,
        ];
        let mut signatures = Vec::from_iter(p521.into_iter().filter_map(load).map(|it| sign(&it)));
        for (algorithm, own) in [
            (&aws::ECDSA_P256_SHA256_ASN1_SIGNING, &SHA256),
            (&aws::ECDSA_P384_SHA384_ASN1_SIGNING, &SHA384),
        ] {
            let Some(key) = load(algorithm) else { continue };
            for hash in [&SHA256, &SHA384, &SHA512] {
                let (len, hashed) = (own.output_len(), digest(hash, b"message"));
                let mut fitted = vec![0; len.saturating_sub(hash.output_len())];
                fitted.extend(hashed.as_ref().iter().take(len));
                let fitted = aws_lc_rs::digest::Digest::import_less_safe(&fitted, own).unwrap();
                signatures.push(key.sign_digest(&fitted).unwrap().as_ref().to_vec());
            }
        }
        signatures
    }
}
