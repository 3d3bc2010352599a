//! FIPS 203 §5 to §7, written once for every backend. `K` is the standard's k.
//!
//! The standard hashes as it goes. Here each operation hands all its hashes to the lane scheduler
//! at once, so that the long serial ones, H(ek) and J(z ‖ c), ride beside the matrix and the noise.

#[cfg(feature = "alloc")]
mod batch;
mod generation;
mod hashes;
mod kem;
mod keys;
mod layout;
#[cfg(all(feature = "multi-way", target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) mod multi_way;
mod pke;
mod recipient;
mod rows;
mod sampling;
mod single;
#[cfg(feature = "experimental")]
pub(crate) mod variants;

#[cfg(feature = "alloc")]
pub(crate) use batch::{Batch, Key, run_batch};
pub(crate) use keys::{
    PrivateKey, PublicKey, check_public, encode_private, parse_private, parse_public,
};
pub(crate) use layout::Layout;
pub(crate) use single::{decapsulate, decapsulate_bytes, encapsulate, encapsulate_bytes};
pub(crate) use single::{generate, generate_bytes};
