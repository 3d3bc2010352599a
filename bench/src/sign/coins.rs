//! The randomness that every contender is given.

use std::convert::Infallible;

use getrandom::rand_core::{TryCryptoRng, TryRng, utils};

#[derive(Clone, Copy)]
pub(super) enum Coins {
    /// AWS-LC's generator, on the clock.
    Fresh,
    /// These bytes over and over, so that outputs can be compared.
    Fixed([u8; 32]),
}

impl Coins {
    pub(super) fn draw(mut self) -> [u8; 32] {
        let mut bytes = [0; 32];
        let Ok(()) = self.try_fill_bytes(&mut bytes);
        bytes
    }
}

impl TryRng for Coins {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
        match self {
            Self::Fresh => aws_lc_rs::rand::fill(output).expect("AWS-LC's generator failed"),
            Self::Fixed(bytes) => {
                (output.iter_mut().zip(bytes.iter().cycle())).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(())
    }
}

impl TryCryptoRng for Coins {}
