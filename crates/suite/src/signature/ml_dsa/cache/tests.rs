use std::thread;

use kemlane_mldsa::MlDsa44;
use rustls_pki_types::SignatureVerificationAlgorithm;

use super::*;
use crate::SigningKey;
use crate::ml_dsa::{SETS, Signed, verify_batch};

/// Any bytes of the right length are a key.
fn key(number: usize) -> Vec<u8> {
    let mut key = vec![0; MlDsa44::VERIFYING_KEY_LEN];
    key[..8].copy_from_slice(&(number as u64 + 1).to_le_bytes());
    key
}

/// Does as a valid signature does, and tells whether that parsed the key.
fn meet(cache: &Cache, key: &[u8]) -> bool {
    let mut was_parsed = false;
    match cache.find(key) {
        Some(found) => assert_eq!(found.as_bytes(), key),
        None => cache.offer(key, || {
            was_parsed = true;
            Some(Arc::new(VerifyingKey::<MlDsa44>::from_bytes(key).unwrap()))
        }),
    }
    was_parsed
}

fn meet_twice(cache: &Cache, key: &[u8]) -> bool {
    meet(cache, key) | meet(cache, key)
}

#[test]
fn a_row_keeps_a_key_from_its_second_valid_signature_and_still_checks_each() {
    for set in &SETS {
        let signer = SigningKey::generate(set.row).unwrap();
        let (key, signature) = (signer.public_key(), signer.sign(b"message").unwrap());
        let holds =
            |key: &[u8], message| set.row.verify_signature(key, message, &signature).is_ok();
        assert!(!holds(key, b"massage") && !holds(key, b"massage") && holds(key, b"message"));
        assert!(CACHE.find(key).is_none());
        assert!(holds(key, b"message") && CACHE.find(key).is_some());
        assert!(holds(key, b"message") && !holds(key, b"massage"));

        let mut lookalike = key.to_vec();
        *lookalike.last_mut().unwrap() ^= 1;
        assert!(!holds(&lookalike, b"message"));
        for other in SETS.iter().filter(|other| other.row != set.row) {
            let verdict = other.row.verify_signature(key, b"message", &signature);
            assert!(verdict.is_err());
        }
    }
}

#[test]
fn a_batch_keeps_the_keys_of_its_valid_signatures() {
    let signers = SETS
        .each_ref()
        .map(|set| SigningKey::generate(set.row).unwrap());
    let signatures = signers.each_ref().map(|it| it.sign(b"message").unwrap());
    let items = |bad| {
        [0, 1, 2].map(|i| Signed {
            set: &SETS[i],
            key: signers[i].public_key(),
            message: if i == bad { b"massage" } else { b"message" },
            signature: &signatures[i],
        })
    };
    let rounds = [
        (1, [false, false, false]),
        (1, [true, false, true]),
        (0, [true, false, true]),
        (2, [true, true, true]),
    ];
    for (bad, kept) in rounds {
        let items = items(bad);
        assert_eq!(verify_batch(&items).unwrap(), [0, 1, 2].map(|i| i != bad));
        assert_eq!(items.map(|it| CACHE.find(it.key).is_some()), kept);
    }
}

#[test]
fn keys_that_are_met_once_are_not_parsed_and_displace_none() {
    let cache = Cache::new();
    assert!(meet_twice(&cache, &key(0)));
    assert!((1..5000).all(|number| !meet(&cache, &key(number))));
    assert!(cache.find(&key(0)).is_some());
    cache.clear();
    assert!(cache.find(&key(0)).is_none());
}

#[test]
fn a_flood_displaces_only_idle_keys_and_is_seldom_parsed() {
    let (cache, busy, idle) = (Cache::new(), key(0), key(1));
    assert!(meet_twice(&cache, &busy) && meet_twice(&cache, &idle));
    let mut parsed = 2;
    for number in 2..4096 {
        parsed += usize::from(meet_twice(&cache, &key(number)));
        assert!(number % 480 != 0 || cache.find(&busy).is_some());
    }
    assert!(cache.find(&idle).is_none());
    assert!(parsed <= 4096 / 16, "{parsed}");
    let kept = (0..4096).filter_map(|number| cache.find(&key(number)));
    assert_eq!(kept.count(), 32);
}

/// As in the child of a fork.
#[test]
fn locks_that_are_never_released_stop_nothing() {
    let cache = Cache::new();
    assert!(meet_twice(&cache, &key(0)));
    for slot in &cache.slots[..2] {
        std::mem::forget(slot.key.write());
    }
    assert!(cache.find(&key(0)).is_none());
    meet_twice(&cache, &key(0));
    assert!(cache.find(&key(0)).is_some());
    cache.clear();
}

#[test]
fn threads_find_only_the_key_that_they_ask_for() {
    let cache = Cache::new();
    // All have one tag.
    let keys = Vec::from_iter((0..64).map(|last| [&key(0)[..1311], &[last]].concat()));
    let work = || (0..20).for_each(|_| keys.iter().for_each(|key| _ = meet(&cache, key)));
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    assert!(keys.iter().any(|key| cache.find(key).is_some()));
}
