//! The key exchange groups. Those with ML-KEM are for TLS 1.3 only.

use kemlane_suite::Group;
use rustls::crypto::SupportedKxGroup;
pub use rustls::crypto::aws_lc_rs::kx_group::{SECP256R1, SECP384R1};

use crate::ALL_KX_GROUPS;
use crate::exchange::KxGroup;

/// The hybrid of X25519 and ML-KEM-768, which browsers use.
pub static X25519MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::X25519MLKEM768);

/// The hybrid of P-256 and ML-KEM-768.
pub static SECP256R1MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::SECP256R1MLKEM768);

/// The hybrid of P-384 and ML-KEM-1024.
pub static SECP384R1MLKEM1024: &dyn SupportedKxGroup = &KxGroup(&Group::SECP384R1MLKEM1024);

/// ML-KEM-512 alone.
pub static MLKEM512: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM512);

/// ML-KEM-768 alone.
pub static MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM768);

/// ML-KEM-1024 alone.
pub static MLKEM1024: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM1024);

/// X25519, which is not post-quantum.
pub static X25519: &dyn SupportedKxGroup = &KxGroup(&Group::X25519);

/// The rustls group for a row of Kemlane's table.
pub fn find(group: &Group) -> Option<&'static dyn SupportedKxGroup> {
    let name = group.code_point().into();
    ALL_KX_GROUPS
        .iter()
        .copied()
        .find(|kx_group| kx_group.name() == name)
}
