//! RustCrypto's ml-kem. Loading a key from bytes runs the input checks.
#![expect(
    deprecated,
    reason = "it prefers seeds to FIPS 203's form of a decapsulation key"
)]

use ml_kem::{Decapsulate, ExpandedKeyEncoding, KeyExport};

use super::Operation::{Decaps, Encaps, Keygen};
use super::{Entry, Level, Sink, Vector};

macro_rules! enter_set {
    ($entry:ident, $set:ident) => {{
        type Ek = ml_kem::EncapsulationKey<ml_kem::$set>;
        type Dk = ml_kem::DecapsulationKey<ml_kem::$set>;

        let parse_ek = |v: &Vector| Ek::new(v.ek[..].try_into().unwrap()).unwrap();
        let parse_dk = |v: &Vector| Dk::from_expanded(v.dk[..].try_into().unwrap()).unwrap();
        let encaps = |key: &Ek, v: &Vector, sink: Sink| {
            let (ct, secret) = &key.encapsulate_deterministic(&v.m.into());
            sink(&[ct, secret]);
        };
        let decaps = |key: &Dk, v: &Vector, sink: Sink| {
            sink(&[&key.decapsulate(v.ct[..].try_into().unwrap())]);
        };

        $entry.single(Keygen, |v, sink| {
            let key = Dk::from_seed(v.seed.into());
            sink(&[
                &key.encapsulation_key().to_bytes(),
                &key.to_expanded_bytes(),
            ]);
        });
        $entry.single(Encaps, move |v, sink| encaps(&parse_ek(v), v, sink));
        $entry.single(Decaps, move |v, sink| decaps(&parse_dk(v), v, sink));
        $entry.parsed(Encaps, parse_ek, encaps);
        $entry.parsed(Decaps, parse_dk, decaps);
    }};
}

pub(super) fn enter(entry: &mut Entry) {
    match entry.level {
        Level::MlKem512 => enter_set!(entry, MlKem512),
        Level::MlKem768 => enter_set!(entry, MlKem768),
        Level::MlKem1024 => enter_set!(entry, MlKem1024),
    }
}
