//! SHAKE128 and SHAKE256 (FIPS 202), for outputs within one block.

use kemlane_cpu::Backend;
use kemlane_keccak::lockstep::{self, Sponges};

use super::{Function, Lanes, Work};

/// The member of the family whose rate is `RATE` bytes.
pub struct Shake<const RATE: usize>;
/// SHAKE128.
pub type Shake128 = Shake<{ kemlane_keccak::Function::Shake128.rate() }>;
/// SHAKE256.
pub type Shake256 = Shake<{ kemlane_keccak::Function::Shake256.rate() }>;

impl<const RATE: usize> Function for Shake<RATE> {
    type Word = u64;
    const BLOCK: usize = RATE;
    const BIG_ENDIAN: bool = false;
    const SUFFIX: u8 = 0x1f;

    /// No prefix is as long as a block.
    #[inline(always)]
    fn after_block(_: &[u8]) -> Option<[u64; 8]> {
        None
    }

    /// The permutation itself sees when few lanes are busy.
    #[inline(always)]
    fn run(backend: Backend, _hashes: usize, work: impl Work<Self>) {
        lockstep::run(backend, Adapted::<_, RATE>(work));
    }
}

struct Adapted<T, const RATE: usize>(T);

impl<T: Work<Shake<RATE>>, const RATE: usize> lockstep::Work for Adapted<T, RATE> {
    #[inline(always)]
    fn run<const N: usize>(self, sponges: &mut impl Sponges<N>) {
        self.0.run(&mut Adapted::<_, RATE>(sponges));
    }
}

impl<S: Sponges<N>, const N: usize, const RATE: usize> Lanes<Shake<RATE>, N>
    for Adapted<&mut S, RATE>
{
    #[inline(always)]
    fn start(&mut self, _: Option<&[u64; 8]>) {
        *self.0.words() = [[0; N]; 25];
    }

    #[inline(always)]
    fn put(&mut self, place: usize, words: [u64; N]) {
        for (word, input) in self.0.words()[place].iter_mut().zip(words) {
            *word ^= input;
        }
    }

    #[inline(always)]
    fn next_block(&mut self, busy: u32) {
        self.0.permute(busy);
    }

    /// The last bit of pad10*1 (§5.1).
    #[inline(always)]
    fn finish(&mut self, busy: u32, _used: usize, _len: usize) -> &[[u64; N]] {
        self.put(RATE / 8 - 1, [1 << 63; N]);
        self.0.permute(busy);
        self.0.words()
    }
}
