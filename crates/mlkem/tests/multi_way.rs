//! The multi-way format against the single operations.
#![cfg(all(target_arch = "x86_64", target_feature = "sse2"))]

use chacha20::ChaCha8Rng;
use kemlane_mlkem::hazmat::{self, MultiWay, MultiWaySet};
use kemlane_mlkem::{Backend, Error, MlKem512, MlKem768, MlKem1024, Seed};
use rand_core::{Rng, SeedableRng};

/// Empty, partial and full groups of both widths, and a group after a full one.
const SIZES: [usize; 7] = [0, 1, 15, 16, 17, 32, 35];
const MOST: usize = 35;

fn check<P: MultiWaySet>() {
    for backend in Backend::available() {
        let format = MultiWay::on(backend);
        assert_eq!(format.is_none(), backend.name() == "portable");
        if let Some(format) = format {
            println!("{}", backend.name());
            check_on::<P>(backend, format);
        }
    }
}

fn check_on<P: MultiWaySet>(backend: Backend, format: MultiWay) {
    let mut rng = ChaCha8Rng::seed_from_u64(P::CIPHERTEXT_LEN as u64);
    let seeds = Vec::from_iter((0..MOST).map(|_| Seed::generate(&mut rng).unwrap()));
    let mut messages = [[0; 32]; MOST];
    rng.fill_bytes(messages.as_flattened_mut());

    let pair = |seed| hazmat::key_pair_from_seed::<P>(backend, seed);
    let bytes = |(ek, dk): (P::EncapsulationKeyBytes, kemlane_mlkem::ExpandedKey<P>)| {
        (ek.as_ref().to_vec(), dk.expose_secret().to_vec())
    };
    let pairs = Vec::from_iter(seeds.iter().map(pair).map(bytes));
    for size in SIZES {
        let made = format.key_pairs_from_seeds::<P>(&seeds[..size]);
        assert_eq!(Vec::from_iter(made.into_iter().map(bytes)), pairs[..size]);
    }

    // Distinct keys: all good, then with bad items among them.
    let mut to_send = Vec::from_iter(pairs.iter().map(|(ek, _)| ek.clone()).zip(messages));
    let send = |(ek, m): &(Vec<u8>, _)| hazmat::encapsulate::<P>(backend, ek, m);
    let ciphertexts = to_send.iter().map(|i| send(i).unwrap().0.as_ref().to_vec());
    let mut to_open = Vec::from_iter(pairs.iter().map(|(_, dk)| dk.clone()).zip(ciphertexts));
    let open = |(dk, c): &(Vec<u8>, Vec<u8>)| hazmat::decapsulate::<P>(backend, dk, c);
    agree(&to_send, send, |items| format.encapsulate::<P>(items));
    agree(&to_open, open, |items| format.decapsulate::<P>(items));

    let ek_in_dk = P::ENCAPSULATION_KEY_LEN - 32;
    for i in [0, 15, 34] {
        to_send[i].0[ek_in_dk - 2..ek_in_dk].fill(0xff);
        to_open[i].0[ek_in_dk..ek_in_dk + 2].fill(0xff);
    }
    to_send[7].0.pop();
    to_open[7].0.pop();
    to_open[16].1.pop();
    to_open[31].0[P::DECAPSULATION_KEY_LEN - 33] ^= 1;
    // ŝ is reduced, not refused.
    to_open[9].0[..ek_in_dk].fill(0xff);
    to_open[10].1.fill(0xff);
    for i in [1, 8, 14, 17, 30, 32] {
        to_open[i].1[(P::CIPHERTEXT_LEN - 1) * i / 32] ^= 1;
    }
    assert_eq!(send(&to_send[0]).err(), Some(Error::CoefficientOutOfRange));
    assert_eq!(open(&to_open[31]), Err(Error::KeyHashMismatch));
    agree(&to_send, send, |items| format.encapsulate::<P>(items));
    agree(&to_open, open, |items| format.decapsulate::<P>(items));

    // One parsed key, with every third ciphertext forged and one too short.
    let key = hazmat::decapsulation_key_from_seed::<P>(backend, &seeds[0]);
    let send = |m: &_| hazmat::encapsulate_parsed(key.encapsulation_key(), m);
    agree(&messages, send, |messages| {
        let sent = format.encapsulate_to(key.encapsulation_key(), messages);
        sent.unwrap()
    });
    let mut ciphertexts = messages.map(|m| send(&m).0.as_ref().to_vec());
    for i in (0..MOST).step_by(3) {
        ciphertexts[i][(P::CIPHERTEXT_LEN - 1) * i / 33] ^= 1;
    }
    ciphertexts[4].pop();
    let open = |c: &Vec<u8>| key.decapsulate(c);
    agree(&ciphertexts, open, |c| format.decapsulate_with(&key, c));
}

#[track_caller]
fn agree<I, O: PartialEq>(items: &[I], single: impl Fn(&I) -> O, many: impl Fn(&[I]) -> Vec<O>) {
    let expected = Vec::from_iter(items.iter().map(single));
    for size in SIZES {
        assert!(many(&items[..size]) == expected[..size], "size {size}");
    }
}

#[test]
fn ml_kem_512_matches_single_operations() {
    check::<MlKem512>();
}

#[test]
fn ml_kem_768_matches_single_operations() {
    check::<MlKem768>();
}

#[test]
fn ml_kem_1024_matches_single_operations() {
    check::<MlKem1024>();
}
