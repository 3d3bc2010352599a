//! Where a contender enters its operations. Each is checked, then timed in whole passes over the
//! vectors, so that single calls and batches have equally warm inputs.

use std::array;
use std::hint::black_box;
use std::rc::Rc;

use super::coins::Coins;
use super::{Set, aws_lc, libcrux};
use crate::harness::{Harness, Label};

/// Enough keys that the branch predictor cannot learn the rejection sampling. Also the size of a batch.
const KEYS: usize = 32;

/// The coins of every vector's signature.
const RND: [u8; 32] = [0x5a; 32];

#[derive(Clone)]
pub(super) struct Vector {
    pub seed: [u8; 32],
    /// As long as what a TLS 1.3 server signs, with SHA-256.
    pub message: [u8; 130],
    pub public_key: Vec<u8>,
    pub signature: Vec<u8>,
}

impl Vector {
    /// The key is the baseline's. The signature is libcrux's, since the baseline takes no coins.
    fn new(set: Set, seed: [u8; 32], message: [u8; 130]) -> Self {
        Self {
            seed,
            message,
            public_key: aws_lc::public_key(set, &seed),
            signature: libcrux::signature(set, seed, &message, RND),
        }
    }
}

/// Which vectors an operation runs on.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    Distinct,
    One,
}

impl Keys {
    /// With the mode of single calls on them, once they are parsed.
    pub(super) const PARSED: [(Self, &str); 2] =
        [(Self::Distinct, "parsed"), (Self::One, "parsed-one")];
}

/// For each of the [`Keys`].
pub(super) struct Vectors([Rc<[Vector]>; 2]);

impl Vectors {
    pub(super) fn new(set: Set) -> Self {
        let mut rng = fastrand::Rng::with_seed(set as u64);
        let draw = |_| {
            let seed = array::from_fn(|_| rng.u8(..));
            Vector::new(set, seed, array::from_fn(|_| rng.u8(..)))
        };
        let distinct: Rc<[_]> = (0..KEYS).map(draw).collect();
        let on_first_key = |v: &Vector| Vector::new(set, distinct[0].seed, v.message);
        let one = distinct.iter().map(on_first_key).collect();
        Self([distinct, one])
    }
}

/// Takes an output where it lies, so that nobody pays for a copy.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&[u8]);

pub(super) struct Entry<'a> {
    harness: &'a mut Harness,
    name: &'a str,
    pub set: Set,
    vectors: &'a Vectors,
}

impl<'a> Entry<'a> {
    pub(super) fn new(
        harness: &'a mut Harness,
        name: &'a str,
        set: Set,
        vectors: &'a Vectors,
    ) -> Self {
        Self {
            harness,
            name,
            set,
            vectors,
        }
    }

    /// Each vector's key, made before the clock starts. Vectors on one key share it.
    pub(super) fn load<K>(&self, keys: Keys, load: impl Fn(&Vector) -> K) -> Vec<Rc<K>> {
        let vectors = self.vectors(keys);
        match keys {
            Keys::Distinct => vectors.iter().map(load).map(Rc::new).collect(),
            Keys::One => std::iter::repeat_n(Rc::new(load(&vectors[0])), KEYS).collect(),
        }
    }

    /// `run` makes one key pair, and sinks the public key.
    pub(super) fn keygen(&mut self, mode: &str, run: impl Fn(Coins, Sink) + 'static) {
        let mut keys = Vec::new();
        let vectors = self.vectors(Keys::Distinct);
        for v in vectors.iter() {
            run(Coins::Fixed(v.seed), &mut |key| keys.push(key.to_vec()));
        }
        let agrees = keys.iter().eq(vectors.iter().map(|v| &v.public_key));
        let label = self.label("keygen", mode, agrees);
        let pass = move || run(Coins::Fresh, &mut |key| _ = black_box(key));
        self.harness.add(label, 1, pass);
    }

