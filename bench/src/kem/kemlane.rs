//! Kemlane, on the backend that it selects for itself.

use anyhow::Result;
use kemlane_mlkem::{
    Backend, DecapsulationKey, EncapsulationKey, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed,
    hazmat,
};

use super::Operation::{Decaps, Encaps, Keygen};
use super::{Entry, Level};

pub(super) fn enter(entry: &mut Entry) -> Result<()> {
    let backend = Backend::selected()?;
    match entry.level {
        Level::MlKem512 => enter_set::<MlKem512>(entry, backend),
        Level::MlKem768 => enter_set::<MlKem768>(entry, backend),
        Level::MlKem1024 => enter_set::<MlKem1024>(entry, backend),
    }
    Ok(())
}

fn enter_set<P: ParameterSet + 'static>(entry: &mut Entry, backend: Backend) {
    entry.single(Keygen, |v, sink| {
        let pair = P::key_pair_from_seed(&Seed::from_bytes(&v.seed));
        let (ek, dk) = pair.as_ref().unwrap();
        sink(&[ek.as_ref(), dk.expose_secret()]);
    });
    entry.single(Encaps, move |v, sink| {
        let outputs = hazmat::encapsulate::<P>(backend, &v.ek, &v.m);
        let (ct, secret) = outputs.as_ref().unwrap();
        sink(&[ct.as_ref(), secret.expose_secret()]);
    });
    entry.single(Decaps, |v, sink| {
        sink(&[P::decapsulate(&v.dk, &v.ct).unwrap().expose_secret()]);
    });
    entry.parsed(
        Encaps,
        |v| EncapsulationKey::<P>::from_bytes(&v.ek).unwrap(),
        |key, v, sink| {
            let (ct, secret) = &hazmat::encapsulate_parsed(key, &v.m);
            sink(&[ct.as_ref(), secret.expose_secret()]);
        },
    );
    entry.parsed(
        Decaps,
        |v| DecapsulationKey::<P>::from_expanded(&v.dk).unwrap(),
        |key, v, sink| sink(&[key.decapsulate(&v.ct).unwrap().expose_secret()]),
    );
}
