//! The provider's signatures, below the C interface. AWS-LC is ML-DSA's independent peer.

mod files;

use aws_lc_rs::signature::{self, KeyPair, PqdsaKeyPair, UnparsedPublicKey};
use corosensei::stack::DefaultStack;
use kemlane_suite::{Group, SigningKey};
use kemlane_xmss::{ParameterSet, UnsavedKey};
use zeroize::Zeroizing;

use super::*;
use crate::error::{Reason, Result};
use crate::key::{Key, Parts, Request, Selection};

const PAIR: Selection = Selection::PAIR;
const ML_DSA: [&str; 3] = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"];
const SLH_DSA: &str = "SLH-DSA-SHA2-128f";
/// One of each algorithm and hash that signs.
const EACH_KIND: [&str; 4] = [ML_DSA[0], SLH_DSA, "SLH-DSA-SHAKE-128f", "Falcon-512"];

fn signer(name: &str) -> &'static Signer {
    SIGNERS.iter().find(|it| it.row.name() == name).unwrap()
}

fn generate(name: &str, seed: Option<&[u8]>) -> Result<Key> {
    let key = Key::empty(signer(name));
    let request = Request {
        seed: seed.map(|seed| Zeroizing::new(seed.into())),
        is_ephemeral: false,
    };
    key.generate(&request).map(|()| key)
}

fn import(name: &str, parts: Parts) -> Result<Key> {
    let key = Key::empty(signer(name));
    key.import(parts).map(|()| key)
}

fn private<'a>(private: &'a [u8], public: Option<&'a [u8]>) -> Parts<'a> {
    Parts {
        seed: None,
        private: Some(private),
        public,
    }
}

fn operation(key: &Key) -> Operation {
    let mut operation = Operation::default();
    operation.start(Some(key)).unwrap();
    operation
}

fn start(name: &str) -> (Key, Operation) {
    let key = generate(name, None).unwrap();
    let operation = operation(&key);
    (key, operation)
}

fn set(operation: &mut Operation, change: impl FnOnce(&mut Options)) -> Result<()> {
    let mut options = operation.options().clone();
    change(&mut options);
    operation.set_options(options)
}

fn reason<T>(result: Result<T>) -> Option<Reason> {
    result.err().map(|error| error.reason)
}

