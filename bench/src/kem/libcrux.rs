//! libcrux. Its input checks are separate calls, and its parsed keys belong to one backend.

use super::Operation::{Decaps, Encaps, Keygen};
use super::{Entry, Level};

macro_rules! enter_set {
    ($entry:ident, $set:ident, $backend:ident) => {{
        use libcrux_ml_kem::$set::$backend::{self as kem, unpacked};

        $entry.single(Keygen, |v, sink| {
            let pair = kem::generate_key_pair(v.seed);
            sink(&[pair.pk(), pair.sk()]);
        });
        $entry.single(Encaps, |v, sink| {
            let ek = v.ek[..].try_into().unwrap();
            assert!(kem::validate_public_key(&ek));
            let (ct, secret) = &kem::encapsulate(&ek, v.m);
            sink(&[ct.as_ref(), secret]);
        });
        $entry.single(Decaps, |v, sink| {
            let (dk, ct) = (v.dk[..].try_into().unwrap(), v.ct[..].try_into().unwrap());
            assert!(kem::validate_private_key(&dk, &ct));
            sink(&[&kem::decapsulate(&dk, &ct)]);
        });
        $entry.parsed(
            Encaps,
            |v| {
                let mut key = unpacked::init_public_key();
                unpacked::unpacked_public_key(&v.ek[..].try_into().unwrap(), &mut key);
                key
            },
            |key, v, sink| {
                let (ct, secret) = &unpacked::encapsulate(key, v.m);
                sink(&[ct.as_ref(), secret]);
            },
        );
        $entry.parsed(
            Decaps,
            |v| unpacked::generate_key_pair(v.seed),
            |key, v, sink| sink(&[&unpacked::decapsulate(key, &v.ct[..].try_into().unwrap())]),
        );
    }};
}

macro_rules! enter_backend {
    ($entry:ident, $backend:ident) => {
        match $entry.level {
            Level::MlKem512 => enter_set!($entry, mlkem512, $backend),
            Level::MlKem768 => enter_set!($entry, mlkem768, $backend),
            Level::MlKem1024 => enter_set!($entry, mlkem1024, $backend),
        }
    };
}

pub(super) fn enter(entry: &mut Entry) {
    cfg_select! {
        target_arch = "x86_64" => {
            if is_x86_feature_detected!("avx2") {
                enter_backend!(entry, avx2)
            } else {
                enter_backend!(entry, portable)
            }
        }
        target_arch = "aarch64" => { enter_backend!(entry, neon) }
        _ => { enter_backend!(entry, portable) }
    }
}
