//! The sponge parameters of FIPS 202 §6.

/// A FIPS 202 function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Function {
    /// SHA3-256.
    Sha3_256,
    /// SHA3-512.
    Sha3_512,
    /// SHAKE128.
    Shake128,
    /// SHAKE256.
    Shake256,
}

impl Function {
    /// The bytes absorbed or squeezed per permutation.
    pub const fn rate(self) -> usize {
        match self {
            Self::Sha3_512 => 72,
            Self::Sha3_256 | Self::Shake256 => 136,
            Self::Shake128 => 168,
        }
    }

    /// The number of the block that holds the padding of a `len`-byte message.
    /// Output can be read once that block has been permuted.
    #[inline(always)]
    pub const fn last_block(self, len: usize) -> usize {
        len / self.rate()
    }

    /// `None` for the extendable-output functions.
    pub(crate) const fn digest_len(self) -> Option<usize> {
        match self {
            Self::Sha3_256 => Some(32),
            Self::Sha3_512 => Some(64),
            Self::Shake128 | Self::Shake256 => None,
        }
    }

    /// The domain bits and the first bit of pad10*1, as in FIPS 202 table 6.
    pub(crate) const fn suffix(self) -> u8 {
        match self {
            Self::Sha3_256 | Self::Sha3_512 => 0x06,
            Self::Shake128 | Self::Shake256 => 0x1f,
        }
    }
}
