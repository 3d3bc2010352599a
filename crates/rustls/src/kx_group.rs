//! The key exchange groups. Those with a KEM are for TLS 1.3 only.

use std::sync::LazyLock;

use kemlane_suite::Group;
use rustls::crypto::SupportedKxGroup;

use crate::exchange::KxGroup;

/// The hybrid of X25519 and ML-KEM-768, which browsers use.
pub static X25519MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::X25519MLKEM768);

/// The hybrid of P-256 and ML-KEM-768.
pub static SECP256R1MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::SECP256R1MLKEM768);

/// The hybrid of P-384 and ML-KEM-1024.
pub static SECP384R1MLKEM1024: &dyn SupportedKxGroup = &KxGroup(&Group::SECP384R1MLKEM1024);

/// The hybrid of ML-KEM-512 and X25519, for a smaller hello.
pub static MLKEM512X25519: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM512X25519);

/// The hybrid of P-256 and ML-KEM-512.
pub static SECP256R1MLKEM512: &dyn SupportedKxGroup = &KxGroup(&Group::SECP256R1MLKEM512);

/// ML-KEM-512 alone.
pub static MLKEM512: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM512);

/// ML-KEM-768 alone.
pub static MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM768);

/// ML-KEM-1024 alone.
pub static MLKEM1024: &dyn SupportedKxGroup = &KxGroup(&Group::MLKEM1024);

/// X25519, which is not post-quantum.
pub static X25519: &dyn SupportedKxGroup = &KxGroup(&Group::X25519);

/// P-256, which is not post-quantum.
pub static SECP256R1: &dyn SupportedKxGroup = &KxGroup(&Group::SECP256R1);

/// P-384, which is not post-quantum.
pub static SECP384R1: &dyn SupportedKxGroup = &KxGroup(&Group::SECP384R1);

/// P-521, which is not post-quantum.
pub static SECP521R1: &dyn SupportedKxGroup = &KxGroup(&Group::SECP521R1);

/// oqs-provider's hybrid of P-256 and ML-KEM-512, which is not a standard.
pub static P256_MLKEM512: &dyn SupportedKxGroup = &KxGroup(&Group::P256_MLKEM512);

/// oqs-provider's hybrid of X25519 and ML-KEM-512, which is not a standard.
pub static X25519_MLKEM512: &dyn SupportedKxGroup = &KxGroup(&Group::X25519_MLKEM512);

/// oqs-provider's hybrid of P-384 and ML-KEM-768, which is not a standard.
pub static P384_MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::P384_MLKEM768);

/// oqs-provider's hybrid of X448 and ML-KEM-768, which is not a standard.
#[cfg(feature = "x448")]
pub static X448_MLKEM768: &dyn SupportedKxGroup = &KxGroup(&Group::X448_MLKEM768);

/// oqs-provider's hybrid of P-521 and ML-KEM-1024, which is not a standard.
pub static P521_MLKEM1024: &dyn SupportedKxGroup = &KxGroup(&Group::P521_MLKEM1024);

/// The rustls group for any row of Kemlane's table. It is the only way to the experimental ones.
pub fn find(group: &Group) -> Option<&'static dyn SupportedKxGroup> {
    static ROWS: LazyLock<Vec<KxGroup>> =
        LazyLock::new(|| Group::all().iter().map(KxGroup).collect());
    ROWS.iter().find(|row| row.0 == group).map(|row| row as _)
}
