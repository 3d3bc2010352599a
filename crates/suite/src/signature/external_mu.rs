//! ML-DSA's rows on μ and the caller's randomness: FIPS 204's internal algorithms.
//!
//! AWS-LC's EVP interface cannot sign deterministically, which OpenSSL's callers may ask for.
//! These functions are exported but not in its public headers. Their symbols carry the version of
//! `aws-lc-sys`, so any other version fails to link until somebody has checked `ml_dsa.h` again.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::null;

use aws_lc_sys as _;
use zeroize::Zeroizing;

use super::{Signature, table};
use crate::faults;

/// The seed ξ.
pub type Seed = [u8; 32];
/// The message representative μ.
pub type Mu = [u8; 64];
/// The signer's randomness.
pub type Rnd = [u8; 32];

type Sign = unsafe extern "C" fn(
    *const u8,
    *mut u8,
    &mut usize,
    &Mu,
    usize,
    *const u8,
    usize,
    &Rnd,
) -> c_int;

/// A parameter set.
pub struct Set {
    /// Its row.
    pub row: &'static Signature,
    /// The bytes in a public key.
    pub public_len: usize,
    /// The bytes in an expanded private key.
    pub private_len: usize,
    signature_len: usize,
    key_pair: unsafe extern "C" fn(*mut u8, *mut u8, &Seed) -> c_int,
    public_key: unsafe extern "C" fn(*mut u8, *const u8) -> c_int,
    sign: Sign,
    verify: unsafe extern "C" fn(*const u8, *const u8, usize, &Mu, usize) -> c_int,
}

macro_rules! symbol {
    ($($part:literal),+) => { concat!("aws_lc_0_48_0_ml_dsa_", $($part),+) };
}

/// The lengths are those of FIPS 204, table 2.
macro_rules! set {
    ($row:ident, $set:literal, $public_len:literal, $private_len:literal, $signature_len:literal) => {{
        unsafe extern "C" {
            #[link_name = symbol!($set, "_keypair_internal")]
            fn key_pair(public: *mut u8, private: *mut u8, seed: &Seed) -> c_int;
            #[link_name = symbol!($set, "_pack_pk_from_sk")]
            fn public_key(public: *mut u8, private: *const u8) -> c_int;
            #[link_name = symbol!("extmu_", $set, "_sign_internal")]
            fn sign(
                private: *const u8,
                signature: *mut u8,
                signature_len: &mut usize,
                mu: &Mu,
                mu_len: usize,
                prefix: *const u8,
                prefix_len: usize,
                rnd: &Rnd,
            ) -> c_int;
            #[link_name = symbol!("extmu_", $set, "_verify")]
            fn verify(
                public: *const u8,
                signature: *const u8,
                signature_len: usize,
                mu: &Mu,
                mu_len: usize,
            ) -> c_int;
        }
        Set {
            row: &table::$row,
            public_len: $public_len,
            private_len: $private_len,
            signature_len: $signature_len,
            key_pair,
            public_key,
            sign,
            verify,
        }
    }};
}

/// All three.
pub static SETS: [Set; 3] = [
    set!(ML_DSA_44, 44, 1312, 2560, 2420),
    set!(ML_DSA_65, 65, 1952, 4032, 3309),
    set!(ML_DSA_87, 87, 2592, 4896, 4627),
];

impl Set {
    /// Returns the public key and the private one.
    pub fn key_pair(&self, seed: &Seed) -> Option<(Vec<u8>, Zeroizing<Vec<u8>>)> {
        let mut public = vec![0; self.public_len];
        let mut private = Zeroizing::new(vec![0; self.private_len]);
        // SAFETY: both buffers have this set's lengths.
        let status = unsafe { (self.key_pair)(public.as_mut_ptr(), private.as_mut_ptr(), seed) };
        (status == 1).then_some((public, private))
    }

    /// Fails unless the key's s₁ and s₂ are in range, and its t₀ and tr follow from them.
    pub fn public_key(&self, private: &[u8]) -> Option<Vec<u8>> {
        let mut public = vec![0; self.public_len];
        let is_valid = private.len() == self.private_len
            // SAFETY: both buffers have this set's lengths.
            && unsafe { (self.public_key)(public.as_mut_ptr(), private.as_ptr()) } == 1;
        is_valid.then_some(public)
    }

    /// Algorithm 7, from line 7.
    pub fn sign(&self, private: &[u8], mu: &Mu, rnd: &Rnd) -> Option<Vec<u8>> {
        faults::check("sign", self.row.name).ok()?;
        let (mut signature, mut len) = (vec![0; self.signature_len], self.signature_len);
        let (key, output) = (private.as_ptr(), signature.as_mut_ptr());
        let is_signed = private.len() == self.private_len
            // SAFETY: both buffers have this set's lengths, and μ takes no prefix.
            && unsafe { (self.sign)(key, output, &mut len, mu, mu.len(), null(), 0, rnd) } == 1;
        is_signed.then_some(signature)
    }

    /// Algorithm 8, with μ given.
    pub fn verify(&self, public: &[u8], mu: &Mu, signature: &[u8]) -> bool {
        let (key, len) = (public.as_ptr(), signature.len());
        let is_valid = public.len() == self.public_len
            // SAFETY: the key has this set's length, and the other buffers go with theirs.
            && unsafe { (self.verify)(key, signature.as_ptr(), len, mu, mu.len()) } == 1;
        self.row.verdict(is_valid).is_ok()
    }
}
