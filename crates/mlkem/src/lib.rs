//! ML-KEM (FIPS 203), on the fastest instructions that the CPU has.
//!
//! ```
//! use getrandom::SysRng;
//! use kemlane_mlkem::{DecapsulationKey, MlKem768, ParameterSet};
//!
//! let key = DecapsulationKey::<MlKem768>::generate(&mut SysRng)?;
//! let public = key.encapsulation_key().as_bytes();
//!
//! let (ciphertext, sent) = MlKem768::encapsulate(public, &mut SysRng)?;
//!
//! assert_eq!(key.decapsulate(&ciphertext)?, sent);
//! # Ok::<(), kemlane_mlkem::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | use a peer's key once | [`ParameterSet::encapsulate`], from its bytes |
//! | use a peer's key again and again | [`EncapsulationKey`], which keeps the matrix and `H(ek)` |
//! | hold a private key | [`DecapsulationKey`], which does too |
//! | store a private key | its 64-byte [`Seed`] |
//!
//! Every way in runs the input checks of FIPS 203 §7.2 and §7.3. A ciphertext of the right length
//! is never an error: a forged one yields a secret that its sender cannot know (implicit rejection).
//!
//! An optimised build needs at most 20 KiB of stack per operation. Without `alloc` nothing
//! allocates, and an operation that returns a key needs room for two copies of it as well.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | `KEMLANE_BACKEND`, which forces a [`Backend`]; implies `alloc` |
//! | `alloc` | keys on the heap, where moving one leaves no copy of its secrets |
//! | `kem` | the RustCrypto `kem` traits |
//! | `hazmat` | the caller's own coins and backend, for known-answer tests |
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod error;
mod field;
mod fips203;
#[cfg(feature = "hazmat")]
pub mod hazmat;
#[cfg(feature = "kem")]
mod kem_traits;
mod kernels;
mod keys;
mod params;
mod secret;
mod stored;

pub use error::Error;
pub use kemlane_keccak::{Backend, BackendError};
pub use keys::{DecapsulationKey, EncapsulationKey};
pub use params::{MlKem512, MlKem768, MlKem1024, ParameterSet};
pub use secret::{ExpandedKey, Seed, SharedSecret};
