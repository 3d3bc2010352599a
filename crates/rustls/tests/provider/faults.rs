//! Each of the suite's algorithms is broken in turn, and the provider must fail with it.

use kemlane_rustls::{ALL_KX_GROUPS, all_signature_algorithms, kx_group, provider};
use kemlane_suite::{Group, Signature, SigningKey, faults};
use rustls::pki_types::SignatureVerificationAlgorithm;

#[test]
fn a_key_exchange_fails_with_its_group() {
    let found = Group::all().iter().map(|it| kx_group::find(it).unwrap());
    let listed = provider()
        .kx_groups
        .into_iter()
        .chain(ALL_KX_GROUPS.to_vec());
    for kx_group in found.chain(listed) {
        let group = Group::by_code_point(kx_group.name().into()).unwrap();
        let offer = kx_group.start().unwrap();
        let answer = || kx_group.start_and_complete(offer.pub_key());
        assert!(answer().is_ok(), "{group}");
        assert!(faults::with(&format!("answer {group}"), answer).is_err());
        assert!(faults::with(&format!("offer {group}"), || kx_group.start()).is_err());
    }
}

/// XMSS signs only certificates, and has its turn in the command's tests.
#[test]
fn every_scheme_fails_with_its_algorithm() {
    let (algorithms, mut seen) = (all_signature_algorithms(), Vec::new());
    for row in Signature::all() {
        let key_id = row.public_key_alg_id();
        if row.code_point().is_none() || seen.contains(&key_id) {
            continue;
        }
        seen.push(key_id);
        let key = SigningKey::generate(row).unwrap();
        let der = key.pkcs8().expose_secret().to_vec().try_into().unwrap();
        let loaded = provider().key_provider.load_private_key(der).unwrap();
        let mut schemes = 0;
        for (scheme, verifiers) in algorithms.mapping {
            let Some(signer) = loaded.choose_scheme(&[*scheme]) else {
                continue;
            };
            schemes += 1;
            let sign = || signer.sign(b"message");
            assert!(faults::with(&format!("sign {row}"), sign).is_err());
            let signature = sign().unwrap();
            let accepts = |list: &[&dyn SignatureVerificationAlgorithm]| {
                let mut own = list.iter().filter(|it| it.public_key_alg_id() == key_id);
                own.any(|it| {
                    (it.verify_signature(key.public_key(), b"message", &signature)).is_ok()
                })
            };
            for list in [*verifiers, algorithms.all] {
                assert!(accepts(list), "{scheme:?}");
                assert!(!faults::with(&format!("verify {row}"), || accepts(list)));
            }
        }
        assert_eq!(schemes, if row.name() == "RSA-2048" { 6 } else { 1 });
    }
}
