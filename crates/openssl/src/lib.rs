//! The OpenSSL provider `kemlane`, for OpenSSL 3.0 to 4.0. `docs/openssl.md` is its manual.
//!
//! It links no libcrypto, and exports only `OSSL_provider_init`. `ffi` speaks OpenSSL's C interface,
//! and turns each call into one on the safe code beside it.
#![cfg(unix)]

mod catalogue;
mod error;
mod ffi;
mod group;
mod key;
mod signature;
mod stack;
mod trace;
mod value;
