//! The algorithms of FIPS 205. The loops over chains and nodes are `kemlane_hashtree`'s tasks.

mod digest;
mod hashes;
mod set;
#[cfg(feature = "alloc")]
mod sign;
mod verify;

pub(crate) use set::{Family, MAX_N, Set};
#[cfg(feature = "alloc")]
pub(crate) use sign::{Signer, top_tree};
pub(crate) use verify::verify;
