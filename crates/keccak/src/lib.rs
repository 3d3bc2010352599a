//! SHA-3 and SHAKE (FIPS 202), many at a time.
//!
//! A SIMD permutation advances several independent sponges for little more than the price of one.
//! This crate keeps those lanes full: every hash is a job that takes whichever lane is free.
//! [`hash_many`] does that for plain messages. Hashes that feed one another implement
//! [`lanes::Jobs`]. A lone message that comes in pieces takes a [`Sponge`].
//!
//! ```
//! use kemlane_keccak::{Backend, Function, hash_many};
//!
//! let (mut first, mut second) = ([0; 32], [0; 32]);
//! let messages = &mut [(&b""[..], &mut first[..]), (&b"abc"[..], &mut second[..])];
//! hash_many(Backend::selected()?, Function::Sha3_256, messages);
//! assert_eq!(second[..4], [0x3a, 0x98, 0x5d, 0xa7]);
//! # Ok::<(), kemlane_keccak::BackendError>(())
//! ```
#![no_std]

#[cfg(test)]
extern crate std;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod avx512;
#[cfg(cortex_m4)]
#[allow(unsafe_code)]
mod cortex_m4;
mod digest;
mod function;
#[doc(hidden)]
pub mod lockstep;
mod many;
#[cfg(all(
    target_arch = "aarch64",
    target_endian = "little",
    target_feature = "neon"
))]
#[allow(unsafe_code)]
mod neon;
mod portable;
mod scheduler;
mod sponge;
mod state;
mod together;

pub use function::Function;
pub use kemlane_cpu::{Backend, BackendError};
pub use many::hash_many;
pub use sponge::Sponge;

/// The scheduler's interface, for algorithms whose hashes depend on one another.
///
/// "Lane" here means a SIMD lane, which holds a whole sponge. What FIPS 202 calls a lane is a "word".
pub mod lanes {
    #[doc(hidden)]
    pub use crate::digest::Digest;
    pub use crate::scheduler::{Jobs, Lanes, Progress};
    pub use crate::state::Lane;
    pub use crate::together::Together;
}
