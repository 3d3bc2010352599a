//! One element of the field outside the lanes, on its way from bytes or to them.

use core::array::from_fn;

const MASK: u64 = (1 << 51) - 1;

/// Limbs in radix 2⁵¹, each below 2⁶³.
#[derive(Clone, Copy)]
pub(crate) struct Residue(pub(crate) [u64; 5]);

impl Residue {
    pub(crate) const fn small(value: u64) -> Self {
        Self([value, 0, 0, 0, 0])
    }

    /// Ignores the top bit, and accepts values from p up (RFC 7748, 5). The limbs are below 2⁵¹.
    pub(crate) fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(regroup(words(bytes), 64, 51))
    }

    pub(crate) fn to_bytes(self) -> [u8; 32] {
        let words: [u64; 4] = regroup(self.canonical().0, 51, 64);
        from_fn(|i| words[i / 8].to_le_bytes()[i % 8])
    }

    /// The value below p, in limbs below 2⁵¹.
    pub(crate) fn canonical(self) -> Self {
        let (low, excess) = self.plus(0);
        let (low, excess) = low.plus(19 * excess);
        // The value is now below 2p, and is p or more just if adding 19 reaches 2²⁵⁵.
        let (_, reaches) = low.plus(19);
        low.plus(19 * (excess + reaches)).0
    }

    /// 1 for a multiple of p, and otherwise 0.
    pub(crate) fn is_zero(self) -> u64 {
        let any = self.canonical().0.iter().fold(0, |any, limb| any | limb);
        any.wrapping_sub(1) >> 63
    }

    /// The sum's remainder and quotient by 2²⁵⁵.
    fn plus(mut self, mut carry: u64) -> (Self, u64) {
        for limb in &mut self.0 {
            carry += *limb;
            (*limb, carry) = (carry & MASK, carry >> 51);
        }
        (self, carry)
    }
}

pub(crate) fn words(bytes: &[u8; 32]) -> [u64; 4] {
    from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]))
}

/// Turns digits of `from` bits into digits of `to` bits, and drops what does not fit.
#[inline(always)]
pub(crate) fn regroup<const M: usize, const N: usize>(
    digits: [u64; M],
    from: usize,
    to: usize,
) -> [u64; N] {
    let mut regrouped = [0; N];
    for (i, out) in regrouped.iter_mut().enumerate() {
        for (j, digit) in digits.into_iter().enumerate() {
            *out |= match (from * j).checked_sub(to * i) {
                Some(above) => digit.unbounded_shl(above as u32),
                None => digit.unbounded_shr((to * i - from * j) as u32),
            };
        }
        *out &= u64::MAX >> (64 - to);
    }
    regrouped
}
