//! Leaks made on purpose. A check that misses its own has failed.

use std::hint::black_box;

/// A branch on each bit, which is what Clang once made of ML-KEM's message decoding.
#[inline(never)]
pub fn branch(secret: &[u8]) {
    for byte in secret {
        for bit in 0..8 {
            if byte >> bit & 1 == 1 {
                black_box(bit);
            }
        }
    }
}

/// A table look-up.
#[inline(never)]
pub fn index(secret: u8) -> u8 {
    black_box(&[0; 256])[usize::from(secret)]
}

/// A division instruction, as in KyberSlash.
#[inline(never)]
pub fn division(secret: u32) -> u32 {
    secret / black_box(3329)
}

/// A division too wide for the CPU, which becomes a call to a helper.
#[inline(never)]
pub fn wide_division(secret: u128) -> u128 {
    secret / black_box(3329)
}
