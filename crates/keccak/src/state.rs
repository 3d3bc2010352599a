//! `N` Keccak states, interleaved word by word, and a view of one of them.

use crate::Function;

pub(crate) const WORDS: usize = 25;

/// Word `x + 5y` of every lane shares one vector.
pub(crate) type Words<const N: usize> = [[u64; N]; WORDS];

/// Wiped on drop.
#[repr(C, align(64))]
pub(crate) struct States<const N: usize>(pub(crate) Words<N>);

impl<const N: usize> States<N> {
    pub(crate) const ZERO: Self = Self([[0; N]; WORDS]);

    #[inline(always)]
    pub(crate) fn lane(&mut self, index: usize) -> Lane<'_, N> {
        Lane {
            words: &mut self.0,
            index,
        }
    }
}

impl<const N: usize> Drop for States<N> {
    #[inline(always)]
    fn drop(&mut self) {
        kemlane_cpu::wipe(&mut self.0);
    }
}

/// The sponge in one of `N` lanes.
pub struct Lane<'a, const N: usize> {
    words: &'a mut Words<N>,
    index: usize,
}

impl<const N: usize> Lane<'_, N> {
    /// Word `i` of the state, for `i` below 25. Its little-endian bytes are output bytes `8i..8i + 8`.
    #[inline(always)]
    pub fn word(&self, i: usize) -> u64 {
        // `index < N`; the remainder tells the compiler so.
        self.words[i][self.index % N]
    }

    /// XORs `value` into word `i`, for `i` below 25.
    #[inline(always)]
    pub fn xor_word(&mut self, i: usize, value: u64) {
        self.words[i][self.index % N] ^= value;
    }

    /// Absorbs block number `block` of the padded message `head ‖ tail`. Does nothing past its last block.
    ///
    /// # Panics
    /// Unless `head` is whole words and fits in one block.
    #[inline(always)]
    pub fn absorb(&mut self, function: Function, block: usize, head: &[u8], tail: &[u8]) {
        let rate = function.rate();
        assert!(head.len().is_multiple_of(8) && head.len() <= rate);
        if block == 0 {
            self.xor_words(0, head);
            self.fill_block(function, head.len(), tail);
        } else if let Some(rest) = tail.get(block * rate - head.len()..) {
            self.fill_block(function, 0, rest);
        }
    }

    /// [`Lane::absorb`] for a message in any number of parts, of any lengths, up to its last block.
    /// It leaves a copy of the block on the stack.
    #[inline(always)]
    pub fn absorb_parts(&mut self, function: Function, block: usize, parts: &[&[u8]]) {
        let (rate, mut gathered) = (function.rate(), [0; 8 * WORDS]);
        let (mut skip, mut len) = (block * rate, 0);
        for part in parts {
            let rest = part.get(skip..).unwrap_or_default();
            if len == 0 && rest.len() >= rate {
                return self.xor_words(0, &rest[..rate]);
            }
            let taken = rest.len().min(rate - len);
            gathered[len..][..taken].copy_from_slice(&rest[..taken]);
            (skip, len) = (skip.saturating_sub(part.len()), len + taken);
        }
        self.fill_block(function, 0, &gathered[..len]);
    }

    /// Copies the first `out.len()` bytes of the state, of which only the rate is output.
    #[inline(always)]
    pub fn squeeze(&self, out: &mut [u8]) {
        let (words, rest) = out.as_chunks_mut::<8>();
        for (i, word) in words.iter_mut().enumerate() {
            *word = self.word(i).to_le_bytes();
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&self.word(words.len()).to_le_bytes()[..rest.len()]);
        }
    }

    /// Fills the block from byte `offset` with `message`, and pads it if the message ends there.
    #[inline(always)]
    fn fill_block(&mut self, function: Function, offset: usize, message: &[u8]) {
        let rate = function.rate();
        if let Some(full) = message.get(..rate - offset) {
            return self.xor_words(offset / 8, full);
        }
        self.xor_words(offset / 8, message);
        let (words, rest) = message.as_chunks::<8>();
        let suffix = u64::from(function.suffix());
        let last = rest.iter().rfold(suffix, |w, &b| w << 8 | u64::from(b));
        self.xor_word(offset / 8 + words.len(), last);
        self.xor_word(rate / 8 - 1, 1 << 63);
    }

    /// XORs in the whole words of `bytes`, from word `first` on.
    #[inline(always)]
    pub fn xor_words(&mut self, first: usize, bytes: &[u8]) {
        for (i, word) in bytes.as_chunks::<8>().0.iter().enumerate() {
            self.xor_word(first + i, u64::from_le_bytes(*word));
        }
    }
}
