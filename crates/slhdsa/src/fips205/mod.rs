//! The algorithms of FIPS 205. The loops over chains and nodes are `kemlane_hashtree`'s tasks.

mod digest;
mod hashes;
mod set;
#[cfg(feature = "alloc")]
mod sign;
mod verify;

pub(crate) use set::{Family, Set};
pub(crate) use verify::verify;
#[cfg(feature = "alloc")]
pub(crate) use {
    set::MAX_N,
    sign::{Signer, top_tree},
};
