//! Messages of one shape, one in each lane.

use kemlane_cpu::Zero;

use crate::Column;
use crate::function::{Function, Lanes, Word};

/// A loop over a column's words. The compiler would not unroll it, and then could not fold the counters.
macro_rules! each_word {
    (|$i:ident| $body:expr) => {
        each_word!($i, $body, 0 1 2 3 4 5 6 7)
    };
    ($i:ident, $body:expr, $($value:literal)*) => {{
        $(let $i: usize = $value; $body;)*
    }};
}

/// The public start of many messages, of up to sixteen words. If it is a whole block, that is hashed only once.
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
    /// How many bytes follow those.
    offset: usize,
    /// Those bytes, and then zeros.
    pending: [F::Word; N],
}

impl<'a, F: Function, L: Lanes<F, N>, const N: usize> Message<'a, F, L, N> {
    /// Empty messages, in the lanes whose bits are set in `busy`.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(lanes: &'a mut L, busy: u32) -> Self {
        lanes.start(None);
        Self::at(lanes, busy, 0)
    }

    /// Messages that start with `prefix`. Its `len` is given again, as a constant.
    #[cfg_attr(optimised, inline(always))]
    pub fn after(lanes: &'a mut L, busy: u32, prefix: &Prefix<F>, len: usize) -> Self {
        if len == F::BLOCK {
            lanes.start(Some(prefix.after.as_ref().expect("it is a block")));
            return Self::at(lanes, busy, len);
        }
        let mut message = Self::new(lanes, busy);
        let (head, tail) = prefix.bytes[..len].split_at(len.min(8 * F::WORD));
        message.repeat(head);
        message.repeat(tail);
        message
    }

    #[inline(always)]
    fn at(lanes: &'a mut L, busy: u32, len: usize) -> Self {
        Self {
            lanes,
            busy,
            len,
            used: 0,
            offset: 0,
            pending: Zero::ZERO,
        }
    }

    /// Appends the same bytes, of up to eight words, to every message.
    #[cfg_attr(optimised, inline(always))]
    pub fn repeat(&mut self, bytes: &[u8]) {
        let mut column = Column::ZERO;
        each_word!(|i| if i * F::WORD < bytes.len() {
            let piece = &bytes[i * F::WORD..bytes.len().min((i + 1) * F::WORD)];
            column.0[i] = [Word::read(piece, F::BIG_ENDIAN); N];
        });
        self.append(&column, bytes.len());
    }

    /// Appends each lane's first `len` bytes. The rest of their last word must be zero.
    #[cfg_attr(optimised, inline(always))]
    pub fn append(&mut self, column: &Column<F, N>, len: usize) {
        assert!(len <= 8 * F::WORD);
        let mut words = [[F::Word::ZERO; N]; 9];
        words[0] = self.pending;
        each_word!(|i| if i * F::WORD < len {
            for (lane, &input) in column.0[i].iter().enumerate() {
                words[i][lane] = words[i][lane] | F::later(input, self.offset);
                if self.offset > 0 {
                    words[i + 1][lane] = F::earlier(input, F::WORD - self.offset);
                }
            }
        });
        let (whole, room) = (
            (self.offset + len) / F::WORD,
            F::BLOCK / F::WORD - self.used,
        );
        each_word!(|i| if i < whole && i < room {
            self.lanes.put(self.used + i, words[i]);
        });
        self.used += whole;
        if whole >= room {
            self.lanes.next_block(self.busy);
            each_word!(|i| if i < whole && i >= room {
                self.lanes.put(i - room, words[i]);
            });
            self.used = whole - room;
        }
        (self.len, self.offset) = (self.len + len, (self.offset + len) % F::WORD);
        self.pending = words[whole];
    }

    /// Writes the first `len` bytes of each hash, which are whole words.
    #[cfg_attr(optimised, inline(always))]
    pub fn finish(mut self, out: &mut Column<F, N>, len: usize) {
        let suffix = F::later(Word::read(&[F::SUFFIX], F::BIG_ENDIAN), self.offset);
        for word in &mut self.pending {
            *word = *word | suffix;
        }
        self.lanes.put(self.used, self.pending);
        let hash = self.lanes.finish(self.busy, self.used + 1, self.len);
        out.0[..len / F::WORD].copy_from_slice(&hash[..len / F::WORD]);
    }
}
