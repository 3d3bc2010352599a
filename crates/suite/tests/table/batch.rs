//! Each step in a batch, against the single step at the other end.

use std::collections::HashSet;
use std::sync::Arc;

use kemlane_suite::{Group, Offer, Signature, SigningKey, batch};
use rustls_pki_types::SignatureVerificationAlgorithm;

/// Every group, and the usual one in between, so that it fills the lanes and leaves some over.
fn mixed() -> Vec<&'static Group> {
    let pairs = Group::all().iter().map(|it| [it, &Group::X25519MLKEM768]);
    pairs.flatten().collect()
}

#[test]
fn mixed_groups_are_answered_each_in_its_place() {
    let offers = Vec::from_iter(mixed().into_iter().map(|it| it.offer().unwrap()));
    let hellos = offers.iter().map(|it| (it.group(), it.share().to_vec()));
    for (answered, offer) in batch::answer(hellos.collect()).into_iter().zip(offers) {
        let answered = answered.result_for(offer.group(), offer.share());
        let (share, secret) = answered.unwrap().unwrap();
        let finished = offer.finish(&share).unwrap();
        assert_eq!(finished.expose_secret(), secret.expose_secret());
    }
}

#[test]
fn mixed_groups_are_offered_and_finished_each_in_its_place() {
    let groups = mixed();
    let offers = Vec::from_iter(batch::offer(&groups).into_iter().map(Result::unwrap));
    assert_eq!(Vec::from_iter(offers.iter().map(Offer::group)), groups);
    let ends = |share: &[u8]| [share[..16].to_vec(), share[share.len() - 16..].to_vec()];
    let ends: HashSet<_> = offers.iter().flat_map(|it| ends(it.share())).collect();
    assert_eq!(ends.len(), 2 * groups.len());

    let answers = Vec::from_iter(
        offers
            .iter()
            .map(|it| it.group().answer(it.share()).unwrap()),
    );
    let shares = answers.iter().map(|(share, _)| share.clone());
    let finished = batch::finish(offers.into_iter().zip(shares).collect());
    assert_eq!(finished.len(), groups.len());
    for ((finished, group), (share, secret)) in finished.into_iter().zip(groups).zip(answers) {
        let finished = finished.result_for(group, &share).unwrap().unwrap();
        assert_eq!(finished.expose_secret(), secret.expose_secret());
    }
}

#[test]
fn a_result_is_only_for_its_own_group_and_share() {
    let group = &Group::X25519;
    let [share, other] = [(); 2].map(|()| group.offer().unwrap().share().to_vec());
    let answered = || batch::answer(vec![(group, share.clone())]).remove(0);
    assert!(answered().result_for(group, &share).is_some());
    assert!(answered().result_for(group, &other).is_none());
    assert!(answered().result_for(&Group::SECP256R1, &share).is_none());
}

#[test]
fn a_share_with_two_faults_is_blamed_for_the_same_one_as_alone() {
    let group = &Group::X25519MLKEM768;
    let mut share = vec![0; group.client_share_len()];
    share[..2].fill(0xFF);
    let alone = group.answer(&share).unwrap_err();
    for answered in batch::answer(vec![(group, share.clone()); 4]) {
        let error = answered.result_for(group, &share).unwrap().unwrap_err();
        assert_eq!(error.to_string(), alone.to_string());
    }
}

#[test]
fn mixed_keys_sign_each_its_own_message() {
    let generate = |name| SigningKey::generate(Signature::by_name(name).unwrap()).unwrap();
    let names = [
        "ML-DSA-44",
        "ML-DSA-44",
        "ML-DSA-65",
        "ML-DSA-87",
        "ECDSA-P256",
    ];
    let keys = names.map(generate).map(Arc::new);
    assert_eq!(
        keys.each_ref().map(|it| it.signs_in_batches()),
        [true, true, true, true, false]
    );
    let items = Vec::from_iter(
        keys.iter()
            .cycle()
            .zip(0..23)
            .map(|(key, n)| (key.clone(), vec![n])),
    );
    let signatures = batch::sign(items.clone());
    assert_eq!(signatures.len(), items.len());
    for ((key, message), signature) in items.iter().zip(signatures) {
        let verdict =
            (key.algorithm()).verify_signature(key.public_key(), message, &signature.unwrap());
        assert!(verdict.is_ok());
    }
}
