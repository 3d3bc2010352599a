//! aws-lc-rs, which embeds mldsa-native. The times include its allocations, which no caller can avoid.

use aws_lc_rs::signature::{
    self as aws, KeyPair, ParsedPublicKey, PqdsaKeyPair, PqdsaSigningAlgorithm,
    PqdsaVerificationAlgorithm, UnparsedPublicKey,
};

use super::Set;
use super::coins::Coins;
use super::entry::Entry;

/// ML-DSA-87's, from FIPS 204, table 2.
const MAX_SIGNATURE_LEN: usize = 4627;

pub(super) fn enter(entry: &mut Entry) {
    let (signing, verifying) = algorithms(entry.set);
    for mode in ["bytes", "parsed"] {
        entry.keygen(mode, move |coins, sink| {
            let pair = match coins {
                Coins::Fresh => PqdsaKeyPair::generate(signing).unwrap(),
                Coins::Fixed(seed) => PqdsaKeyPair::from_seed(signing, &seed).unwrap(),
            };
            sink(pair.public_key().as_ref());
        });
    }
    entry.sign_loaded(
        |v| PqdsaKeyPair::from_seed(signing, &v.seed).unwrap(),
        |key, message, _, sink| {
            let mut signature = [0; MAX_SIGNATURE_LEN];
            let length = key.sign(message, &mut signature).unwrap();
            sink(&signature[..length]);
        },
    );
    entry.verify_from_bytes(move |v| {
        let key = UnparsedPublicKey::new(verifying, &v.public_key);
        key.verify(&v.message, &v.signature).is_ok()
    });
    entry.verify_parsed(
        |v| ParsedPublicKey::new(verifying, &v.public_key).unwrap(),
        |key, v| key.verify_sig(&v.message, &v.signature).is_ok(),
    );
}

pub(super) fn public_key(set: Set, seed: &[u8; 32]) -> Vec<u8> {
    let pair = PqdsaKeyPair::from_seed(algorithms(set).0, seed).unwrap();
    pair.public_key().as_ref().to_vec()
}

fn algorithms(
    set: Set,
) -> (
    &'static PqdsaSigningAlgorithm,
    &'static PqdsaVerificationAlgorithm,
) {
    match set {
        Set::MlDsa44 => (&aws::ML_DSA_44_SIGNING, &aws::ML_DSA_44),
        Set::MlDsa65 => (&aws::ML_DSA_65_SIGNING, &aws::ML_DSA_65),
        Set::MlDsa87 => (&aws::ML_DSA_87_SIGNING, &aws::ML_DSA_87),
    }
}
