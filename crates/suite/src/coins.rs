//! One operation's randomness, drawn from the operating system in one call.
//!
//! Nothing is kept between operations, so a forked process cannot repeat its parent's keys.

use kemlane_cpu::Secret;
use rand_core::{TryCryptoRng, TryRng, utils};

use crate::error::Cause;

/// An ML-KEM seed and an X448 scalar.
const MAX_LEN: usize = 64 + 56;

pub(crate) struct Coins {
    bytes: Secret<[u8; MAX_LEN]>,
    /// The unspent bytes are `bytes[..left]`.
    left: usize,
}

impl Coins {
    pub(crate) fn draw(len: usize) -> Result<Self, Cause> {
        let mut coins = Self {
            bytes: Secret::ZERO,
            left: len,
        };
        getrandom::fill(&mut coins.bytes[..len]).map_err(Cause::Randomness)?;
        Ok(coins)
    }

    #[cfg(feature = "hazmat")]
    pub(crate) fn from_bytes(given: &[u8]) -> Self {
        let mut bytes = Secret::<[u8; MAX_LEN]>::ZERO;
        bytes[..given.len()].copy_from_slice(given);
        let left = given.len();
        Self { bytes, left }
    }
}

impl TryCryptoRng for Coins {}

impl TryRng for Coins {
    type Error = getrandom::Error;

    /// Hands out each byte once, and goes back to the operating system when too few are left.
    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Self::Error> {
        let Some(left) = self.left.checked_sub(output.len()) else {
            return getrandom::fill(output);
        };
        output.copy_from_slice(&self.bytes[left..self.left]);
        self.left = left;
        Ok(())
    }

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        utils::next_word_via_fill(self)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_bytes_are_handed_out_twice_or_undrawn() {
        let mut coins = Coins::draw(40).unwrap();
        let mut seen = HashSet::from([[0; 16]]);
        for _ in 0..8 {
            let mut output = [0; 16];
            coins.try_fill_bytes(&mut output).unwrap();
            assert!(seen.insert(output));
        }
    }
}
