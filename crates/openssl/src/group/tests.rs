use std::thread;

use super::*;
use crate::key::{Key, Selection};

const PAIR: Selection = Selection {
    private: true,
    public: true,
};
const PUBLIC: Selection = Selection {
    private: false,
    public: true,
};

fn generate(group: &'static Group, is_ephemeral: bool) -> Key {
    let key = Key::empty(group);
    let seed = None;
    key.generate(&Request { seed, is_ephemeral }).unwrap();
    key
}

fn import(group: &'static Group, parts: Parts) -> Result<Key> {
    let key = Key::empty(group);
    key.import(parts).map(|()| key)
}

fn content(key: &Key) -> Arc<GroupKey> {
    key.material().unwrap()
}

fn refusal<T>(result: Result<T>) -> Option<Reason> {
    result.err().map(|error| error.reason)
}

#[test]
fn an_ephemeral_key_decapsulates_once_among_duplicates_and_threads() {
    let key = generate(&Group::X25519MLKEM768, true);
    let (ciphertext, sent) = content(&key).encapsulate(None).unwrap();
    let copies = [(); 8].map(|()| key.duplicate(PAIR).unwrap());
    let results = thread::scope(|scope| {
        let ciphertext = &ciphertext;
        let race = |copy| scope.spawn(move || content(copy).decapsulate(ciphertext));
        copies
            .each_ref()
            .map(race)
            .map(|racer| racer.join().unwrap())
    });
    let secrets: Vec<_> = results
        .iter()
        .flatten()
        .map(Secret::expose_secret)
        .collect();
    assert_eq!(secrets, [sent.expose_secret()]);
    assert_eq!(refusal(key.export(PAIR)), Some(Reason::NotAllowed));
    assert!(key.parameter(c"priv").is_none() && key.export(PUBLIC).is_ok());
}

#[test]
fn a_failed_attempt_spends_the_key_too() {
    let key = content(&generate(&Group::MLKEM512, true));
    let (ciphertext, _) = key.encapsulate(None).unwrap();
    let short = &ciphertext[1..];
    assert_eq!(refusal(key.decapsulate(short)), Some(Reason::Input));
    assert_eq!(
        refusal(key.decapsulate(&ciphertext)),
        Some(Reason::KeySpent)
    );
}

#[test]
fn other_keys_are_exported_imported_and_reused() {
    for group in [&Group::MLKEM768, &Group::SECP256R1MLKEM768] {
        let key = generate(group, false);
        let parts = key.export(PAIR).unwrap();
        assert_eq!(parts.seed.is_some(), !group.is_hybrid());
        let copy = import(
            group,
            Parts {
                seed: None,
                ..parts
            },
        )
        .unwrap();
        let public = key.duplicate(PUBLIC).unwrap();
        assert!(public.matches(&copy, PAIR) && !public.has(PAIR));
        assert!(!generate(group, false).matches(&copy, PAIR));
        let (ciphertext, sent) = content(&public).encapsulate(None).unwrap();
        for key in [&key, &copy, &copy] {
            let received = content(key).decapsulate(&ciphertext).unwrap();
            assert_eq!(received.expose_secret(), sent.expose_secret());
        }
        let no_private = content(&public).decapsulate(&ciphertext);
        assert_eq!(refusal(no_private), Some(Reason::MissingKey));
        assert_eq!(refusal(key.import(parts)), Some(Reason::NotAllowed));
    }
}

#[test]
fn parts_of_different_keys_are_refused() {
    let group = &Group::MLKEM512;
    let keys = [(); 2].map(|()| generate(group, false));
    let [one, other] = keys.each_ref().map(|key| key.export(PAIR).unwrap());
    let spliced = [&other.private.unwrap()[..768], &one.private.unwrap()[768..]].concat();
    for mixed in [
        Parts {
            seed: other.seed,
            ..one
        },
        Parts {
            private: other.private,
            ..one
        },
        Parts {
            public: other.public,
            ..one
        },
        Parts {
            seed: None,
            private: Some(&spliced),
            ..one
        },
        Parts::only(Some(&[0xFF; 800])),
    ] {
        assert_eq!(refusal(import(group, mixed)), Some(Reason::Input));
    }
    let nothing = import(group, Parts::default());
    assert_eq!(refusal(nothing), Some(Reason::MissingKey));
    let seeded_hybrid = import(&Group::X25519_MLKEM512, one);
    assert_eq!(refusal(seeded_hybrid), Some(Reason::NotAllowed));
}

#[test]
fn a_single_use_key_is_ephemeral_whoever_asks() {
    let group = Group::by_name("MLKEM768TRH").unwrap();
    let key = generate(group, false);
    assert_eq!(refusal(key.export(PAIR)), Some(Reason::NotAllowed));
    let (ciphertext, _) = content(&key).encapsulate(None).unwrap();
    assert!(content(&key).decapsulate(&ciphertext).is_ok());
    let again = content(&key).decapsulate(&ciphertext);
    assert_eq!(refusal(again), Some(Reason::KeySpent));

    let ml_kem = generate(&Group::MLKEM768, false);
    let parts = ml_kem.export(PAIR).unwrap();
    assert!(import(group, parts).is_err());
    assert!(
        import(
            group,
            Parts {
                seed: None,
                ..parts
            }
        )
        .is_err()
    );
}

#[test]
fn every_reusable_group_works_on_our_stacks() {
    let is_reusable = |group: &&Group| group.is_post_quantum() && !group.is_single_use();
    for group in Group::all().iter().filter(is_reusable) {
        let stored = generate(group, false);
        let copy = import(group, stored.export(PAIR).unwrap()).unwrap();
        for key in [&generate(group, true), &copy, &copy] {
            let (ciphertext, sent) = content(key).encapsulate(None).unwrap();
            let received = content(key).decapsulate(&ciphertext).unwrap();
            assert_eq!(received.expose_secret(), sent.expose_secret(), "{group}");
        }
    }
}

#[test]
#[cfg(debug_assertions)]
fn an_exchange_fails_when_the_suites_row_is_broken() {
    use kemlane_suite::faults;
    for group in Group::all().iter().filter(|group| group.is_post_quantum()) {
        let (seed, is_ephemeral) = (None, true);
        let offer = || Key::empty(group).generate(&Request { seed, is_ephemeral });
        assert!(faults::with(&format!("offer {group}"), offer).is_err());
        let key = content(&generate(group, true));
        let answer = || key.encapsulate(None);
        assert!(answer().is_ok() && faults::with(&format!("answer {group}"), answer).is_err());
    }
}
