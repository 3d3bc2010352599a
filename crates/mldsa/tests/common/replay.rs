//! A generator for tests. SLH-DSA's link to this file.

use std::convert::Infallible;

use rand_core::{TryCryptoRng, TryRng, utils};

/// Gives these bytes over and over, so that a test knows what was drawn.
pub(crate) struct Replay<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);

impl<'a> Replay<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter().cycle())
    }
}

impl TryCryptoRng for Replay<'_> {}

impl TryRng for Replay<'_> {
    type Error = Infallible;

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        out.fill_with(|| *self.0.next().unwrap());
        Ok(())
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }
}
