//! SHAKE in the backend's lanes. Every size is a constant, so a block is a few vector moves.

use kemlane_keccak::lockstep::{self, Sponges, Work};

use super::{Domain, Hasher, LaneHash, Task, Words, broadcast, domain_len};

/// SHAKE's domain bits and the first bit of its padding, and the last bit (FIPS 202 §B.2).
const SUFFIX: u64 = 0x1f;
const LAST_BIT: u64 = 1 << 63;

/// Two blocks of SHAKE256, which only n = 64 needs.
const LONGEST_INPUT: usize = 2 * 17;

/// A value has `W` words, and a block has `RATE`.
#[inline(never)]
pub(super) fn run<const W: usize, const RATE: usize>(hasher: &Hasher<'_>, task: Task<'_>) {
    lockstep::run(hasher.backend, InLanes::<W, RATE>(hasher, task));
}

struct InLanes<'a, const W: usize, const RATE: usize>(&'a Hasher<'a>, Task<'a>);

impl<const W: usize, const RATE: usize> Work for InLanes<'_, W, RATE> {
    #[inline(always)]
    fn run<const N: usize>(self, sponges: &mut impl Sponges<N>) {
        let Self(hasher, task) = self;
        let public_seed = broadcast(hasher.public_seed);
        let shake = &mut Shake::<_, N, W, RATE> {
            sponges,
            public_seed,
        };
        task.run(hasher, shake);
    }
}

struct Shake<'a, S, const N: usize, const W: usize, const RATE: usize> {
    sponges: &'a mut S,
    public_seed: Words<N, W>,
}

impl<S: Sponges<N>, const N: usize, const W: usize, const RATE: usize> LaneHash<N, W>
    for Shake<'_, S, N, W, RATE>
{
    #[inline(always)]
    fn hash<const A: usize, const B: usize>(
        &mut self,
        busy: u32,
        domain: Domain,
        input: (&Words<N, W>, &Words<N, A>, &Words<N, B>),
    ) -> Words<N, W> {
        let state = self.sponges.words();
        *state = [[0; N]; 25];
        if domain_len(8 * W) / 8 + W + A + B < RATE {
            pad(&mut state[..RATE], domain, input);
        } else {
            let blocks = &mut [[0; N]; LONGEST_INPUT][..2 * RATE];
            pad(blocks, domain, input);
            state[..RATE].copy_from_slice(&blocks[..RATE]);
            self.sponges.permute(busy);
            let state = self.sponges.words().as_flattened_mut();
            for (word, input) in state.iter_mut().zip(blocks[RATE..].as_flattened()) {
                *word ^= input;
            }
        }
        self.sponges.permute(busy);
        *self.sponges.words().first_chunk().expect("W is below 25")
    }

    #[inline(always)]
    fn prf(&mut self, busy: u32, address: &Words<N, 4>) -> Words<N, W> {
        let public_seed = self.public_seed;
        self.hash(busy, Domain::Prf, (&public_seed, address, &[]))
    }
}

/// Writes the padded input into zeroed `blocks`.
#[inline(always)]
fn pad<const N: usize, const W: usize, const A: usize, const B: usize>(
    blocks: &mut [[u64; N]],
    domain: Domain,
    (key, first, second): (&Words<N, W>, &Words<N, A>, &Words<N, B>),
) {
    if domain_len(8 * W) == 4 {
        // Every word straddles two.
        let mut carry = [(domain as u64) << 24; N];
        straddle(blocks, &mut carry, key);
        straddle(&mut blocks[W..], &mut carry, first);
        straddle(&mut blocks[W + A..], &mut carry, second);
        straddle(&mut blocks[W + A + B..], &mut carry, &[[SUFFIX; N]]);
    } else {
        blocks[W - 1] = [(domain as u64) << 56; N];
        blocks[W..][..W].copy_from_slice(key);
        blocks[2 * W..][..A].copy_from_slice(first);
        blocks[2 * W + A..][..B].copy_from_slice(second);
        blocks[2 * W + A + B] = [SUFFIX; N];
    }
    for word in &mut blocks[blocks.len() - 1] {
        *word |= LAST_BIT;
    }
}

/// Writes `words` after the half word in `carry`, and leaves their last half there.
#[inline(always)]
fn straddle<const N: usize, const K: usize>(
    out: &mut [[u64; N]],
    carry: &mut [u64; N],
    words: &Words<N, K>,
) {
    for i in 0..K {
        for lane in 0..N {
            out[i][lane] = carry[lane] | words[i][lane] << 32;
            carry[lane] = words[i][lane] >> 32;
        }
    }
}
