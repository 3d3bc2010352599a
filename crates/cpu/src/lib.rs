//! What every algorithm needs of the machine: which instructions can run, and how to hold a secret.
//!
//! A token proves that the CPU has some features, since only detection makes one. An algorithm
//! implements its own trait for each token, and [`dispatch!`] calls it with that of a [`Backend`].
//!
//! ```
//! use kemlane_cpu::{Backend, Token, dispatch};
//!
//! fn words_in<T: Token>(_: T, vectors: usize) -> usize {
//!     vectors * T::LANES
//! }
//!
//! let backend = Backend::selected()?;
//! assert_eq!(dispatch!(backend, words_in, 25), 25 * backend.lanes());
//! # Ok::<(), kemlane_cpu::BackendError>(())
//! ```
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// First, since the others can name its macro only by coming after it.
#[macro_use]
mod token;

#[cfg(all(
    target_arch = "aarch64",
    target_endian = "little",
    target_feature = "neon"
))]
mod aarch64;
mod backend;
mod secret;
mod stored;
// A kernel's target has no SSE, and must not touch the vector registers.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

pub use backend::{Backend, BackendError};
pub use secret::{Held, Secret, Zero, declassify, wipe, wiping_stack};
pub use stored::Stored;
pub use token::*;
