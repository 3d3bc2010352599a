//! ML-DSA's keys and signatures. The first byte picks the set, and what the rest is.

use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{ExpandedKey, MlDsa44, MlDsa65, MlDsa87, ParameterSet};
use kemlane_mldsa::{Seed, SigningKey, VerifyingKey};

use crate::{Target, told};

const MESSAGE: &[u8] = b"message";

pub(crate) const TARGET: Target = Target {
    name: "ml-dsa",
    seeds: || {
        let sets = [valid::<MlDsa44>(), valid::<MlDsa65>(), valid::<MlDsa87>()];
        let inputs = sets.into_iter().flatten().zip(0..);
        inputs
            .map(|(rest, kind)| [vec![kind], rest].concat())
            .collect()
    },
    parse: |input| {
        let kinds = [
            verify::<MlDsa44>,
            load::<MlDsa44>,
            verify::<MlDsa65>,
            load::<MlDsa65>,
            verify::<MlDsa87>,
            load::<MlDsa87>,
        ];
        if let Some((&kind, rest)) = input.split_first() {
            kinds[usize::from(kind) % kinds.len()](rest);
        }
    },
};

/// A public key followed by its signature, and an expanded key.
fn valid<P: ParameterSet>() -> [Vec<u8>; 2] {
    let (public, key) = P::key_pair_from_seed(&Seed::from_bytes(&[1; 32])).unwrap();
    let signature = key.sign_deterministic(MESSAGE).unwrap();
    [
        [public.as_ref(), &signature].concat(),
        key.expose_secret().into(),
    ]
}

fn verify<P: ParameterSet>(input: &[u8]) {
    let (key, signature) = input.split_at(P::VERIFYING_KEY_LEN.min(input.len()));
    let verdict = P::verify(key, MESSAGE, signature);
    let mut claims = vec![Claim::new::<P>(key, MESSAGE, signature)];
    let parsed = told(VerifyingKey::<P>::from_bytes(key));
    if let Some(parsed) = &parsed {
        assert_eq!(parsed.verify(MESSAGE, signature), verdict);
        claims.push(Claim::parsed(parsed, MESSAGE, signature));
    }
    assert_eq!(batch::verify(&claims), vec![verdict; claims.len()]);
    if told(verdict).is_some() {
        assert!(input == valid::<P>()[0], "a signature was forged");
    }
}

fn load<P: ParameterSet>(input: &[u8]) {
    let small = ExpandedKey::<P>::from_bytes(input);
    let loaded = SigningKey::<P>::from_expanded(input);
    assert_eq!(small.as_ref().err(), loaded.as_ref().err());
    if let Some(((public, small), loaded)) = told(small).zip(told(loaded)) {
        assert!(loaded.to_expanded().expose_secret() == input);
        let signature = loaded.sign_deterministic(MESSAGE).unwrap();
        assert!(small.sign_deterministic(MESSAGE).unwrap() == signature);
        P::verify(public.as_ref(), MESSAGE, &signature).unwrap();
    }
}