#[test]
fn keys_and_signatures_agree_with_aws_lc() {
    let algorithms = [
        &signature::ML_DSA_44_SIGNING,
        &signature::ML_DSA_65_SIGNING,
        &signature::ML_DSA_87_SIGNING,
    ];
    for (name, algorithm) in ML_DSA.into_iter().zip(algorithms) {
        let key = generate(name, Some(&[7; 32])).unwrap();
        let operation = operation(&key);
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
fn the_suite_accepts_our_signatures_and_we_accept_only_its_true_ones() {
    for name in EACH_KIND {
        let (row, (key, signing)) = (signer(name).row, start(name));
        let signature = signing.sign(Some(b"message")).unwrap();
        let public = key.export(PAIR).unwrap().public.unwrap();
        row.verify_signature(public, b"message", &signature)
            .unwrap();

        let theirs = SigningKey::generate(row).unwrap();
        let signature = theirs.sign(b"message").unwrap();
        let verifying = operation(&import(name, Parts::only(Some(theirs.public_key()))).unwrap());
        assert!(verifying.verify(Some(b"message"), &signature).unwrap());
        assert!(!verifying.verify(Some(b"massage"), &signature).unwrap());
        assert!(!verifying.verify(Some(b"message"), &signature[1..]).unwrap());
        assert!(!signing.verify(Some(b"message"), &signature).unwrap());
        assert_eq!(reason(verifying.sign(Some(b""))), Some(Reason::MissingKey));
    }
}

#[test]
fn a_message_is_the_same_whole_in_pieces_and_encoded() {
    for name in [ML_DSA[0], SLH_DSA] {
        let (_, mut operation) = start(name);
        let hedged = [(); 2].map(|()| operation.sign(Some(b"abc")).unwrap());
        assert_ne!(hedged[0], hedged[1]);

        set(&mut operation, |it| it.is_deterministic = true).unwrap();
        set(&mut operation, |it| it.context = b"xy".into()).unwrap();
        assert!(!operation.verify(Some(b"abc"), &hedged[0]).unwrap());
        let whole = operation.sign(Some(b"abc")).unwrap();
        operation.update(b"a").unwrap();
        operation.update(b"bc").unwrap();
        assert_eq!(operation.sign(None).unwrap(), whole);
        operation.start(None).unwrap();
        set(&mut operation, |it| it.is_encoded = true).unwrap();
        assert_eq!(operation.sign(Some(b"\0\x02xyabc")).unwrap(), whole);
        operation.start(None).unwrap();
        operation.update(b"\0\x02x").unwrap();
        operation.update(b"yabc").unwrap();
        assert_eq!(operation.sign(None).unwrap(), whole);
        assert!(operation.verify(None, &whole).unwrap());
    }
}

/// FIPS 205, algorithm 19: without fresh randomness, PK.seed stands in for it.
#[test]
fn slh_dsa_takes_its_seeds_and_its_entropy_from_the_caller() {
    let seeds = Vec::from_iter(0..48);
    let key = generate(SLH_DSA, Some(&seeds)).unwrap();
    let parts = key.export(PAIR).unwrap();
    let (whole, public) = (parts.private.unwrap(), parts.public.unwrap());
    assert_eq!(
        (&whole[..48], &whole[32..], parts.seed),
        (&seeds[..], public, None)
    );
    for parts in [private(whole, None), private(&whole[..32], Some(public))] {
        let again = import(SLH_DSA, parts).unwrap();
        assert_eq!(again.export(PAIR).unwrap().private, Some(whole));
    }

    let mut operation = operation(&key);
    set(&mut operation, |it| it.is_deterministic = true).unwrap();
    let deterministic = operation.sign(Some(b"abc")).unwrap();
    for (entropy, is_same) in [(&seeds[32..], true), (&seeds[..16], false)] {
        set(&mut operation, |it| {
            it.test_entropy = Some(entropy.to_vec().into())
        })
        .unwrap();
        assert_eq!(
            operation.sign(Some(b"abc")).unwrap() == deterministic,
            is_same
        );
    }
}

#[test]
fn a_message_too_long_to_keep_is_never_signed_in_part() {
    let (_, mut operation) = start("Falcon-512");
    operation.update(&vec![0; operation::MOST_KEPT]).unwrap();
    assert_eq!(reason(operation.update(b"a")), Some(Reason::NotAllowed));
    assert!(operation.sign(None).is_err() && operation.verify(None, b"").is_err());
    operation.start(None).unwrap();
    operation.update(b"a").unwrap();
    let signature = operation.sign(None).unwrap();
    operation.start(None).unwrap();
    assert!(operation.verify(Some(b"a"), &signature).unwrap());
}

#[test]
fn no_piece_and_no_context_is_dropped_in_silence() {
    for name in [ML_DSA[0], SLH_DSA] {
        let (_, mut operation) = start(name);
        let signature = operation.sign(Some(b"b")).unwrap();
        operation.update(b"a").unwrap();
        let verdict = operation.verify(Some(b"b"), &signature);
        assert_eq!(reason(verdict), Some(Reason::NotAllowed));
        assert_eq!(reason(operation.sign(Some(b"b"))), Some(Reason::NotAllowed));
        let late = set(&mut operation, |it| it.context = b"xy".into());
        assert_eq!(late.is_ok(), name == SLH_DSA);
    }
}

/// An async job has 32 KiB, and this leaves 8 to libssl. An overflow meets a guard page.
fn in_an_async_job(work: impl FnOnce()) {
    corosensei::on_stack(DefaultStack::new(24 * 1024).unwrap(), work);
}

#[test]
fn every_operation_fits_an_async_jobs_stack() {
    let largest = ["SLH-DSA-SHA2-256f", "SLH-DSA-SHAKE-256f", "Falcon-1024"];
    for name in ML_DSA.into_iter().chain(largest) {
        in_an_async_job(|| {
            let (key, mut operation) = start(name);
            import(
                name,
                private(key.export(PAIR).unwrap().private.unwrap(), None),
            )
            .unwrap();
            let der = file::to_der(&key, file::Structure::Private).unwrap();
            file::decode(signer(name), file::Structure::Private, &der)
                .unwrap()
                .unwrap();
            operation.update(b"message").unwrap();
            let signature = operation.sign(None).unwrap();
            operation.start(None).unwrap();
            // From bytes, then parsing the key too, and then with the parsed key.
            for _ in 0..3 {
                assert!(operation.verify(Some(b"message"), &signature).unwrap());
            }
        });
    }
}

#[test]
fn xmss_only_verifies_and_does_so_in_an_async_job() {
    let parameters = ParameterSet::by_name("XMSSMT-SHA2_20/4_256").unwrap();
    let mut theirs = UnsavedKey::generate(parameters, &mut |_, _| ()).unwrap();
    let (public, signature) = (
        theirs.public_key().to_vec(),
        theirs.sign(b"message").unwrap(),
    );
    in_an_async_job(|| {
        let key = import("XMSSMT", Parts::only(Some(&public))).unwrap();
        assert!(
            operation(&key)
                .verify(Some(b"message"), &signature)
                .unwrap()
        );
        assert!(
            !operation(&key)
                .verify(Some(b"massage"), &signature)
                .unwrap()
        );
    });

    let unknown_set = [&[0x7F; 4], &public[4..]].concat();
    for bad in [&public[..3], &public[..67], &unknown_set] {
        assert_eq!(
            reason(import("XMSSMT", Parts::only(Some(bad)))),
            Some(Reason::Input)
        );
    }
    for refused in [
        generate("XMSS", None),
        import("XMSS", private(&public, None)),
    ] {
        assert_eq!(reason(refused), Some(Reason::NotAllowed));
    }
}

#[test]
fn an_option_that_does_not_suit_the_key_is_refused() {
    type Change = fn(&mut Options);
    // Whether ML-DSA, SLH-DSA and Falcon take each.
    let changes: [(Change, [bool; 3]); 7] = [
        (|it| it.context = vec![0; 255], [true, true, false]),
        (|it| it.context = vec![0; 256], [false; 3]),
        (
            |it| it.test_entropy = Some(vec![0; 32].into()),
            [true, false, false],
        ),
        (
            |it| it.test_entropy = Some(vec![0; 16].into()),
            [false, true, false],
        ),
        (|it| it.is_deterministic = true, [true, true, false]),
        (|it| it.is_encoded = true, [true, true, false]),
        (|it| it.is_mu = true, [true, false, false]),
    ];
    let [ml_dsa, slh_dsa, falcon] = [ML_DSA[0], SLH_DSA, "Falcon-512"].map(start);
    for (change, expected) in changes {
        let taken = [&ml_dsa, &slh_dsa, &falcon].map(|it| set(&mut it.1.clone(), change).is_ok());
        assert_eq!(taken, expected);
    }

    let (_, mut operation) = ml_dsa;
    set(&mut operation, |it| it.is_mu = true).unwrap();
    assert!(operation.sign(Some(&[0; 63])).is_err() && operation.update(b"a").is_err());
    set(&mut operation, |it| {
        it.test_entropy = Some(vec![0; 32].into())
    })
    .unwrap();
    assert_eq!(
        reason(operation.start(Some(&slh_dsa.0))),
        Some(Reason::Parameter)
    );

    let kem_key = Key::empty(&Group::MLKEM512);
    kem_key.generate(&Request::default()).unwrap();
    assert_eq!(
        reason(operation.start(Some(&kem_key))),
        Some(Reason::NotAllowed)
    );
}

#[test]
fn bad_keys_are_refused() {
    for name in EACH_KIND {
        let [key, other] = [(); 2].map(|()| generate(name, None).unwrap());
        let [own, other] = [&key, &other].map(|key| key.export(PAIR).unwrap());
        let (secret, public) = (own.private.unwrap(), own.public.unwrap());
        let mut damaged = secret.to_vec();
        *damaged.last_mut().unwrap() ^= 1;
        let long = [secret, public].concat();
        for parts in [
            private(&damaged, None),
            private(&secret[1..], None),
            private(&long, None),
            private(secret, other.public),
            private(&secret[..32], other.public),
            Parts::only(Some(&public[1..])),
        ] {
            assert_eq!(reason(import(name, parts)), Some(Reason::Input), "{name}");
        }
        assert!(generate(name, Some(&[0; 33])).is_err());
    }
}

#[test]
#[cfg(debug_assertions)]
fn an_operation_fails_when_the_suites_row_is_broken() {
    use kemlane_suite::faults;
    for row in ML_DSA.into_iter().chain([SLH_DSA, "Falcon-512"]) {
        let (_, operation) = start(row);
        let sign = || operation.sign(Some(b"message"));
        assert!(faults::with(&format!("sign {row}"), sign).is_err());
        let signature = sign().unwrap();
        let verify = || operation.verify(Some(b"message"), &signature).unwrap();
        assert!(verify() && !faults::with(&format!("verify {row}"), verify));
    }
}
