//! The bulk of the hashing, in any number of lanes.

use super::{Domain, Hasher, LaneHash, Words};
use crate::address::{Address, Kind, NEXT_MASK, NEXT_STEP, Position};

/// Many hashes, on a row of `n`-byte values.
///
/// Where the values are chains, they start at leaf `at`, and may go on into the following leaves.
pub(crate) enum Task<'a> {
    /// Sets each value to the secret that starts its chain (SP 800-208 §7.2.1).
    #[cfg(any(feature = "std", feature = "hazmat"))]
    Secrets {
        at: Position,
        secret_seed: &'a [u8],
        values: &'a mut [u8],
    },
    /// Advances values along their chains (RFC 8391 algorithm 2). The longest walks should be first.
    Chains {
        at: Position,
        walks: &'a [Walk],
        values: &'a mut [u8],
    },
    /// Hashes pairs of nodes at `height` (algorithm 7), and puts the parents at the front.
    /// The first of those has index `first`.
    Parents {
        at: Position,
        kind: Kind,
        height: u32,
        first: u32,
        nodes: &'a mut [u8],
    },
}

/// Takes value number `chain` from one step of its chain to a later one. The steps are public.
#[derive(Clone, Copy, Default)]
pub(crate) struct Walk {
    pub(crate) chain: u16,
    pub(crate) from: u8,
    pub(crate) to: u8,
}

impl Task<'_> {
    #[inline(always)]
    pub(super) fn run<const N: usize, const W: usize>(
        self,
        hasher: &Hasher<'_>,
        hash: &mut impl LaneHash<N, W>,
    ) {
        let chains = hasher.set.chains();
        let chain_address = |at: Position, chain: usize, step: u8| {
            let at = at.plus(chain / chains);
            at.address(Kind::Chain, (chain % chains) as u32, step.into())
        };
        match self {
            #[cfg(any(feature = "std", feature = "hazmat"))]
            Self::Secrets {
                at,
                secret_seed,
                values,
            } => {
                let seeds = [secret_seed, hasher.public_seed];
                secrets(hash, seeds, values, |chain| chain_address(at, chain, 0));
            }
            Self::Chains { at, walks, values } => {
                walk(hash, walks, values, |chain, step| {
                    chain_address(at, chain, step)
                });
            }
            Self::Parents {
                at,
                kind,
                height,
                first,
                nodes,
            } => {
                parents(hash, nodes, |i| at.address(kind, height, first + i as u32));
            }
        }
    }
}

#[cfg(any(feature = "std", feature = "hazmat"))]
#[inline(always)]
fn secrets<const N: usize, const W: usize>(
    hash: &mut impl LaneHash<N, W>,
    [secret_seed, public_seed]: [&[u8]; 2],
    values: &mut [u8],
    address_of: impl Fn(usize) -> Address,
) {
    let secret_seed = super::broadcast::<N, W>(secret_seed);
    let public_seed = super::broadcast::<N, W>(public_seed);
    let (count, mut address) = (values.len() / (8 * W), [[0; N]; 4]);
    for first in (0..count).step_by(N) {
        let lanes = N.min(count - first);
        for lane in 0..lanes {
            set_lane(&mut address, lane, address_of(first + lane));
        }
        let input = (&secret_seed, &public_seed, &address);
        let secret = hash.hash((1 << lanes) - 1, Domain::PrfKeygen, input);
        for lane in 0..lanes {
            store(&secret, lane, values, first + lane);
        }
    }
}

