//! Every backend and every way in, against the RustCrypto `ml-dsa` crate and a model of FIPS 204.
#![allow(deprecated)] // `ml-dsa` deprecates the expanded key form, which FIPS 204 defines.

mod batches;
#[path = "../common/mod.rs"]
mod common;
mod edges;
mod messages;
#[allow(dead_code, reason = "some values are only for the stack test")]
#[path = "../model/mod.rs"]
mod model;
mod oracle;
mod rare;
mod refusals;

use chacha20::ChaCha8Rng;
use kemlane_mldsa::{ExpandedKey, Seed, SigningKey, VerifyingKey, batch};
use rand_core::{Rng, SeedableRng};

use common::{Replay, emulated, for_every_set};
use oracle::{Compared, Oracle};

for_every_set!(
    random_keys_and_messages,
    the_selected_backend_and_the_callers_generator
);

fn seeded<P: Compared>(stream: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(stream << 16 | P::SIGNATURE_LEN as u64)
}

fn random<const N: usize>(rng: &mut ChaCha8Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill_bytes(&mut bytes);
    bytes
}

fn random_keys_and_messages<P: Compared>() {
    let rng = &mut seeded::<P>(0);
    for _ in 0..if emulated() { 2 } else { 24 } {
        let oracle = Oracle::<P>::from_seed(random(rng));
        let message: [u8; 40] = random(rng);
        oracle.compare(&[oracle.pure("random", &message, random(rng))]);
    }
}

/// The other tests name a backend and give their own coins, which only `hazmat` allows.
fn the_selected_backend_and_the_callers_generator<P: Compared>() {
    let rng = &mut seeded::<P>(1);
    let (seed, rnds): (_, [[u8; 32]; 3]) = (random(rng), [(); 3].map(|()| random(rng)));
    let oracle = Oracle::<P>::from_seed(seed);
    let hedged = rnds.map(|rnd| oracle.pure("hedged", b"text", rnd).signature);
    let fixed = oracle.pure("deterministic", b"text", [0; 32]).signature;
    let coins = || Replay::new(rnds.as_flattened());

    let keys = [
        SigningKey::<P>::generate(&mut Replay::new(&seed)),
        SigningKey::from_seed(&Seed::from_bytes(&seed)),
        SigningKey::from_expanded(&oracle.expanded),
    ];
    for key in keys.map(Result::unwrap) {
        assert_eq!(key.sign(b"text", &mut coins()).unwrap()[..], hedged[0]);
        assert_eq!(key.sign_deterministic(b"text").unwrap()[..], fixed);
        let items = [(&key, b"text".into()); 3];
        let signed = batch::sign(&items, &mut coins()).unwrap();
        assert_eq!(Vec::from_iter(signed.iter().map(|it| it.to_vec())), hedged);
        let signed = batch::sign_deterministic(&items).unwrap();
        assert_eq!(Vec::from_iter(signed.iter().map(|it| &it[..])), [&fixed; 3]);
    }

    let drawn = Seed::generate(&mut Replay::new(&seed)).unwrap();
    assert_eq!(drawn.expose_secret(), &seed);
    let pairs = [
        P::key_pair_from_seed(&drawn),
        ExpandedKey::<P>::from_bytes(&oracle.expanded),
    ];
    for (public, key) in pairs.map(Result::unwrap) {
        assert_eq!(public.as_ref(), oracle.public);
        assert_eq!(key.sign(b"text", &mut coins()).unwrap()[..], hedged[0]);
        assert_eq!(key.sign_deterministic(b"text").unwrap()[..], fixed);
    }

    let parsed = VerifyingKey::<P>::from_bytes(&oracle.public).unwrap();
    for (message, verdict) in [(b"text", Ok(())), (b"next", oracle::INVALID)] {
        assert_eq!(P::verify(&oracle.public, message, &fixed), verdict);
        assert_eq!(parsed.verify(message, &fixed), verdict);
        let claims = [
            batch::Claim::new::<P>(&oracle.public, message, &fixed),
            batch::Claim::parsed(&parsed, message, &fixed),
        ];
        assert_eq!(batch::verify(&claims), [verdict; 2]);
    }
}
