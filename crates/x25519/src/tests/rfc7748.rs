//! The standard's iteration and exchange, against AWS-LC, and the public interface.

use std::format;

use super::points::Case;
use super::*;

use crate::{LowOrderPoint, PrivateKey, batch};

/// Section 5.2. An emulator stops after the first.
#[test]
fn a_thousand_iterations() {
    let (mut k, mut u, ways) = (small(9), small(9), Way::all());
    for i in 0..if is_emulated() { 1 } else { 1000 } {
        let [_, expected] = Case::new((k, u)).expected;
        for way in &ways {
            let found = way.alone((&k, &u), Part::SharedSecret);
            assert_eq!(found, expected, "{}, iteration {i}", way.name);
        }
        (k, u) = (expected, k);
    }
}

#[test]
fn the_exchange_of_section_6_1() {
    let [alice, bob] = [6, 1].map(|seed| seeded(seed).next().unwrap());
    let [alice_public, _] = Case::new((alice, small(9))).expected;
    let [bob_public, shared] = Case::new((bob, alice_public)).expected;
    let [alice, bob] = [&alice, &bob].map(PrivateKey::from_bytes);
    for backend in Backend::available() {
        assert_eq!(alice.public_key(backend), alice_public);
        let answer = bob.answer(backend, &alice_public).unwrap();
        assert_eq!(answer.public_key, bob_public);
        assert_eq!(answer.secret.expose_secret(), &shared);
        let secret = alice.agree(backend, &bob_public).unwrap();
        assert_eq!(secret.expose_secret(), &shared);
    }
}

#[test]
fn a_zero_secret_is_refused_and_fails_alone() {
    let backend = Backend::selected().unwrap();
    let key = PrivateKey::generate(&mut ChaCha8Rng::seed_from_u64(0)).unwrap();
    assert_eq!(Some(*key.expose_secret()), seeded(0).next());
    assert_eq!(key.agree(backend, &small(0)).err(), Some(LowOrderPoint));
    assert_eq!(key.answer(backend, &small(1)).err(), Some(LowOrderPoint));

    let peers = [9, 0, 9, 1, 9].map(small);
    let answers = batch::answer(backend, peers.iter().map(|peer| (&key, peer)));
    let secrets = Vec::from_iter(
        answers
            .into_iter()
            .map(|it| Ok(*it?.secret.expose_secret())),
    );
    let (good, bad) = (Ok(key.public_key(backend)), Err(LowOrderPoint));
    assert_eq!(secrets, [good, bad, good, bad, good]);
    let agreed = batch::agree(backend, peers.iter().map(|peer| (&key, peer)));
    let agreed = agreed.into_iter().map(|it| Ok(*it?.expose_secret()));
    assert_eq!(Vec::from_iter(agreed), secrets);
    assert_eq!(batch::public_keys(backend, [&key; 5]), [good.unwrap(); 5]);
    assert!(batch::answer(backend, []).is_empty());
}

#[test]
fn secrets_never_print() {
    let key = PrivateKey::from_bytes(&[7; 32]);
    let secret = key.agree(Backend::selected().unwrap(), &small(9)).unwrap();
    let printed = format!("{key:?} {secret:?}");
    assert_eq!(printed, "PrivateKey(<redacted>) SharedSecret(<redacted>)");
}
