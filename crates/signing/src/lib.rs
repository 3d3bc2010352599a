//! What FIPS 204 and FIPS 205 have in common: how a message is encoded, and how a signature is held.
#![no_std]
#![forbid(unsafe_code)]

mod encoded;
mod pre_hash;
mod signature;

pub use encoded::{Encoded, Refusal};
pub use pre_hash::PreHash;
pub use signature::Bytes;
