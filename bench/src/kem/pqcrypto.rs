//! PQClean, as the pqcrypto-mlkem crate builds it. The crate's functions draw
//! their own coins, so we call the C beneath them. It checks no input.
#![allow(unsafe_code)]

use std::ffi::c_int;

use pqcrypto_mlkem as _;

use super::Operation::{Decaps, Encaps, Keygen};
use super::{Entry, Level, MAX_CT_LEN, MAX_DK_LEN, MAX_EK_LEN};

macro_rules! enter_set {
    ($entry:ident, $set:literal, $backend:literal, $infix:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!("PQCLEAN_", $set, "_", $backend, $infix, "_keypair_derand")]
            fn keygen(ek: *mut u8, dk: *mut u8, seed: *const u8) -> c_int;
            #[link_name = concat!("PQCLEAN_", $set, "_", $backend, $infix, "_enc_derand")]
            fn encaps(ct: *mut u8, secret: *mut u8, ek: *const u8, m: *const u8) -> c_int;
            #[link_name = concat!("PQCLEAN_", $set, "_", $backend, "_crypto_kem_dec")]
            fn decaps(secret: *mut u8, ct: *const u8, dk: *const u8) -> c_int;
        }

        $entry.single(Keygen, |v, sink| {
            let (mut ek, mut dk) = ([0; MAX_EK_LEN], [0; MAX_DK_LEN]);
            // SAFETY: the outputs fit every level.
            unsafe { keygen(ek.as_mut_ptr(), dk.as_mut_ptr(), v.seed.as_ptr()) };
            sink(&[&ek[..v.ek.len()], &dk[..v.dk.len()]]);
        });
        $entry.single(Encaps, |v, sink| {
            let (mut ct, mut secret) = ([0; MAX_CT_LEN], [0; 32]);
            // SAFETY: the outputs fit every level, and the vector is of this one.
            unsafe {
                encaps(
                    ct.as_mut_ptr(),
                    secret.as_mut_ptr(),
                    v.ek.as_ptr(),
                    v.m.as_ptr(),
                )
            };
            sink(&[&ct[..v.ct.len()], &secret]);
        });
        $entry.single(Decaps, |v, sink| {
            let mut secret = [0; 32];
            // SAFETY: the vector is of this level.
            unsafe { decaps(secret.as_mut_ptr(), v.ct.as_ptr(), v.dk.as_ptr()) };
            sink(&[&secret]);
        });
    }};
}

macro_rules! enter_backend {
    ($entry:ident, $backend:literal, $infix:literal) => {
        match $entry.level {
            Level::MlKem512 => enter_set!($entry, "MLKEM512", $backend, $infix),
            Level::MlKem768 => enter_set!($entry, "MLKEM768", $backend, $infix),
            Level::MlKem1024 => enter_set!($entry, "MLKEM1024", $backend, $infix),
        }
    };
}

/// The conditions are those under which the crate builds each backend.
pub(super) fn enter(entry: &mut Entry) {
    cfg_select! {
        all(target_arch = "x86_64", not(windows), not(target_os = "macos")) => {
            if is_x86_feature_detected!("avx2") {
                enter_backend!(entry, "AVX2", "_crypto_kem")
            } else {
                enter_backend!(entry, "CLEAN", "_crypto_kem")
            }
        }
        target_arch = "aarch64" => { enter_backend!(entry, "AARCH64", "") }
        _ => { enter_backend!(entry, "CLEAN", "_crypto_kem") }
    }
}
