//! SHA-256 and SHA-512 (FIPS 180-4).

use core::array::from_fn;
use core::marker::PhantomData;

use kemlane_cpu::Backend;

use super::{Function, Lanes, Word, Work};

/// The member of the family whose words are `W`.
pub struct Sha2<W>(PhantomData<W>);
/// SHA-256.
pub type Sha256 = Sha2<u32>;
/// SHA-512.
pub type Sha512 = Sha2<u64>;

impl<W: Word + kemlane_sha2::Word + 'static> Function for Sha2<W> {
    type Word = W;
    const BLOCK: usize = 16 * Self::WORD;
    const BIG_ENDIAN: bool = true;
    const SUFFIX: u8 = 0x80;

    #[inline]
    fn after_block(bytes: &[u8]) -> Option<[W; 8]> {
        (bytes.len() == Self::BLOCK).then(|| {
            let mut state = W::INITIAL;
            let block = from_fn(|i| W::read(&bytes[i * Self::WORD..][..Self::WORD], true));
            W::compress(&mut state, &block);
            state
        })
    }

    #[inline(always)]
    fn run(backend: Backend, hashes: usize, work: impl Work<Self>) {
        W::run(backend, hashes, Adapted(work));
    }
}

struct Adapted<T>(T);

impl<W: Word + kemlane_sha2::Word + 'static, T: Work<Sha2<W>>> kemlane_sha2::Work<W>
    for Adapted<T>
{
    #[inline(always)]
    fn run<const N: usize>(self, lanes: &mut impl kemlane_sha2::Lanes<W, N>) {
        self.0.run(&mut Adapted(lanes));
    }
}

impl<W, L, const N: usize> Lanes<Sha2<W>, N> for Adapted<&mut L>
where
    W: Word + kemlane_sha2::Word + 'static,
    L: kemlane_sha2::Lanes<W, N>,
{
    #[inline(always)]
    fn start(&mut self, after: Option<&[W; 8]>) {
        for (words, &word) in self.0.state().iter_mut().zip(after.unwrap_or(&W::INITIAL)) {
            *words = [word; N];
        }
    }

    #[inline(always)]
    fn put(&mut self, place: usize, words: [W; N]) {
        self.0.block()[place] = words;
    }

    #[inline(always)]
    fn next_block(&mut self, busy: u32) {
        self.0.compress(busy);
    }

    /// §5.1. The length in bits takes the last two words.
    #[inline(always)]
    fn finish(&mut self, busy: u32, used: usize, len: usize) -> &[[W; N]] {
        self.0.block()[used..].fill([W::ZERO; N]);
        if used > 14 {
            self.0.compress(busy);
            self.0.block().fill([W::ZERO; N]);
        }
        self.0.block()[15] = [W::from(8 * len as u32); N];
        self.0.compress(busy);
        self.0.state()
    }
}