/// A value stays in its lane for its whole walk, and the next walk then takes the lane over.
#[inline(always)]
fn walk<const N: usize, const W: usize>(
    hash: &mut impl LaneHash<N, W>,
    walks: &[Walk],
    values: &mut [u8],
    address_of: impl Fn(usize, u8) -> Address,
) {
    let mut waiting = walks.iter().filter(|walk| walk.from < walk.to);
    // Each lane's chain, and the steps that it has left.
    let mut running: [Option<(usize, u8)>; N] = [None; N];
    let (mut value, mut address) = ([[0; N]; W], [[0; N]; 4]);
    loop {
        let (mut busy, mut steps) = (0, u8::MAX);
        for (lane, slot) in running.iter_mut().enumerate() {
            if let Some((chain, _)) = slot.take_if(|(_, left)| *left == 0) {
                store(&value, lane, values, chain);
            }
            if slot.is_none()
                && let Some(walk) = waiting.next()
            {
                let chain = usize::from(walk.chain);
                load(&mut value, lane, values, chain);
                set_lane(&mut address, lane, address_of(chain, walk.from));
                *slot = Some((chain, walk.to - walk.from));
            }
            if let Some((_, left)) = *slot {
                (busy, steps) = (busy | 1 << lane, steps.min(left));
            }
        }
        if busy == 0 {
            return;
        }
        for _ in 0..steps {
            let key = hash.prf(busy, &address);
            let mask = hash.prf(busy, &plus(address, NEXT_MASK));
            value = hash.hash(busy, Domain::F, (&key, &xor(value, &mask), &[]));
            address = plus(address, NEXT_STEP);
        }
        running
            .iter_mut()
            .flatten()
            .for_each(|(_, left)| *left -= steps);
    }
}

#[inline(always)]
fn parents<const N: usize, const W: usize>(
    hash: &mut impl LaneHash<N, W>,
    nodes: &mut [u8],
    address_of: impl Fn(usize) -> Address,
) {
    let count = nodes.len() / (2 * 8 * W);
    let (mut left, mut right, mut address) = ([[0; N]; W], [[0; N]; W], [[0; N]; 4]);
    for first in (0..count).step_by(N) {
        let lanes = N.min(count - first);
        for lane in 0..lanes {
            load(&mut left, lane, nodes, 2 * (first + lane));
            load(&mut right, lane, nodes, 2 * (first + lane) + 1);
            set_lane(&mut address, lane, address_of(first + lane));
        }
        let busy = (1 << lanes) - 1;
        let key = hash.prf(busy, &address);
        let left = xor(left, &hash.prf(busy, &plus(address, NEXT_MASK)));
        let right = xor(right, &hash.prf(busy, &plus(address, 2 * NEXT_MASK)));
        let parent = hash.hash(busy, Domain::H, (&key, &left, &right));
        for lane in 0..lanes {
            store(&parent, lane, nodes, first + lane);
        }
    }
}

#[inline(always)]
fn plus<const N: usize>(mut address: Words<N, 4>, amount: u64) -> Words<N, 4> {
    for word in &mut address[3] {
        // Only an idle lane's address can run on and wrap.
        *word = word.wrapping_add(amount);
    }
    address
}

#[inline(always)]
fn xor<const N: usize, const W: usize>(mut value: Words<N, W>, mask: &Words<N, W>) -> Words<N, W> {
    for (word, mask) in value.as_flattened_mut().iter_mut().zip(mask.as_flattened()) {
        *word ^= mask;
    }
    value
}

#[inline(always)]
fn set_lane<const N: usize>(addresses: &mut Words<N, 4>, lane: usize, address: Address) {
    for (vector, word) in addresses.iter_mut().zip(address) {
        vector[lane] = word;
    }
}

#[inline(always)]
fn load<const N: usize, const W: usize>(to: &mut Words<N, W>, lane: usize, row: &[u8], i: usize) {
    for (vector, word) in to.iter_mut().zip(&row.as_chunks().0[i * W..][..W]) {
        vector[lane] = u64::from_le_bytes(*word);
    }
}

#[inline(always)]
fn store<const N: usize, const W: usize>(
    from: &Words<N, W>,
    lane: usize,
    row: &mut [u8],
    i: usize,
) {
    for (vector, word) in from.iter().zip(&mut row.as_chunks_mut().0[i * W..][..W]) {
        *word = vector[lane].to_le_bytes();
    }
}
