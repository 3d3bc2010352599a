//! How much stack each operation uses, and what it leaves on the stack and in freed memory.

// A link to ML-KEM's, which `cargo package` follows.
mod gauge;

use chacha20::ChaCha8Rng;
use kemlane_x25519::{Backend, PrivateKey, batch};
use rand_core::SeedableRng;

use gauge::{Pieces, judge, remains};

/// What is wiped, and the frames above it. Debug assertions and overflow checks get 4 KiB more.
const BUDGET: usize = if cfg!(debug_assertions) { 30 } else { 26 } * 1024;

/// The first limb in radix 2⁵¹, as the lanes hold a result.
fn first_limb(bytes: &[u8; 32]) -> [u8; 8] {
    (u64::from_le_bytes(*bytes.first_chunk().unwrap()) & ((1 << 51) - 1)).to_le_bytes()
}

#[test]
fn every_operation_fits_the_budget_and_leaves_no_secret() {
    let key = PrivateKey::generate(&mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    let peer = &[9; 32];
    for backend in Backend::available() {
        let secret = key.agree(backend, peer).unwrap();
        let secrets = Pieces::of(&[
            ("the key", key.expose_secret()),
            ("the secret", secret.expose_secret()),
            ("a limb of the secret", &first_limb(secret.expose_secret())),
        ]);
        let remains = remains![
            key.public_key(backend),
            key.agree(backend, peer),
            key.answer(backend, peer),
            batch::answer(backend, [(&key, peer); 4]),
        ];
        judge(&format!("X25519 {backend}"), &secrets, &remains);
    }
}
