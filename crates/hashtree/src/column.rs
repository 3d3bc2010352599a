//! A few bytes in every lane.

use core::ops::Range;

use kemlane_cpu::Zero;

use crate::function::{Function, Word};

/// A hash value or an address in each of `N` lanes, as a function's words. It holds up to eight.
#[repr(align(64))]
pub struct Column<F: Function, const N: usize>(pub(crate) [[F::Word; N]; 8]);

impl<F: Function, const N: usize> Clone for Column<F, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<F: Function, const N: usize> Column<F, N> {
    /// Zero in every lane.
    pub const ZERO: Self = Self(Zero::ZERO);

    /// Sets a lane to `bytes`, which are whole words.
    #[inline(always)]
    pub fn load(&mut self, lane: usize, bytes: &[u8]) {
        for i in 0..bytes.len() / F::WORD {
            self.0[i][lane] = Word::read(&bytes[i * F::WORD..][..F::WORD], F::BIG_ENDIAN);
        }
    }

    /// The converse.
    #[inline(always)]
    pub fn store(&self, lane: usize, bytes: &mut [u8]) {
        for i in 0..bytes.len() / F::WORD {
            self.0[i][lane].write(&mut bytes[i * F::WORD..][..F::WORD], F::BIG_ENDIAN);
        }
    }

    /// Stores the first lanes as some consecutive `len`-byte values of a row.
    #[inline(always)]
    pub fn store_run(&self, run: Range<usize>, len: usize, row: &mut [u8]) {
        for (lane, place) in (0..N).zip(run) {
            self.store(lane, &mut row[place * len..][..len]);
        }
    }

    /// Sets a lane to the big-endian bytes of `numbers`.
    #[inline(always)]
    pub fn load_big_endian<const K: usize>(&mut self, lane: usize, numbers: &[u64; K]) {
        self.load(lane, numbers.map(u64::to_be_bytes).as_flattened());
    }

    /// XORs in the first `len` bytes of `mask`.
    #[inline(always)]
    pub fn xor(&mut self, mask: &Self, len: usize) {
        for i in 0..len / F::WORD {
            for lane in 0..N {
                self.0[i][lane] = self.0[i][lane] ^ mask.0[i][lane];
            }
        }
    }

    /// XORs `bits` into byte `place` of every lane.
    #[inline(always)]
    pub fn xor_byte(&mut self, place: usize, bits: u8) {
        for word in &mut self.0[place / F::WORD] {
            *word = *word ^ Self::byte(place, bits);
        }
    }

    /// Adds one to byte `place` of every lane. Past 255 an address is spoilt, and must be set again.
    #[inline(always)]
    pub fn increment_byte(&mut self, place: usize) {
        for word in &mut self.0[place / F::WORD] {
            *word = word.plus(Self::byte(place, 1));
        }
    }

    #[inline(always)]
    fn byte(place: usize, value: u8) -> F::Word {
        F::later(Word::read(&[value], F::BIG_ENDIAN), place % F::WORD)
    }
}
