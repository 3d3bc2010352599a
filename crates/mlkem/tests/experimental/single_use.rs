//! T_CH and T_RH.

use std::collections::HashSet;

use kemlane_mlkem::hazmat::single_use as hazmat;
use kemlane_mlkem::single_use::{Construction, DecapsulationKey, Tch, Trh, encapsulate};
use kemlane_mlkem::{Backend, Error, ParameterSet, Seed};

use crate::model::{pke::Pke, single_use::SingleUse};
use crate::{BrokenRng, backends, emulated, flipped, random, seeded, with_coefficient};

for_every_set!(
    both_match_the_model,
    every_byte_of_a_ciphertext_counts,
    bad_input_is_refused,
    the_message_and_the_coins_are_separate_draws,
    one_seed_gives_each_construction_its_own_key,
    a_replayed_generator_does_not_copy_a_key
);

fn key<C: Construction, P: ParameterSet>(d: &[u8; 32]) -> DecapsulationKey<C, P> {
    hazmat::decapsulation_key(Backend::selected().unwrap(), d).unwrap()
}

fn both_match_the_model<P: ParameterSet>() {
    matches_the_model::<Tch, P>(true);
    matches_the_model::<Trh, P>(false);
}

fn matches_the_model<C: Construction, P: ParameterSet>(tagged: bool) {
    let (pke, rng) = (Pke::named(P::NAME), &mut seeded());
    let model = SingleUse { pke, tagged };
    for _ in 0..if emulated() { 1 } else { 8 } {
        let [d, m, r] = [(); 3].map(|()| random(rng));
        let (ek, s) = model.generate(&d);
        let (c, secret) = model.encapsulate(&ek, &m, &r);
        assert_eq!(model.decapsulate(&s, &c), Some(secret));
        // A low bit leaves the message as it was, and the top bit of a coefficient of u does not.
        let cases = [0, pke.du - 1, 8 * c.len() - 1].map(|bit| flipped(&c, bit));
        let decrypts_to_m = [0, 1].map(|i| pke.decrypt(&s, &cases[i]) == m);
        assert_eq!(decrypts_to_m, [true, false]);
        let mut cases = Vec::from(cases.map(|c| (model.decapsulate(&s, &c), c)));
        cases.push((Some(secret), c.clone()));

        for backend in backends() {
            let sent = hazmat::encapsulate::<C, P>(backend, &ek, &[m, r]).unwrap();
            assert_eq!((sent.0.as_ref(), sent.1.expose_secret()), (&c[..], &secret));
            for (expected, c) in &cases {
                let key = hazmat::decapsulation_key::<C, P>(backend, &d).unwrap();
                assert_eq!(key.encapsulation_key().as_ref(), ek);
                let received = key.decapsulate(c).map(|k| *k.expose_secret());
                assert_eq!(received, expected.ok_or(Error::TagMismatch));
            }
        }
    }
}

fn every_byte_of_a_ciphertext_counts<P: ParameterSet>() {
    fn answers<C: Construction, P: ParameterSet>() -> ([u8; 32], Vec<Result<[u8; 32], Error>>) {
        let ek = *key::<C, P>(&[1; 32]).encapsulation_key();
        let (c, sent) = encapsulate::<C, P, _>(ek.as_ref(), &mut seeded()).unwrap();
        let bytes = (0..c.as_ref().len()).step_by(if emulated() { 199 } else { 1 });
        let answers = bytes.map(|i| {
            let received = key::<C, P>(&[1; 32]).decapsulate(&flipped(c.as_ref(), 8 * i + i % 8));
            received.map(|k| *k.expose_secret())
        });
        (*sent.expose_secret(), answers.collect())
    }
    for answer in answers::<Tch, P>().1 {
        assert_eq!(answer, Err(Error::TagMismatch));
    }
    let (sent, answers) = answers::<Trh, P>();
    let mut seen = HashSet::from([sent]);
    assert!(answers.into_iter().all(|k| seen.insert(k.unwrap())));
}

fn bad_input_is_refused<P: ParameterSet>() {
    refuses::<Tch, P>(P::CIPHERTEXT_LEN + 32);
    refuses::<Trh, P>(P::CIPHERTEXT_LEN);
}

fn refuses<C: Construction, P: ParameterSet>(ciphertext_len: usize) {
    let around = |n: usize| [0, n - 32, n - 1, n + 1, n + 32].map(|len| (n, len));
    let refusal = |ek: &[u8]| encapsulate::<C, P, _>(ek, &mut seeded()).err();
    for (expected, actual) in around(P::ENCAPSULATION_KEY_LEN) {
        let error = Error::EncapsulationKeyLength { expected, actual };
        assert_eq!(refusal(&vec![0; actual]), Some(error));
    }
    for (expected, actual) in around(ciphertext_len) {
        let received = key::<C, P>(&[1; 32]).decapsulate(&vec![0; actual]);
        assert_eq!(received, Err(Error::CiphertextLength { expected, actual }));
    }
    let ek = *key::<C, P>(&[1; 32]).encapsulation_key();
    for index in [0, 257, 256 * Pke::named(P::NAME).k - 1] {
        let with = |value| refusal(&with_coefficient(ek.as_ref(), index, value));
        assert_eq!(with(3328), None);
        assert_eq!(with(3329), Some(Error::CoefficientOutOfRange));
    }
    let errors = [
        encapsulate::<C, P, _>(ek.as_ref(), &mut BrokenRng).err(),
        DecapsulationKey::<C, P>::generate(&mut BrokenRng).err(),
    ];
    assert_eq!(errors, [Some(Error::Randomness); 2]);
}

fn the_message_and_the_coins_are_separate_draws<P: ParameterSet>() {
    let (ek, rng) = (*key::<Trh, P>(&[1; 32]).encapsulation_key(), &mut seeded());
    let m_and_r = [random(rng), random(rng)];
    assert_eq!(
        encapsulate::<Trh, P, _>(ek.as_ref(), &mut seeded()),
        hazmat::encapsulate::<Trh, P>(Backend::selected().unwrap(), ek.as_ref(), &m_and_r)
    );
}

fn one_seed_gives_each_construction_its_own_key<P: ParameterSet>() {
    let keys = [
        *key::<Tch, P>(&[1; 32]).encapsulation_key(),
        *key::<Trh, P>(&[1; 32]).encapsulation_key(),
        (P::key_pair_from_seed(&Seed::from_bytes(&[1; 64])).unwrap()).0,
    ];
    assert!(keys[0] != keys[1] && keys[1] != keys[2] && keys[2] != keys[0]);
}

/// Also that a key may cross threads, and prints nothing of itself.
fn a_replayed_generator_does_not_copy_a_key<P: ParameterSet>() {
    let generate = || DecapsulationKey::<Trh, P>::generate(&mut seeded()).unwrap();
    let elsewhere = std::thread::spawn(generate).join().unwrap();
    let mut seen = HashSet::new();
    for key in [generate(), generate(), elsewhere] {
        let _: &dyn Sync = &key;
        let name = format!("DecapsulationKey<{}-TRH>", P::NAME);
        assert_eq!(format!("{key:?}"), name);
        let ek = key.encapsulation_key().as_ref();
        assert!(seen.insert(ek.to_vec()));
        let (c, sent) = encapsulate::<Trh, P, _>(ek, &mut seeded()).unwrap();
        assert_eq!(key.decapsulate(c.as_ref()), Ok(sent));
    }
}
