//! Each way to give a message: pure, with a context, pre-hashed, encoded, and as μ.

use kemlane_mldsa::{Message, MuHasher, PreHash, VerifyingKey, hazmat};
use rand_core::Rng;

use crate::common::{emulated, for_every_set};
use crate::model::h;
use crate::oracle::{Compared, INVALID, Oracle, Trials};
use crate::{random, seeded};

for_every_set!(
    lengths_across_block_boundaries,
    every_pre_hash,
    external_mu_and_the_internal_interface,
    a_signature_holds_in_no_other_mode_or_context,
);

fn lengths_across_block_boundaries<P: Compared>() {
    let rng = &mut seeded::<P>(2);
    let oracle = Oracle::<P>::from_seed(random(rng));
    let mut text = vec![0; if emulated() { 3_000 } else { 100_000 }];
    rng.fill_bytes(&mut text);

    // 66 bytes come before the context, so SHAKE256's blocks end 70 and 206 bytes after its start.
    let messages = [0, 1, 5, 6, 7, 69, 70, 71, 205, 206, 207, 342].map(|len| (0, len));
    let contexts = [1, 69, 70, 71, 206, 255]
        .into_iter()
        .flat_map(|len| [(len, 0), (len, 136)]);
    let lengths = contexts
        .chain(messages)
        .step_by(if emulated() { 6 } else { 1 });
    let case = |(context_len, len): (usize, usize)| {
        let (context, text) = (&text[1000..][..context_len], &text[..len]);
        oracle.case(
            &format!("a context of {context_len} bytes and a message of {len}"),
            Message::with_context(text, context).unwrap(),
            &[&[0, context_len as u8], context, text],
            random(rng),
        )
    };
    // The long message keeps a lane of the batch busy while the others come and go.
    oracle.compare(&Vec::from_iter(
        [(3, text.len())].into_iter().chain(lengths).map(case),
    ));
}

/// Each with its digest's length, in the order of their arcs under 2.16.840.1.101.3.4.2.
const PRE_HASHES: [(PreHash, usize); 12] = [
    (PreHash::Sha256, 32),
    (PreHash::Sha384, 48),
    (PreHash::Sha512, 64),
    (PreHash::Sha224, 28),
    (PreHash::Sha512_224, 28),
    (PreHash::Sha512_256, 32),
    (PreHash::Sha3_224, 28),
    (PreHash::Sha3_256, 32),
    (PreHash::Sha3_384, 48),
    (PreHash::Sha3_512, 64),
    (PreHash::Shake128, 32),
    (PreHash::Shake256, 64),
];

fn every_pre_hash<P: Compared>() {
    let rng = &mut seeded::<P>(3);
    let oracle = Oracle::<P>::from_seed(random(rng));
    let (digest, context) = (random::<64>(rng), random::<255>(rng));
    let case = |(arc, (hash, len)): (u8, (PreHash, usize))| {
        let (digest, context) = (&digest[..len], &context[..usize::from(arc - 1) * 23]);
        let oid = [6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, arc];
        oracle.case(
            &format!("{hash:?}"),
            Message::pre_hashed(hash, digest, context).unwrap(),
            &[&[1, context.len() as u8], context, &oid, digest],
            random(rng),
        )
    };
    let hashes = (1..)
        .zip(PRE_HASHES)
        .step_by(if emulated() { 11 } else { 1 });
    oracle.compare(&Vec::from_iter(hashes.map(case)));
}

#[test]
fn a_digest_of_the_wrong_length_is_refused() {
    for (hash, expected) in PRE_HASHES {
        for actual in [0, expected - 1, expected + 1] {
            let error = Message::pre_hashed(hash, &[0; 65][..actual], b"").err();
            assert_eq!(
                error,
                Some(kemlane_mldsa::Error::DigestLength { expected, actual })
            );
        }
    }
}

fn external_mu_and_the_internal_interface<P: Compared>() {
    let rng = &mut seeded::<P>(4);
    let oracle = Oracle::<P>::from_seed(random(rng));
    let (text, tr) = (random::<300>(rng), h(&[&oracle.public], 64));
    let parsed = VerifyingKey::<P>::from_bytes(&oracle.public).unwrap();

    for len in (0..=text.len()).step_by(if emulated() { 70 } else { 1 }) {
        let (text, context) = (&text[..len], &text[..len % 256 * (len % 2)]);
        let pure = h(&[&tr, &[0, context.len() as u8], context, text], 64);
        let hashers = [
            (MuHasher::new(&oracle.public, context), &pure),
            (parsed.mu_hasher(context), &pure),
            (
                hazmat::encoded_mu_hasher(&oracle.public),
                &h(&[&tr, text], 64),
            ),
        ];
        for (hasher, mu) in hashers {
            let mut whole = hasher.unwrap();
            let mut in_pieces = whole.clone();
            whole.update(text);
            in_pieces.update(&[]);
            text.chunks(1 + len % 139 / 2)
                .for_each(|piece| in_pieces.update(piece));
            assert_eq!([&whole.finish()[..], &in_pieces.finish()], [mu; 2], "{len}");
        }
    }

    let mu = h(&[&tr, &text], 64).try_into().unwrap();
    oracle.compare(&[
        oracle.case("mu", Message::from_mu(&mu), &[&text], random(rng)),
        oracle.case("encoded", hazmat::encoded(&text), &[&text], random(rng)),
        oracle.case("encoded and empty", hazmat::encoded(&[]), &[], random(rng)),
    ]);
}

fn a_signature_holds_in_no_other_mode_or_context<P: Compared>() {
    let oracle = Oracle::<P>::from_seed([5; 32]);
    let text = [9; 64];
    let signed = Message::with_context(&text, &[9]).unwrap();
    let signature = oracle
        .case("", signed, &[&[0, 1, 9], &text], [0; 32])
        .signature;
    let others = [
        ("no context", Message::from(&text)),
        (
            "another context",
            Message::with_context(&text, &[8]).unwrap(),
        ),
        ("the context in the message", Message::from(&[9; 65])),
        (
            "a shorter message",
            Message::with_context(&text[1..], &[9]).unwrap(),
        ),
        (
            "pre-hashed",
            Message::pre_hashed(PreHash::Sha512, &text, &[9]).unwrap(),
        ),
        ("mu", Message::from_mu(&text)),
    ];
    let mut trials = Trials::default();
    trials.add("as signed", signed, &signature, Ok(()));
    for (name, message) in others {
        trials.add(name, message, &signature, INVALID);
    }
    trials.run::<P>(&oracle.public);
}
