//! Messages of one shape, one in each lane.

use core::array::from_fn;

use kemlane_cpu::Zero;

use crate::Column;
use crate::function::{Function, Lanes, Word};

/// The public start of many messages. If it is a whole block, that is hashed only once.
pub struct Prefix<F: Function> {
    bytes: [u8; 128],
    after: Option<[F::Word; 8]>,
}

impl<F: Function> Prefix<F> {
    /// `len` bytes: zeros, but for `parts`, each at its place.
    pub fn new(len: usize, parts: &[(usize, &[u8])]) -> Self {
        let mut bytes = [0; 128];
        for &(place, part) in parts {
            bytes[place..][..part.len()].copy_from_slice(part);
        }
        let after = F::after_block(&bytes[..len]);
        Self { bytes, after }
    }
}

/// Messages that are being hashed. Where their lengths are constants, its counters compile to nothing.
pub struct Message<'a, F: Function, L, const N: usize> {
    lanes: &'a mut L,
    busy: u32,
    len: usize,
    /// The words that this block has been given.
    used: usize,
    /// The bytes after those, and then zeros.
    pending: [F::Word; N],
}

impl<'a, F: Function, L: Lanes<F, N>, const N: usize> Message<'a, F, L, N> {
    /// Empty messages, in the lanes whose bits are set in `busy`.
    #[inline(always)]
    pub fn new(lanes: &'a mut L, busy: u32) -> Self {
        lanes.start(None);
        Self::at(lanes, busy, 0)
    }

    /// Messages that start with `prefix`. Its `len` is given again, as a constant.
    #[inline(always)]
    pub fn after(lanes: &'a mut L, busy: u32, prefix: &Prefix<F>, len: usize) -> Self {
        if len == F::BLOCK {
            lanes.start(Some(prefix.after.as_ref().expect("it is a block")));
            return Self::at(lanes, busy, len);
        }
        let mut message = Self::new(lanes, busy);
        message.repeat(&prefix.bytes[..len]);
        message
    }

    #[inline(always)]
    fn at(lanes: &'a mut L, busy: u32, len: usize) -> Self {
        Self {
            lanes,
            busy,
            len,
            used: 0,
            pending: Zero::ZERO,
        }
    }

    /// Appends the same bytes to every message.
    #[inline(always)]
    pub fn repeat(&mut self, bytes: &[u8]) {
        for i in 0..bytes.len().div_ceil(F::WORD) {
            let piece = &bytes[i * F::WORD..bytes.len().min((i + 1) * F::WORD)];
            self.push([Word::read(piece, F::BIG_ENDIAN); N], piece.len());
        }
    }

    /// Appends each lane's first `len` bytes. The rest of their last word must be zero.
    #[inline(always)]
    pub fn append(&mut self, column: &Column<F, N>, len: usize) {
        for i in 0..len.div_ceil(F::WORD) {
            self.push(column.0[i], F::WORD.min(len - i * F::WORD));
        }
    }

    /// Writes the first `len` bytes of each hash, which are whole words.
    #[inline(always)]
    pub fn finish(self, out: &mut Column<F, N>, len: usize) {
        let suffix = Word::read(&[F::SUFFIX], F::BIG_ENDIAN);
        self.lanes.put(self.used, self.joined([suffix; N]));
        let hash = self.lanes.finish(self.busy, self.used + 1, self.len);
        out.0[..len / F::WORD].copy_from_slice(&hash[..len / F::WORD]);
    }

    #[inline(always)]
    fn push(&mut self, words: [F::Word; N], len: usize) {
        let room = F::WORD - self.len % F::WORD;
        self.pending = self.joined(words);
        self.len += len;
        if len < room {
            return;
        }
        self.lanes.put(self.used, self.pending);
        self.pending = match len > room {
            true => from_fn(|lane| F::earlier(words[lane], room)),
            false => Zero::ZERO,
        };
        self.used += 1;
        if self.used == F::BLOCK / F::WORD {
            self.lanes.next_block(self.busy);
            self.used = 0;
        }
    }

    /// The pending bytes, and as much of `words` as fits after them.
    #[inline(always)]
    fn joined(&self, words: [F::Word; N]) -> [F::Word; N] {
        from_fn(|lane| self.pending[lane] | F::later(words[lane], self.len % F::WORD))
    }
}
