//! The parts of keys and signatures as bytes (FIPS 204 §7.1 and §7.2).

use super::set::{SEEDS_LEN, Set, T0_LEN, T1_LEN};
use crate::field::D;
use crate::kernels::pack::{pack_bytes, unpack_bytes};
use crate::kernels::{Kernels, Poly, Short, vectorised};

/// Where skEncode (algorithm 24) puts each part.
impl Set {
    /// Polynomial `i` of `s₁ ‖ s₂`.
    pub(super) fn s_at(&self, i: usize) -> core::ops::RangeFrom<usize> {
        SEEDS_LEN + i * self.s_len()..
    }

    pub(super) fn t0_at(&self, i: usize) -> core::ops::RangeFrom<usize> {
        self.s_at(self.l + self.k).start + i * T0_LEN..
    }
}

/// Where pkEncode (algorithm 22) puts polynomial `i` of t₁.
pub(super) fn t1_at(i: usize) -> core::ops::Range<usize> {
    32 + i * T1_LEN..32 + (i + 1) * T1_LEN
}

/// `NTT(-t₁ · 2ᵈ)` of polynomial `i` in a public key: the matrix's last column, which meets ĉ.
pub(super) fn t1_column(kernels: impl Kernels, public: &[u8], i: usize, out: &mut Poly) {
    kernels.unpack::<10>(&public[t1_at(i)], 0, out);
    kernels.map(out, |minus_t1| minus_t1 << D);
    kernels.ntt(out);
}

pub(super) fn encode_s(kernels: impl Kernels, set: &Set, s: &mut Short, out: &mut [u8]) {
    match set.eta {
        2 => vectorised!(kernels, pack_bytes::<3>(s.fields(), out)),
        _ => vectorised!(kernels, pack_bytes::<4>(s.fields(), out)),
    }
}

/// A damaged key may leave a field over 2η.
pub(super) fn decode_s(kernels: impl Kernels, set: &Set, bytes: &[u8], s: &mut Short) {
    vectorised!(kernels, {
        match set.eta {
            2 => unpack_bytes::<3>(bytes, s.fields()),
            _ => unpack_bytes::<4>(bytes, s.fields()),
        }
        s.complete(set.eta);
    });
}

pub(super) fn encode_z(kernels: impl Kernels, set: &Set, z: &Poly, out: &mut [u8]) {
    match set.gamma1 {
        b @ 0x2_0000 => kernels.pack::<18>(z, |z| b - z, out),
        b => kernels.pack::<20>(z, |z| b - z, out),
    }
}

/// A polynomial of z, or of the mask y.
pub(super) fn decode_z(kernels: impl Kernels, set: &Set, bytes: &[u8], z: &mut Poly) {
    match set.gamma1 {
        b @ 0x2_0000 => kernels.unpack::<18>(bytes, b, z),
        b => kernels.unpack::<20>(bytes, b, z),
    }
}

/// Polynomial `i` of w1Encode (algorithm 28), in its place in `μ ‖ w1Encode(w₁)`.
pub(super) fn encode_w1(
    kernels: impl Kernels,
    set: &Set,
    i: usize,
    w1: &[u8; 256],
    transcript: &mut [u8],
) {
    let out = &mut transcript[64 + i * set.w1_len()..];
    match set.rounding.m {
        16 => vectorised!(kernels, pack_bytes::<4>(w1, out)),
        _ => vectorised!(kernels, pack_bytes::<6>(w1, out)),
    }
}

/// HintBitPack (algorithm 20), a polynomial at a time.
pub(super) struct HintWriter<'a> {
    positions: &'a mut [u8],
    ends: &'a mut [u8],
    count: usize,
}

impl<'a> HintWriter<'a> {
    pub(super) fn new(set: &Set, out: &'a mut [u8]) -> Self {
        out.fill(0);
        let (positions, ends) = out.split_at_mut(set.omega);
        Self {
            positions,
            ends,
            count: 0,
        }
    }

    /// Returns whether there are still at most ω ones. It branches on them.
    pub(super) fn push(&mut self, i: usize, hints: &[u8; 256]) -> bool {
        for (quarter, hints) in hints.as_chunks::<64>().0.iter().enumerate() {
            // The product gathers the low bits of eight bytes in its top one.
            let gather =
                |&eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            let mut bits =
                (hints.as_chunks().0.iter()).rfold(0, |bits, eight| bits << 8 | gather(eight));
            while bits != 0 {
                let Some(position) = self.positions.get_mut(self.count) else {
                    return false;
                };
                *position = 64 * quarter as u8 + bits.trailing_zeros() as u8;
                (self.count, bits) = (self.count + 1, bits & (bits - 1));
            }
        }
        self.ends[i] = self.count as u8;
        true
    }
}

/// A signature's hints, in the one encoding that they have.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    positions: &'a [u8],
    ends: &'a [u8],
}

impl<'a> Hints<'a> {
    /// HintBitUnpack (algorithm 21).
    pub(super) fn parse(set: &Set, bytes: &'a [u8]) -> Option<Self> {
        let (positions, ends) = bytes.split_at(set.omega);
        let mut start = 0;
        for end in ends.iter().copied().map(usize::from) {
            // Line 4: counts never fall, nor pass ω. Line 9: positions rise.
            if !positions.get(start..end)?.is_sorted_by(|a, b| a < b) {
                return None;
            }
            start = end;
        }
        // Line 17: the rest is zero.
        let is_padded = positions[start..].iter().fold(0, |any, byte| any | byte) == 0;
        is_padded.then_some(Self { positions, ends })
    }

    /// Where polynomial `i` has its ones.
    pub(super) fn of(self, i: usize) -> impl Iterator<Item = usize> {
        let start = self.ends[..i].last().map_or(0, |&end| end.into());
        (self.positions[start..self.ends[i].into()].iter()).map(|&position| position.into())
    }
}
