//! AWS-LC, which embeds mlkem-native. Only its C interface takes the caller's
//! coins. The times include its allocations, which no caller can avoid.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::null_mut;

use aws_lc_sys::*;

use super::Operation::{Decaps, Encaps, Keygen};
use super::{Entry, Level, MAX_CT_LEN, MAX_DK_LEN, MAX_EK_LEN};

pub(super) fn enter(entry: &mut Entry) {
    let level = entry.level;
    entry.single(Keygen, move |v, sink| {
        keygen(level, &v.seed, |ek, dk| sink(&[ek, dk]));
    });
    entry.single(Encaps, move |v, sink| {
        encaps(level, &v.ek, &v.m, |ct, secret| sink(&[ct, secret]));
    });
    entry.single(Decaps, move |v, sink| sink(&[&decaps(level, &v.dk, &v.ct)]));
}

pub(super) fn keygen<T>(level: Level, seed: &[u8; 64], take: impl FnOnce(&[u8], &[u8]) -> T) -> T {
    let (mut ek, mut ek_len) = ([0; MAX_EK_LEN], MAX_EK_LEN);
    let (mut dk, mut dk_len) = ([0; MAX_DK_LEN], MAX_DK_LEN);
    // SAFETY: every buffer goes with its length, and each object is freed once.
    unsafe {
        let context = EVP_PKEY_CTX_new_id(EVP_PKEY_KEM, null_mut());
        let mut key = null_mut();
        check(EVP_PKEY_CTX_kem_set_params(context, nid(level)));
        check(EVP_PKEY_keygen_init(context));
        check(EVP_PKEY_keygen_deterministic(
            context,
            &mut key,
            seed.as_ptr(),
            &mut seed.len(),
        ));
        check(EVP_PKEY_get_raw_public_key(
            key,
            ek.as_mut_ptr(),
            &mut ek_len,
        ));
        check(EVP_PKEY_get_raw_private_key(
            key,
            dk.as_mut_ptr(),
            &mut dk_len,
        ));
        EVP_PKEY_free(key);
        EVP_PKEY_CTX_free(context);
    }
    take(&ek[..ek_len], &dk[..dk_len])
}

pub(super) fn encaps<T>(
    level: Level,
    ek: &[u8],
    m: &[u8; 32],
    take: impl FnOnce(&[u8], &[u8]) -> T,
) -> T {
    let (mut ct, mut ct_len) = ([0; MAX_CT_LEN], MAX_CT_LEN);
    let mut secret = [0; 32];
    // SAFETY: every buffer goes with its length, and each object is freed once.
    unsafe {
        let key = EVP_PKEY_kem_new_raw_public_key(nid(level), ek.as_ptr(), ek.len());
        let context = EVP_PKEY_CTX_new(key, null_mut());
        check(EVP_PKEY_encapsulate_deterministic(
            context,
            ct.as_mut_ptr(),
            &mut ct_len,
            secret.as_mut_ptr(),
            &mut secret.len(),
            m.as_ptr(),
            &mut m.len(),
        ));
        EVP_PKEY_CTX_free(context);
        EVP_PKEY_free(key);
    }
    take(&ct[..ct_len], &secret)
}

fn decaps(level: Level, dk: &[u8], ct: &[u8]) -> [u8; 32] {
    let mut secret = [0; 32];
    // SAFETY: every buffer goes with its length, and each object is freed once.
    unsafe {
        let key = EVP_PKEY_kem_new_raw_secret_key(nid(level), dk.as_ptr(), dk.len());
        let context = EVP_PKEY_CTX_new(key, null_mut());
        check(EVP_PKEY_decapsulate(
            context,
            secret.as_mut_ptr(),
            &mut secret.len(),
            ct.as_ptr(),
            ct.len(),
        ));
        EVP_PKEY_CTX_free(context);
        EVP_PKEY_free(key);
    }
    secret
}

fn nid(level: Level) -> c_int {
    match level {
        Level::MlKem512 => NID_MLKEM512,
        Level::MlKem768 => NID_MLKEM768,
        Level::MlKem1024 => NID_MLKEM1024,
    }
}

#[track_caller]
fn check(status: c_int) {
    assert_eq!(status, 1, "an AWS-LC call failed");
}
