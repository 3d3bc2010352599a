//! libcrux, which picks its SIMD code at run time.

use libcrux_ml_dsa::{MLDSASignature, MLDSAVerificationKey};

use super::Set;
use super::entry::{Entry, Vector};

/// Evaluates the body with `$module` as the set's module.
macro_rules! in_set {
    ($set:expr, $module:ident => $body:expr) => {
        match $set {
            Set::MlDsa44 => {
                use libcrux_ml_dsa::ml_dsa_44 as $module;
                $body
            }
            Set::MlDsa65 => {
                use libcrux_ml_dsa::ml_dsa_65 as $module;
                $body
            }
            Set::MlDsa87 => {
                use libcrux_ml_dsa::ml_dsa_87 as $module;
                $body
            }
        }
    };
}

pub(super) fn enter(entry: &mut Entry) {
    let set = entry.set;
    in_set!(set, ml_dsa => {
        entry.keygen("bytes", |coins, sink| {
            sink(ml_dsa::generate_key_pair(coins.draw()).verification_key.as_slice());
        });
        entry.sign_loaded(
            |v| ml_dsa::generate_key_pair(v.seed).signing_key,
            |key, message, coins, sink| {
                sink(ml_dsa::sign(key, message, &[], coins.draw()).unwrap().as_slice());
            },
        );
    });
    entry.verify_from_bytes(move |v| verify(set, v, &v.signature));
}

pub(super) fn signature(set: Set, seed: [u8; 32], message: &[u8], rnd: [u8; 32]) -> Vec<u8> {
    in_set!(set, ml_dsa => {
        let key = ml_dsa::generate_key_pair(seed).signing_key;
        ml_dsa::sign(&key, message, &[], rnd).unwrap().as_slice().to_vec()
    })
}

pub(super) fn verify(set: Set, v: &Vector, signature: &[u8]) -> bool {
    in_set!(set, ml_dsa => {
        let key = MLDSAVerificationKey::new(v.public_key[..].try_into().unwrap());
        let signature = MLDSASignature::new(signature.try_into().unwrap());
        ml_dsa::verify(&key, &v.message, &[], &signature).is_ok()
    })
}
