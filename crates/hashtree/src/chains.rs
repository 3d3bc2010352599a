//! Hash chains (RFC 8391 algorithm 2, FIPS 205 algorithm 5). How far each goes is public.

use crate::{Address, Column, Lanes, Scheme, Task, groups};

/// Makes each chain's secret, and takes them all the same number of steps.
pub struct Grow<'a, A> {
    /// Where each chain starts.
    pub addresses: A,
    /// What the secrets come from.
    pub secret_seed: &'a [u8],
    /// How far to go.
    pub steps: u8,
    /// Gets each chain's last value.
    pub values: &'a mut [u8],
    /// What to note on the way, which spares a signer walking its leaf twice.
    pub reveal: Reveal<'a>,
}

/// Values from the middle of some consecutive chains.
#[derive(Default)]
pub struct Reveal<'a> {
    /// The first of those chains.
    pub first: usize,
    /// After how many steps each is wanted.
    pub digits: &'a [u8],
    /// Gets the values.
    pub values: &'a mut [u8],
}

impl<A: Iterator<Item = Address>> Task for Grow<'_, A> {
    #[inline(always)]
    fn hashes(&self, len: usize) -> usize {
        self.values.len() / len
    }

    #[inline(always)]
    fn run<S: Scheme, const N: usize>(
        mut self,
        scheme: &S,
        lanes: &mut impl Lanes<S::Function, N>,
    ) {
        let (mut value, mut address) = (Column::ZERO, Column::ZERO);
        let (secret_seed, reveal) = (&self.secret_seed[..S::LEN], &mut self.reveal);
        for (chains, busy) in groups::<N>(self.values.len() / S::LEN) {
            for (lane, at) in (0..chains.len()).zip(&mut self.addresses) {
                S::aim(&mut address, lane, at);
            }
            scheme.secret((lanes, busy), &address, secret_seed, &mut value);
            let revealed =
                chains.start.max(reveal.first)..chains.end.min(reveal.first + reveal.digits.len());
            for step in 0..=self.steps {
                for chain in revealed.clone() {
                    let place = chain - reveal.first;
                    if reveal.digits[place] == step {
                        value.store(chain % N, &mut reveal.values[place * S::LEN..][..S::LEN]);
                    }
                }
                if step < self.steps {
                    scheme.step((lanes, busy), &mut address, &mut value);
                }
            }
            value.store_run(chains, S::LEN, self.values);
        }
    }
}

/// Takes each value one step.
pub struct Steps<'a, A> {
    /// Where each value is.
    pub addresses: A,
    /// Before and after.
    pub values: &'a mut [u8],
}

impl<A: Iterator<Item = Address>> Task for Steps<'_, A> {
    #[inline(always)]
    fn hashes(&self, len: usize) -> usize {
        self.values.len() / len
    }

    #[inline(always)]
    fn run<S: Scheme, const N: usize>(
        mut self,
        scheme: &S,
        lanes: &mut impl Lanes<S::Function, N>,
    ) {
        let (mut value, mut address) = (Column::ZERO, Column::ZERO);
        for (chains, busy) in groups::<N>(self.hashes(S::LEN)) {
            for ((lane, chain), at) in chains.clone().enumerate().zip(&mut self.addresses) {
                value.load(lane, &self.values[chain * S::LEN..][..S::LEN]);
                S::aim(&mut address, lane, at);
            }
            scheme.step((lanes, busy), &mut address, &mut value);
            value.store_run(chains, S::LEN, self.values);
        }
    }
}

/// Takes value number `chain` from one step of its chain to a later one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    pub(crate) chain: u8,
    pub(crate) from: u8,
    pub(crate) to: u8,
}

/// Advances the chains of one leaf, each by its own number of steps.
pub struct Walks<'a> {
    /// The leaf.
    pub at: Address,
    /// From [`Winternitz::walks`](crate::Winternitz::walks).
    pub walks: &'a [Walk],
    /// Each chain's value, before and after.
    pub values: &'a mut [u8],
}

impl Task for Walks<'_> {
    #[inline(always)]
    fn hashes(&self, _: usize) -> usize {
        self.walks.len()
    }

    /// A value stays in its lane for its whole walk, and the next walk then takes the lane over.
    #[inline(always)]
    fn run<S: Scheme, const N: usize>(self, scheme: &S, lanes: &mut impl Lanes<S::Function, N>) {
        let mut waiting = self.walks.iter().take_while(|walk| walk.from < walk.to);
        let (mut value, mut address) = (Column::ZERO, Column::ZERO);
        let (mut chains, mut steps_left) = ([0; N], [0u8; N]);
        let (mut busy, mut ended) = (0u32, (1u32 << N) - 1);
        loop {
            while ended != 0 {
                let lane = ended.trailing_zeros() as usize % N;
                ended &= ended - 1;
                if busy >> lane & 1 == 1 {
                    value.store(lane, &mut self.values[chains[lane] * S::LEN..][..S::LEN]);
                }
                busy &= !(1 << lane);
                if let Some(&Walk { chain, from, to }) = waiting.next() {
                    (chains[lane], steps_left[lane]) = (chain.into(), to - from);
                    value.load(lane, &self.values[chains[lane] * S::LEN..][..S::LEN]);
                    S::aim(&mut address, lane, self.at.at(chain.into(), from.into()));
                    busy |= 1 << lane;
                }
            }
            if busy == 0 {
                return;
            }
            scheme.step((lanes, busy), &mut address, &mut value);
            for (lane, left) in steps_left.iter_mut().enumerate() {
                *left = left.wrapping_sub(1);
                ended |= u32::from(*left == 0) << lane;
            }
            ended &= busy;
        }
    }
}
