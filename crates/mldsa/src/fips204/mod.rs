//! FIPS 204, written once over any backend's kernels.
//!
//! Sizes are read from a [`Set`] at run time. That costs nothing beside a polynomial's work, keeps
//! one copy of the code, and lets one batch mix parameter sets. The entry points are not generic,
//! so they are compiled in this crate and under its optimisation level.

mod encoding;
mod generate;
mod matrix;
mod queue;
mod sampling;
mod scratch;
mod set;
mod sign;
mod signer;
mod trailing;
mod verify;

pub(crate) use generate::{Kept, Source, generate};
#[cfg(feature = "alloc")]
pub(crate) use matrix::expand_public;
#[cfg(feature = "alloc")]
pub(crate) use scratch::Wiped;
pub(crate) use set::Set;
pub(crate) use sign::Loaded;
#[cfg(feature = "alloc")]
pub(crate) use signer::sign_batch;
pub(crate) use signer::{Request, sign};
#[cfg_attr(not(feature = "alloc"), allow(unreachable_pub))]
pub use verify::Claim;
pub(crate) use verify::verify;
#[cfg(feature = "alloc")]
pub(crate) use verify::verify_batch;

/// [`kemlane_cpu::declassify`] for a verdict. Each call gives its reason.
#[inline(always)]
fn declassified(verdict: bool) -> bool {
    let mut byte = [u8::from(verdict)];
    kemlane_cpu::declassify(&mut byte);
    byte != [0]
}
