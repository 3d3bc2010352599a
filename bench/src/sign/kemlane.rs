//! Kemlane. `hazmat` serves only to name the backend, which a key then remembers.

use kemlane_mldsa::batch::{self, Claim};
use kemlane_mldsa::{Backend, Message, MlDsa44, MlDsa65, MlDsa87, ParameterSet, Seed, hazmat};

use super::Set;
use super::entry::{Entry, Keys, Vector};

pub(super) fn enter(entry: &mut Entry, backend: Backend) {
    match entry.set {
        Set::MlDsa44 => enter_set::<MlDsa44>(entry, backend),
        Set::MlDsa65 => enter_set::<MlDsa65>(entry, backend),
        Set::MlDsa87 => enter_set::<MlDsa87>(entry, backend),
    }
}

fn enter_set<P: ParameterSet + 'static>(entry: &mut Entry, backend: Backend) {
    let load = |v: &Vector| hazmat::signing_key_from_seed::<P>(backend, &Seed::from_bytes(&v.seed));
    let parse = |v: &Vector| hazmat::verifying_key::<P>(backend, &v.public_key).unwrap();

    entry.keygen("bytes", move |mut coins, sink| {
        let pair = hazmat::key_pair_from_seed::<P>(backend, &Seed::generate(&mut coins).unwrap());
        sink(pair.0.as_ref());
    });
    entry.keygen("parsed", move |mut coins, sink| {
        let key = hazmat::signing_key_from_seed::<P>(backend, &Seed::generate(&mut coins).unwrap());
        sink(key.verifying_key().as_bytes().as_ref());
    });
    entry.sign_loaded(load, |key, message, mut coins, sink| {
        sink(key.sign(message, &mut coins).as_ref().unwrap());
    });
    entry.verify_from_bytes(move |v| {
        hazmat::verify::<P>(backend, &v.public_key, (&v.message).into(), &v.signature).is_ok()
    });
    entry.verify_parsed(parse, |key, v| key.verify(&v.message, &v.signature).is_ok());

    let verify_all = move |claims: Vec<Claim>, verdict: &mut dyn FnMut(bool)| {
        let verdicts = hazmat::batch::verify(backend, &claims);
        verdicts.iter().for_each(|it| verdict(it.is_ok()));
    };
    entry.verify("batch", Keys::Distinct, move |vectors, verdict| {
        let claims =
            (vectors.iter()).map(|v| Claim::new::<P>(&v.public_key, &v.message, &v.signature));
        verify_all(claims.collect(), verdict);
    });
    for (keys, mode) in Keys::PARSED {
        let mode = &format!("batch-{mode}");
        let (loaded, parsed) = (entry.load(keys, load), entry.load(keys, parse));
        entry.sign(mode, keys, move |vectors, mut coins, sink| {
            let items =
                (loaded.iter().zip(vectors)).map(|(key, v)| (&**key, Message::from(&v.message)));
            let signatures = batch::sign(&Vec::from_iter(items), &mut coins).unwrap();
            signatures.iter().for_each(|signature| sink(signature));
        });
        entry.verify(mode, keys, move |vectors, verdict| {
            let claims = (parsed.iter().zip(vectors))
                .map(|(key, v)| Claim::parsed(&**key, &v.message, &v.signature));
            verify_all(claims.collect(), verdict);
        });
    }
}
