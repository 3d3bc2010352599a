//! The compression functions of SHA-256 and SHA-512 (FIPS 180-4), on many messages at once.
//!
//! Each vector holds the same word of every lane, so one hash's output becomes the next one's input
//! without being taken apart. The caller pads.
//!
//! | Backend | SHA-256 | SHA-512 |
//! |---|---|---|
//! | `avx512` | 16 lanes | 8 lanes |
//! | `avx2` | 8 lanes, interleaved by fours where the CPU has the SHA extensions | 4 lanes |
//! | others, and a lone hash | the `sha2` crate | the `sha2` crate |
#![no_std]

mod constants;
mod lanes;
mod single;
#[cfg(test)]
mod tests;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
mod x86;

pub use lanes::{Lanes, Word, Work};
