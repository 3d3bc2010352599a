//! KEMs on K-PKE that FIPS 203 does not define. `docs/experimental-kems.md` specifies them.

mod jobs;
mod key_pair;
pub(crate) mod single_use;
