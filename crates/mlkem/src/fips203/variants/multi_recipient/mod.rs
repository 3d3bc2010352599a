//! The multi-recipient KEM: K-PKE with a shared matrix, encrypted twice, under a Fujisaki-Okamoto
//! transform.
//!
//! A recipient has two public keys, and the private key of number b. Nothing here branches on b,
//! nor on `j = b ⊕ f`, the half of the ciphertext that the recipient can read.

mod kem;
mod keys;
mod offset;
mod part;
mod sender;

use subtle::Choice;

use crate::Error;
use crate::fips203::{Layout, PrivateKey};
use crate::kernels::Kernels;

impl<const K: usize> Layout<K> {
    /// `u₀ ‖ u₁`.
    pub(crate) const COMMON_LEN: usize = 2 * Self::C1_LEN;
    /// `v₀ ‖ v₁ ‖ f`.
    pub(crate) const PART_LEN: usize = 2 * Self::C2_LEN + 1;
}

/// The inputs and outputs of one operation. Public only so that the sealed trait can name it.
#[allow(missing_docs)]
pub enum Operation<'a, Private> {
    /// A seed; ek, the private key and b.
    Generate(&'a [u8; 64], (&'a mut [u8], &'a mut Private, &'a mut u8)),
    /// The keys and the randomness; the ciphertext and the secret.
    Encapsulate(&'a [&'a [u8]], &'a [u8; 32], Sent<'a>, &'a mut [u8; 32]),
    /// A key, and the common part and its own; the secret.
    Decapsulate(Key<'a, Private>, [&'a [u8]; 2], &'a mut [u8; 32]),
}

/// The common part followed by each key's, and whether each key was accepted.
type Sent<'a> = (&'a mut [u8], &'a mut [Result<(), Error>]);
/// ek, the private key and b.
type Key<'a, Private> = (&'a [u8], &'a Private, &'a u8);

pub(crate) fn run<const K: usize>(
    kernels: impl Kernels,
    rho: &[u8; 32],
    operation: Operation<PrivateKey<K>>,
) -> Result<(), Error> {
    match operation {
        Operation::Generate(seed, key) => keys::generate(kernels, rho, seed, key),
        Operation::Encapsulate(keys, random, sent, secret) => {
            kem::encapsulate::<K>(kernels, rho, keys, random, sent, secret);
        }
        Operation::Decapsulate(key, ciphertext, secret) => {
            kem::decapsulate(kernels, rho, key, ciphertext, secret)?;
        }
    }
    Ok(())
}

/// All ones if `bit` is 1, and zero if it is 0. `Choice` hides from the compiler that it is a bit.
fn mask(bit: u8) -> i16 {
    -i16::from(Choice::from(bit).unwrap_u8())
}
