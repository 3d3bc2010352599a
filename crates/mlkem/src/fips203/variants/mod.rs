//! KEMs on K-PKE that FIPS 203 does not define. `docs/spec/experimental-kems.md` specifies them.

#[cfg(feature = "alloc")]
mod beside;
mod digest;
mod key_pair;
#[cfg(feature = "alloc")]
pub(crate) mod multi_recipient;
mod sampling;
pub(crate) mod single_use;
