//! The provider's ML-DSA, with AWS-LC's as the independent peer.

use aws_lc_rs::signature::{self, KeyPair, PqdsaKeyPair, UnparsedPublicKey};
use corosensei::stack::DefaultStack;
use kemlane_suite::Group;
use zeroize::Zeroizing;

use super::*;
use crate::error::Reason;
use crate::key::{Key, Parts, Request, Selection};

const PAIR: Selection = Selection {
    private: true,
    public: true,
};

fn start(set: &'static Set) -> (Key, Operation) {
    let (key, mut operation) = (Key::empty(set), Operation::default());
    let request = Request {
        seed: Some(Zeroizing::new(vec![7; 32])),
        is_ephemeral: false,
    };
    key.generate(&request).unwrap();
    operation.start(Some(&key)).unwrap();
    (key, operation)
}

#[test]
fn keys_and_signatures_agree_with_aws_lc() {
    let algorithms = [
        &signature::ML_DSA_44_SIGNING,
        &signature::ML_DSA_65_SIGNING,
        &signature::ML_DSA_87_SIGNING,
    ];
    for (set, algorithm) in SETS.iter().zip(algorithms) {
        let (key, operation) = start(set);
        let theirs = PqdsaKeyPair::from_seed(algorithm, &[7; 32]).unwrap();
        let public = key.export(PAIR).unwrap().public.unwrap();
        assert_eq!(public, theirs.public_key().as_ref());

        let mut signature = operation.sign(Some(b"message")).unwrap();
        let verifier = UnparsedPublicKey::new(algorithm.verification_algorithm(), public);
        verifier.verify(b"message", &signature).unwrap();

        theirs.sign(b"message", &mut signature).unwrap();
        assert!(operation.verify(Some(b"message"), &signature).unwrap());
        assert!(!operation.verify(Some(b"massage"), &signature).unwrap());
        assert!(!operation.verify(Some(b"message"), &signature[1..]).unwrap());
    }
}

#[test]
fn a_message_is_the_same_whole_in_pieces_and_encoded() {
    let (_, mut operation) = start(&SETS[0]);
    let hedged = [(); 2].map(|()| operation.sign(Some(b"abc")).unwrap());
    assert_ne!(hedged[0], hedged[1]);

    operation.options.is_deterministic = true;
    operation.options.context = b"xy".into();
    let whole = operation.sign(Some(b"abc")).unwrap();
    operation.update(b"a").unwrap();
    operation.update(b"bc").unwrap();
    assert_eq!(operation.sign(None).unwrap(), whole);
    operation.options.is_encoded = true;
    assert_eq!(operation.sign(Some(b"\0\x02xyabc")).unwrap(), whole);
    operation.start(None).unwrap();
    operation.update(b"\0\x02x").unwrap();
    operation.update(b"yabc").unwrap();
    assert_eq!(operation.sign(None).unwrap(), whole);
    assert!(operation.verify(None, &whole).unwrap());
}

/// An async job has 32 KiB, and this leaves 8 to libssl. An overflow meets a guard page.
#[test]
fn every_operation_fits_an_async_jobs_stack() {
    for set in &SETS {
        corosensei::on_stack(DefaultStack::new(24 * 1024).unwrap(), || {
            let (key, mut operation) = start(set);
            let expanded = Parts {
                seed: None,
                ..key.export(PAIR).unwrap()
            };
            Key::empty(set).import(expanded).unwrap();
            operation.update(b"message").unwrap();
            let signature = operation.sign(None).unwrap();
            // From bytes, then parsing the key too, and then with the parsed key.
            for _ in 0..3 {
                assert!(operation.verify(Some(b"message"), &signature).unwrap());
            }
        });
    }
}

#[test]
fn bad_options_and_keys_are_refused() {
    let (key, mut operation) = start(&SETS[0]);
    operation.options.is_mu = true;
    assert!(operation.sign(Some(&[0; 63])).is_err() && operation.update(b"a").is_err());
    operation.options.context = vec![0; 256];
    assert!(operation.options.check().is_err());
    operation.options.context.pop();
    assert!(operation.options.check().is_ok());
    operation.options.test_entropy = Some(Zeroizing::new(vec![0; 31]));
    assert!(operation.options.check().is_err());

    let mut private = key.export(PAIR).unwrap().private.unwrap().to_vec();
    *private.last_mut().unwrap() ^= 1;
    for parts in [
        Parts {
            private: Some(&private),
            ..Parts::default()
        },
        Parts {
            private: Some(&private[1..]),
            ..Parts::default()
        },
        Parts {
            seed: Some(&[0; 33]),
            ..Parts::default()
        },
        Parts::only(Some(&[0; 1311])),
    ] {
        let error = Key::empty(&SETS[0]).import(parts).unwrap_err();
        assert_eq!(error.reason, Reason::Input);
    }

    let kem_key = Key::empty(&Group::MLKEM512);
    kem_key.generate(&Request::default()).unwrap();
    let error = operation.start(Some(&kem_key)).unwrap_err();
    assert_eq!(error.reason, Reason::NotAllowed);
}

#[test]
#[cfg(debug_assertions)]
fn an_operation_fails_when_the_suites_row_is_broken() {
    use kemlane_suite::faults;
    for set in &SETS {
        let (row, (_, operation)) = (set.row, start(set));
        let sign = || operation.sign(Some(b"message"));
        assert!(faults::with(&format!("sign {row}"), sign).is_err());
        let signature = sign().unwrap();
        let verify = || operation.verify(Some(b"message"), &signature).unwrap();
        assert!(verify() && !faults::with(&format!("verify {row}"), verify));
    }
}
