//! FIPS 203 §5 to §7, written once for every backend. `K` is the standard's k.
//!
//! The standard hashes as it goes. Here each operation hands all its hashes to the lane scheduler
//! at once, so that the long serial ones, H(ek) and J(z ‖ c), ride beside the matrix and the noise.

mod generation;
mod hashes;
mod kem;
mod keys;
mod layout;
mod pke;
mod sampling;

pub(crate) use generation::{generate, generate_bytes};
pub(crate) use kem::{decapsulate, decapsulate_bytes, encapsulate, encapsulate_bytes};
pub(crate) use keys::{PrivateKey, PublicKey, encode_private, parse_private, parse_public};
pub(crate) use layout::Layout;
