//! How much stack each operation uses, and what it leaves on the stack and in freed memory.
//! `--nocapture` prints the figures.

#[path = "../common/mod.rs"]
mod common;
// A link to ML-KEM's, which `cargo package` follows.
mod gauge;
#[allow(dead_code, reason = "only the secrets are needed here")]
#[path = "../model/mod.rs"]
mod model;

use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{ExpandedKey, Message, ParameterSet, Seed, SigningKey, VerifyingKey, hazmat};

use common::{Replay, backends, for_every_set};
use gauge::{Pieces, judge, remains};
use model::ring::{Poly, map};
use model::{Attempt, Key, Set, bounded_poly, h};

/// Debug assertions and overflow checks get 2 KiB more.
const BUDGET: usize = if cfg!(debug_assertions) { 30 } else { 28 } * 1024;

for_every_set!(every_operation_fits_the_budget_and_leaves_no_secret);

/// Coefficients as a kernel would hold them, in `width` bytes each.
fn held(v: &[Poly], width: usize) -> Vec<u8> {
    let bytes = |c: &i64| c.to_le_bytes().into_iter().take(width);
    v.as_flattened().iter().flat_map(bytes).collect()
}

/// The pieces of `secret` that are not also in the same place in `public`.
fn apart_from(secret: &[u8], public: &[u8], len: usize) -> Vec<u8> {
    let pairs = secret.chunks(len).zip(public.chunks(len));
    pairs
        .filter(|(a, b)| a != b)
        .flat_map(|(a, _)| a)
        .copied()
        .collect()
}

fn secrets(key: &Key, seed: &[u8], rnd: &[u8; 32], mu: &[u8]) -> Pieces {
    let (set, expanded, mask_seed) = (key.set, key.expanded(), key.mask_seed(mu, rnd));
    let noise = (0..set.k + set.l).flat_map(|i| {
        let drawn = bounded_poly(set.eta, &key.rho_prime, i).1;
        drawn[..drawn.len() / 8 * 8].to_vec()
    });
    let mut pieces = Pieces::of(&[
        ("the seed", seed),
        ("rho'", &key.rho_prime),
        ("K", &key.mask_key),
        ("rnd", rnd),
        ("rho''", &mask_seed),
        ("key noise", &Vec::from_iter(noise)),
        ("encoded s or t0", &expanded[128..]),
    ]);
    // A coefficient says less than a byte of a hash does, so a piece must be longer to be told from chance.
    for width in [1, 2, 4] {
        for (name, s) in [("s1", &key.s1), ("s2", &key.s2)] {
            // A loaded key holds η ± s.
            for form in [s, &map(s, |c| set.eta - c), &map(s, |c| set.eta + c)] {
                pieces.add(name, &held(form, width), 16 * width);
            }
        }
    }
    for width in [2, 4] {
        pieces.add("t0", &held(&key.t0(), width), 16);
    }

    let mut attempts = key.attempts(mu, rnd);
    assert!(
        attempts.len() > 1,
        "choose coins that get an attempt rejected"
    );
    let accepted = attempts.last().unwrap();
    let (public_bytes, public_z) = (accepted.signature(), held(&accepted.z, 4));
    let public_bytes = &public_bytes[set.lambda / 4..];
    // Masks are expanded ahead of need.
    attempts.extend([0, 1].map(|ahead| key.attempt(mu, &mask_seed, attempts.len() + ahead)));
    for Attempt {
        mask_bytes,
        y,
        z,
        w,
        cs1,
        cs2,
        ct0,
        ..
    } in &attempts
    {
        // Where cs₁ is zero, the signature shows the mask.
        pieces.add(
            "a mask's bytes",
            &apart_from(mask_bytes, public_bytes, 8),
            8,
        );
        pieces.add("a mask", &apart_from(&held(y, 4), &public_z, 16), 16);
        pieces.add("a rejected z", &apart_from(&held(z, 4), &public_z, 16), 16);
        pieces.add("w", &held(w, 4), 16);
        pieces.add("ct0", &held(ct0, 4), 16);
        for width in [1, 2, 4] {
            pieces.add("cs1", &held(cs1, width), 8 * width);
            pieces.add("cs2", &held(cs2, width), 8 * width);
        }
    }
    pieces
}

fn every_operation_fits_the_budget_and_leaves_no_secret<P: ParameterSet>() {
    let [xi, rnd] = [b"xi", b"rn"].map(|name| <[u8; 32]>::try_from(h(&[name], 32)).unwrap());
    let model = Key::from_seed(Set::named(P::NAME), &xi);
    let secrets = secrets(&model, &xi, &rnd, &model.mu(b"text"));
    let (seed, text) = (Seed::from_bytes(&xi), Message::from(b"text"));
    let (public, expanded) = (&model.public()[..], &model.expanded()[..]);
    let mut inconsistent = expanded.to_vec();
    inconsistent[64] ^= 1;

    for backend in backends() {
        let key = hazmat::signing_key_from_seed::<P>(backend, &seed);
        let (small, parsed) = (key.to_expanded(), key.verifying_key());
        let signature = &hazmat::sign(&key, text, &rnd).unwrap()[..];
        let claims = [
            Claim::new::<P>(public, text, signature),
            Claim::parsed(parsed, text, signature),
        ]
        .repeat(5);
        let (seeds, coins) = (|| Replay::new(&xi), || Replay::new(&rnd));
        // Those that name no backend and no key run on the selected one.
        let remains = remains![
            hazmat::key_pair_from_seed::<P>(backend, &seed),
            hazmat::signing_key_from_seed::<P>(backend, &seed),
            hazmat::expanded_key::<P>(backend, expanded),
            hazmat::expanded_key::<P>(backend, &inconsistent),
            hazmat::signing_key_from_expanded::<P>(backend, expanded),
            hazmat::signing_key_from_expanded::<P>(backend, &inconsistent),
            hazmat::verifying_key::<P>(backend, public),
            hazmat::verify::<P>(backend, public, text, signature),
            hazmat::batch::verify(backend, &claims),
            key.sign(text, &mut coins()),
            key.sign_deterministic(text),
            key.to_expanded(),
            key.clone(),
            small.sign(text, &mut coins()),
            small.sign_deterministic(text),
            parsed.verify(text, signature),
            parsed.clone(),
            batch::sign(&[(&key, text)], &mut coins()),
            batch::sign(&[(&key, text); 9], &mut coins()),
            batch::sign_deterministic(&[(&key, text); 2]),
            batch::verify(&claims),
            Seed::generate(&mut seeds()),
            SigningKey::<P>::generate(&mut seeds()),
            SigningKey::<P>::from_seed(&seed),
            SigningKey::<P>::from_expanded(expanded),
            ExpandedKey::<P>::from_bytes(expanded),
            VerifyingKey::<P>::from_bytes(public),
            P::key_pair_from_seed(&seed),
            P::verify(public, text, signature),
        ];
        judge(&format!("{} {backend}", P::NAME), &secrets, &remains);
    }
}