    /// `run` signs every vector's message.
    pub(super) fn sign(
        &mut self,
        mode: &str,
        keys: Keys,
        run: impl Fn(&[Vector], Coins, Sink) + 'static,
    ) {
        let vectors = self.vectors(keys);
        let signatures = |coins| {
            let mut signatures = Vec::new();
            run(&vectors, coins, &mut |it| signatures.push(it.to_vec()));
            signatures
        };
        let (fixed, fresh) = (signatures(Coins::Fixed(RND)), signatures(Coins::Fresh));
        let takes_coins = self.name != "aws-lc";
        let is_valid = |(v, signature): (&Vector, &Vec<u8>)| {
            *signature != v.signature && libcrux::verify(self.set, v, signature)
        };
        let agrees = (!takes_coins || fixed.iter().eq(vectors.iter().map(|v| &v.signature)))
            && vectors
                .iter()
                .zip(&fresh)
                .filter(|it| is_valid(*it))
                .count()
                == KEYS;
        let label = self.label("sign", mode, agrees);
        let pass = move || {
            run(black_box(&vectors), Coins::Fresh, &mut |it| {
                _ = black_box(it)
            })
        };
        self.harness.add(label, KEYS as u32, pass).signs_ml_dsa();
    }

    /// `run` gives its verdict on every vector's signature.
    pub(super) fn verify(
        &mut self,
        mode: &str,
        keys: Keys,
        run: impl Fn(&[Vector], &mut dyn FnMut(bool)) + 'static,
    ) {
        let vectors = self.vectors(keys);
        let is_intact = |index| index % 3 != 0;
        let mut mixed = vectors.to_vec();
        for (index, v) in mixed.iter_mut().enumerate() {
            v.message[index] ^= u8::from(!is_intact(index));
        }
        let mut verdicts = Vec::new();
        run(&mixed, &mut |verdict| verdicts.push(verdict));
        let agrees = verdicts.into_iter().eq((0..KEYS).map(is_intact));
        let label = self.label("verify", mode, agrees);
        let pass = move || run(black_box(&vectors), &mut |verdict| assert!(verdict));
        self.harness.add(label, KEYS as u32, pass);
    }

    /// Enters single verifications from the key's bytes.
    pub(super) fn verify_from_bytes(&mut self, verify: impl Fn(&Vector) -> bool + 'static) {
        self.verify("bytes", Keys::Distinct, move |vectors, verdict| {
            vectors.iter().for_each(|v| verdict(verify(v)));
        });
    }

    /// Enters single verifications on keys that are parsed beforehand.
    pub(super) fn verify_parsed<K: 'static>(
        &mut self,
        parse: impl Fn(&Vector) -> K,
        verify: impl Fn(&K, &Vector) -> bool + Copy + 'static,
    ) {
        for (keys, mode) in Keys::PARSED {
            let parsed = self.load(keys, &parse);
            self.verify(mode, keys, move |vectors, verdict| {
                (parsed.iter().zip(vectors)).for_each(|(key, v)| verdict(verify(key, v)));
            });
        }
    }

    /// Enters single signatures by keys that are loaded beforehand.
    pub(super) fn sign_loaded<K: 'static>(
        &mut self,
        load: impl Fn(&Vector) -> K,
        sign: impl Fn(&K, &[u8], Coins, Sink) + Copy + 'static,
    ) {
        for (keys, mode) in Keys::PARSED {
            let loaded = self.load(keys, &load);
            self.sign(mode, keys, move |vectors, coins, sink| {
                (loaded.iter().zip(vectors))
                    .for_each(|(key, v)| sign(key, &v.message, coins, sink));
            });
        }
    }

    fn vectors(&self, keys: Keys) -> Rc<[Vector]> {
        Rc::clone(&self.vectors.0[keys as usize])
    }

    /// Only an operation that agrees with the vectors gets one.
    fn label(&self, operation: &str, mode: &str, agrees: bool) -> Label {
        let (name, algorithm) = (self.name, format!("ML-DSA-{}", self.set as u32));
        assert!(agrees, "{name} is wrong in {algorithm} {mode} {operation}");
        Label::new(&algorithm, operation, mode, name)
    }
}
