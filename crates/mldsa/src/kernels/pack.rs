//! Fields of a few bits, packed from the lowest bit up (FIPS 204 §7.1).

use super::Poly;

/// The fewest fields of `bits` bits, but at least four, that fill whole bytes.
const fn group(bits: usize) -> usize {
    if bits.is_multiple_of(2) { 4 } else { 8 }
}

/// Packs fields of `BITS` bits into `32 · BITS` bytes.
#[inline(always)]
pub(super) fn pack<const BITS: usize>(fields: &Poly, out: &mut [u8]) {
    let (count, len) = const { (group(BITS), group(BITS) * BITS / 8) };
    // Zipped chunks would divide to learn their number.
    for i in 0..256 / count {
        let (fields, out) = (&fields[i * count..][..count], &mut out[i * len..][..len]);
        let push = |bits: u128, &field: &i32| bits << BITS | u128::from(field as u32);
        out.copy_from_slice(&fields.iter().rfold(0, push).to_le_bytes()[..len]);
    }
}

/// BitUnpack (algorithm 19) of `32 · BITS` bytes: each coefficient is `b` less its field.
#[inline(always)]
pub(super) fn unpack<const BITS: usize>(bytes: &[u8], b: i32, out: &mut Poly) {
    let (count, len) = const { (group(BITS), group(BITS) * BITS / 8) };
    let bytes = &bytes[..32 * BITS];
    for i in 0..256 / count {
        let (bytes, out) = (&bytes[i * len..][..len], &mut out[i * count..][..count]);
        let mut padded = [0; 16];
        padded[..len].copy_from_slice(bytes);
        for (i, x) in out.iter_mut().enumerate() {
            *x = b - ((u128::from_le_bytes(padded) >> (i * BITS)) as i32 & ((1 << BITS) - 1));
        }
    }
}

/// The low `bits` bits of every `stride`.
const fn low_bits(bits: usize, stride: usize) -> u64 {
    (u64::MAX / (u64::MAX >> (64 - stride))) * ((1 << bits) - 1)
}

/// [`pack`] for fields that are held in bytes. Each step closes the gap between two neighbours.
#[inline(always)]
pub(crate) fn pack_bytes<const BITS: usize>(fields: &[u8; 256], out: &mut [u8]) {
    let masks = const { [low_bits(8, 16), low_bits(16, 32), low_bits(32, 64)] };
    let mut words = [0; 32];
    for (word, fields) in words.iter_mut().zip(fields.as_chunks().0) {
        *word = u64::from_le_bytes(*fields);
        for (step, low) in masks.into_iter().enumerate() {
            *word = *word & low | (*word & !low) >> ((8 - BITS) << step);
        }
    }
    for (word, out) in words.iter().zip(out[..32 * BITS].as_chunks_mut::<BITS>().0) {
        out.copy_from_slice(&word.to_le_bytes()[..BITS]);
    }
}

/// Undoes [`pack_bytes`].
#[inline(always)]
pub(crate) fn unpack_bytes<const BITS: usize>(bytes: &[u8], fields: &mut [u8; 256]) {
    let masks = const {
        [
            low_bits(BITS, 16),
            low_bits(2 * BITS, 32),
            low_bits(4 * BITS, 64),
        ]
    };
    let groups = bytes[..32 * BITS].as_chunks::<BITS>().0;
    for (bytes, fields) in groups.iter().zip(fields.as_chunks_mut::<8>().0) {
        let mut padded = [0; 8];
        padded[..BITS].copy_from_slice(bytes);
        let mut word = u64::from_le_bytes(padded);
        for (step, low) in masks.into_iter().enumerate().rev() {
            word = word & low | (word & !low) << ((8 - BITS) << step);
        }
        *fields = word.to_le_bytes();
    }
}

/// How a vector unpacks `N` fields: the bytes that each lane needs, and how far to shift them down.
#[allow(dead_code, reason = "only SIMD backends use it")]
pub(super) struct Spread<const N: usize> {
    pub(super) bytes: [[u8; 4]; N],
    pub(super) shifts: [i32; N],
}

#[allow(dead_code, reason = "only SIMD backends use it")]
impl<const N: usize> Spread<N> {
    /// For fields of `bits` bits, the first of which starts at bit `first`.
    pub(super) const fn new(bits: usize, first: usize) -> Self {
        let (mut bytes, mut shifts, mut i) = ([[0; 4]; N], [0; N], 0);
        while i < N {
            let byte = ((first + i * bits) / 8) as u8;
            bytes[i] = [byte, byte + 1, byte + 2, byte + 3];
            shifts[i] = ((first + i * bits) % 8) as i32;
            i += 1;
        }
        Self { bytes, shifts }
    }
}
