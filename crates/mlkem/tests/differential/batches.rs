//! Batches against results that another implementation computed one by one.

use kemlane_mlkem::{Backend, Error, ParameterSet, Seed, SharedSecret, batch, hazmat};

use crate::{backends, emulated};

/// One key's worth of reference results.
pub(crate) struct Case {
    pub(crate) seed: [u8; 64],
    pub(crate) m: [u8; 32],
    pub(crate) ek: Vec<u8>,
    pub(crate) dk: Vec<u8>,
    pub(crate) own: Exchange,
    /// `m` encapsulated to the first case's key.
    pub(crate) to_first: Exchange,
}

pub(crate) struct Exchange {
    pub(crate) c: Vec<u8>,
    pub(crate) k: [u8; 32],
    /// `c` with a bit flipped, and its implicit rejection.
    pub(crate) forged: Vec<u8>,
    pub(crate) rejected: [u8; 32],
}

pub(crate) fn sizes() -> Vec<usize> {
    match emulated() {
        true => vec![0, 1, 7, 8, 9, 31, 32, 33],
        false => (0..=70).collect(),
    }
}

type Sent = Result<(Vec<u8>, [u8; 32]), Error>;
type Received = Result<[u8; 32], Error>;

fn sent(result: Result<(impl AsRef<[u8]>, SharedSecret), Error>) -> Sent {
    result.map(|(c, k)| (c.as_ref().to_vec(), *k.expose_secret()))
}

fn received(results: Vec<Result<SharedSecret, Error>>) -> Vec<Received> {
    let expose = |k: SharedSecret| *k.expose_secret();
    results.into_iter().map(|k| k.map(expose)).collect()
}

fn each<'a, T>(cases: &'a [Case], f: impl Fn(&'a Case) -> T) -> Vec<T> {
    cases.iter().map(f).collect()
}

pub(crate) fn every_size<P: ParameterSet>(all: &[Case]) {
    for (backend, size) in backends().flat_map(|b| sizes().into_iter().map(move |n| (b, n))) {
        let cases = &all[..size];
        let seeds = each(cases, |case| Seed::from_bytes(&case.seed));
        let pairs = hazmat::batch::key_pairs_from_seeds::<P>(backend, &seeds);
        let pairs = pairs
            .iter()
            .map(|(ek, dk)| (ek.as_ref(), dk.expose_secret()));
        assert!(pairs.eq(each(cases, |case| (&case.ek[..], &case.dk[..]))));

        let keys = hazmat::batch::generate::<P>(backend, &seeds);
        assert_eq!(keys.len(), size);
        for (key, case) in keys.iter().zip(cases) {
            assert_eq!(key.to_expanded().expose_secret(), case.dk);
            assert_eq!(
                key.decapsulate(&case.own.c).unwrap().expose_secret(),
                &case.own.k
            );
        }

        let results = hazmat::batch::encapsulate::<P>(backend, &each(cases, |c| (&c.ek, c.m)));
        let expected = each(cases, |case| Ok((case.own.c.clone(), case.own.k)));
        assert!(
            results.into_iter().map(sent).eq(expected),
            "{backend} {size}"
        );
        let results = hazmat::batch::decapsulate::<P>(backend, &each(cases, |c| (&c.dk, &c.own.c)));
        assert_eq!(received(results), each(cases, |case| Ok(case.own.k)));

        let key = hazmat::decapsulation_key_from_expanded::<P>(backend, &all[0].dk).unwrap();
        let results = hazmat::batch::encapsulate_to(key.encapsulation_key(), &each(cases, |c| c.m));
        let expected = each(cases, |case| Ok((case.to_first.c.clone(), case.to_first.k)));
        assert!(results.unwrap().into_iter().map(Ok).map(sent).eq(expected));
        let results = batch::decapsulate_with(&key, &each(cases, |case| &case.to_first.c));
        assert_eq!(received(results), each(cases, |case| Ok(case.to_first.k)));
    }
}

pub(crate) fn a_bad_item_spoils_no_other<P: ParameterSet>(all: &[Case]) {
    // Two full rounds of the widest backend, and one left over.
    let cases = &all[..17];
    let positions = match emulated() {
        true => vec![0, 8, 16],
        false => (0..17).collect(),
    };
    for backend in backends() {
        for &position in &positions {
            spoil_encapsulation::<P>(backend, cases, position);
            spoil_decapsulation::<P>(backend, cases, position);
        }
    }
}

/// `bytes` with the coefficient at byte `offset` set to 4095.
fn out_of_range(bytes: &[u8], offset: usize) -> Vec<u8> {
    [&bytes[..offset], &[0xff, 0xff], &bytes[offset + 2..]].concat()
}

fn spoil_encapsulation<P: ParameterSet>(backend: Backend, cases: &[Case], position: usize) {
    let ek = &cases[position].ek;
    let (expected, actual) = (ek.len(), 0);
    for (bad, error) in [
        (out_of_range(ek, 384), Error::CoefficientOutOfRange),
        (vec![], Error::EncapsulationKeyLength { expected, actual }),
    ] {
        let mut items = each(cases, |case| (&case.ek, case.m));
        let mut expected = each(cases, |case| Ok((case.own.c.clone(), case.own.k)));
        (items[position].0, expected[position]) = (&bad, Err(error));
        let results = hazmat::batch::encapsulate::<P>(backend, &items);
        assert!(
            results.into_iter().map(sent).eq(expected),
            "{backend} {position}"
        );
    }
}

fn spoil_decapsulation<P: ParameterSet>(backend: Backend, cases: &[Case], position: usize) {
    let Case {
        dk, own, to_first, ..
    } = &cases[position];
    let (empty, unreduced) = (vec![], out_of_range(dk, P::ENCAPSULATION_KEY_LEN - 32));
    let mut wrong_hash = dk.clone();
    wrong_hash[dk.len() - 33] ^= 1;
    let short_key = Err(Error::DecapsulationKeyLength {
        expected: dk.len(),
        actual: 0,
    });
    let short_ciphertext = Err(Error::CiphertextLength {
        expected: own.c.len(),
        actual: 0,
    });

    for (bad, outcome) in [
        ((dk, &own.forged), Ok(own.rejected)),
        ((dk, &empty), short_ciphertext),
        ((&empty, &own.c), short_key),
        ((&unreduced, &own.c), Err(Error::CoefficientOutOfRange)),
        ((&wrong_hash, &own.c), Err(Error::KeyHashMismatch)),
    ] {
        let mut items = each(cases, |case| (&case.dk, &case.own.c));
        let mut expected = each(cases, |case| Ok(case.own.k));
        (items[position], expected[position]) = (bad, outcome);
        assert_eq!(
            received(hazmat::batch::decapsulate::<P>(backend, &items)),
            expected
        );
    }

    let key = hazmat::decapsulation_key_from_expanded::<P>(backend, &cases[0].dk).unwrap();
    for (bad, outcome) in [
        (&to_first.forged, Ok(to_first.rejected)),
        (&empty, short_ciphertext),
    ] {
        let mut items = each(cases, |case| &case.to_first.c);
        let mut expected = each(cases, |case| Ok(case.to_first.k));
        (items[position], expected[position]) = (bad, outcome);
        assert_eq!(received(batch::decapsulate_with(&key, &items)), expected);
    }
}
