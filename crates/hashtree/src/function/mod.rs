//! What SHA-2 and SHAKE have in common, as far as a message of whole words can tell.

mod sha2;
mod shake;

use core::ops::{BitOr, BitXor, Shl, Shr};

use kemlane_cpu::{Backend, Zero};
pub use sha2::{Sha2, Sha256, Sha512};
pub use shake::{Shake, Shake128, Shake256};

/// `u32` or `u64`.
pub trait Word:
    Zero
    + From<u8>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    /// From up to a word's bytes, and zeros after them.
    fn read(bytes: &[u8], big_endian: bool) -> Self;
    /// To exactly a word's bytes.
    fn write(self, bytes: &mut [u8], big_endian: bool);
    /// Modulo the word's size.
    fn plus(self, other: Self) -> Self;
}

macro_rules! word {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn read(bytes: &[u8], big_endian: bool) -> Self {
                let mut whole = [0; size_of::<Self>()];
                whole[..bytes.len()].copy_from_slice(bytes);
                if big_endian { Self::from_be_bytes(whole) } else { Self::from_le_bytes(whole) }
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8], big_endian: bool) {
                let whole = if big_endian { self.to_be_bytes() } else { self.to_le_bytes() };
                bytes.copy_from_slice(&whole);
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

word!(u32, u64);

/// A hash function.
pub trait Function: Sized + 'static {
    /// What it reads and writes.
    type Word: Word;
    /// The bytes in a word.
    const WORD: usize = size_of::<Self::Word>();
    /// The bytes in a block.
    const BLOCK: usize;
    /// The order of the bytes in a word.
    const BIG_ENDIAN: bool;
    /// The first byte of the padding.
    const SUFFIX: u8;

    /// What [`Lanes::start`] needs to go on after the first block, if `bytes` are exactly that.
    fn after_block(bytes: &[u8]) -> Option<[Self::Word; 8]>;

    /// Runs `work`, which has up to `hashes` independent hashes at a time, in the backend's lanes.
    /// The caller wipes the stack, if secrets may be spilled there.
    fn run(backend: Backend, hashes: usize, work: impl Work<Self>);

    /// Moves a word's bytes towards the end of the message.
    #[inline(always)]
    fn later(word: Self::Word, bytes: usize) -> Self::Word {
        match Self::BIG_ENDIAN {
            true => word >> (8 * bytes),
            false => word << (8 * bytes),
        }
    }

    /// Moves them towards its start.
    #[inline(always)]
    fn earlier(word: Self::Word, bytes: usize) -> Self::Word {
        match Self::BIG_ENDIAN {
            true => word << (8 * bytes),
            false => word >> (8 * bytes),
        }
    }
}

/// `N` hashes in step. Only the lanes whose bits are set in `busy` have a result.
pub trait Lanes<F: Function, const N: usize> {
    /// Starts afresh, or from [`Function::after_block`].
    fn start(&mut self, after: Option<&[F::Word; 8]>);

    /// Gives word `place` of the current block.
    fn put(&mut self, place: usize, words: [F::Word; N]);

    /// Ends a block whose words have all been given.
    fn next_block(&mut self, busy: u32);

    /// Pads a message of `len` bytes, whose suffix was in the last of the `used` words of this block.
    fn finish(&mut self, busy: u32, used: usize, len: usize) -> &[[F::Word; N]];
}

/// Work for any number of lanes.
pub trait Work<F: Function> {
    /// Mark it `#[inline(always)]`, so that it is compiled with the backend's instructions.
    fn run<const N: usize>(self, lanes: &mut impl Lanes<F, N>);
}
