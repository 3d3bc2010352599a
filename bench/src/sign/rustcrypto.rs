//! RustCrypto's `ml-dsa`, whose keys keep their matrix.

use ml_dsa::{MlDsa44, MlDsa65, MlDsa87, MlDsaParams, Signature, SigningKey, VerifyingKey};

use super::Set;
use super::entry::{Entry, Vector};

pub(super) fn enter(entry: &mut Entry) {
    match entry.set {
        Set::MlDsa44 => enter_set::<MlDsa44>(entry),
        Set::MlDsa65 => enter_set::<MlDsa65>(entry),
        Set::MlDsa87 => enter_set::<MlDsa87>(entry),
    }
}

fn enter_set<P: MlDsaParams + 'static>(entry: &mut Entry) {
    entry.keygen("parsed", |coins, sink| {
        let key = SigningKey::<P>::from_seed(&coins.draw().into());
        sink(&key.as_ref().encode());
    });
    entry.sign_loaded(
        |v| SigningKey::<P>::from_seed(&v.seed.into()),
        |key, message, mut coins, sink| {
            let signature = key.expanded_key().sign_randomized(message, &[], &mut coins);
            sink(&signature.unwrap().encode());
        },
    );
    entry.verify_from_bytes(|v| verify(&parse::<P>(v), v));
    entry.verify_parsed(parse::<P>, verify);
}

fn parse<P: MlDsaParams>(v: &Vector) -> VerifyingKey<P> {
    VerifyingKey::decode(v.public_key[..].try_into().unwrap())
}

fn verify<P: MlDsaParams>(key: &VerifyingKey<P>, v: &Vector) -> bool {
    Signature::try_from(&v.signature[..])
        .is_ok_and(|signature| key.verify_with_context(&v.message, &[], &signature))
}
