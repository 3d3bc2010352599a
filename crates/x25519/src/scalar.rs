//! A private key's bits, as the ladder and the fixed base read them.

use core::array::from_fn;

use crate::arithmetic::residue::words;

/// Clamped (RFC 7748, 5).
#[derive(Clone, Copy)]
pub(crate) struct Scalar([u64; 4]);

impl Scalar {
    pub(crate) fn new(bytes: &[u8; 32]) -> Self {
        let [low, second, third, high] = words(bytes);
        Self([low & !7, second, third, high & (u64::MAX >> 1) | 1 << 62])
    }

    /// Bit t says whether the ladder swaps its points before step t. None is left for the end,
    /// since the scalar is even.
    pub(crate) fn swaps(self) -> [u64; 4] {
        let above = self.shifted_right(1);
        from_fn(|i| self.0[i] ^ above[i])
    }

    /// The 63 digits of an eighth of the scalar, in base 16, and then an 8.
    pub(crate) fn digits(self) -> [u64; 4] {
        let mut digits = self.shifted_right(3);
        digits[3] |= 8 << 60;
        digits
    }

    fn shifted_right(self, bits: u32) -> [u64; 4] {
        from_fn(|i| self.0[i] >> bits | self.0.get(i + 1).map_or(0, |next| next << (64 - bits)))
    }
}
