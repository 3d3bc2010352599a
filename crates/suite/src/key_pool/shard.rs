//! What lies in the pool's memory: when batches are made, how large, and for how long.
//!
//! The kernel zeroes all of this in a forked child. So it holds no pointer, and zero means empty,
//! unlocked and never used.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kemlane_mlkem::batch::KeySlot;
use kemlane_mlkem::{Backend, DecapsulationKey, Error};
use kemlane_mlkem::{MlKem512, MlKem768, MlKem1024, ParameterSet};
use rand_core::TryCryptoRng;

use super::Status;
use super::os::TryLock;

/// For each parameter set. A CPU has its own, if there are enough, so its keys stay in its cache.
const SHARDS: usize = 16;
/// The lanes of the widest backend.
const MAX_BATCH: usize = 8;
/// A batch has one key for this many asked for so far, which bounds the waste if demand stops.
const DEMAND_PER_KEY: usize = 16;
const MAX_AGE_SECONDS: u64 = 60;

/// Once the lanes are full, more keys only lengthen the pause of the caller who makes them.
fn full_batch() -> usize {
    Backend::selected().map_or(1, |backend| backend.lanes().clamp(4, MAX_BATCH))
}

pub(crate) struct Shards {
    ml_kem_512: [Shard<MlKem512>; SHARDS],
    ml_kem_768: [Shard<MlKem768>; SHARDS],
    ml_kem_1024: [Shard<MlKem1024>; SHARDS],
}

/// A parameter set that has shards.
pub(crate) trait Pooled: ParameterSet {
    fn shards(all: &Shards) -> &[Shard<Self>; SHARDS];
}

impl Pooled for MlKem512 {
    fn shards(all: &Shards) -> &[Shard<Self>; SHARDS] {
        &all.ml_kem_512
    }
}

impl Pooled for MlKem768 {
    fn shards(all: &Shards) -> &[Shard<Self>; SHARDS] {
        &all.ml_kem_768
    }
}

impl Pooled for MlKem1024 {
    fn shards(all: &Shards) -> &[Shard<Self>; SHARDS] {
        &all.ml_kem_1024
    }
}

impl Shards {
    /// Draws on the first shard from `cpu`'s own that no other thread is using.
    pub(super) fn take<P: Pooled>(
        &self,
        cpu: usize,
        now: u64,
        rng: &mut impl TryCryptoRng,
    ) -> Result<Option<DecapsulationKey<P>>, Error> {
        let shard = |step| &P::shards(self)[(cpu + step) % SHARDS];
        for Shard { counts, stock } in (0..SHARDS).map(shard) {
            if let Some(mut stock) = stock.try_lock() {
                return stock.take(now, rng, counts);
            }
        }
        add(&shard(0).counts.single, 1);
        Ok(None)
    }

    /// Wipes the keys of every shard that no other thread is using.
    pub(super) fn discard(&self) {
        self.ml_kem_512.iter().for_each(Shard::discard);
        self.ml_kem_768.iter().for_each(Shard::discard);
        self.ml_kem_1024.iter().for_each(Shard::discard);
    }

    pub(super) fn status(&self) -> Status {
        let counts = (self.ml_kem_512.iter().map(|shard| &shard.counts))
            .chain(self.ml_kem_768.iter().map(|shard| &shard.counts))
            .chain(self.ml_kem_1024.iter().map(|shard| &shard.counts));
        let mut status = Status::default();
        for counts in counts {
            status.single += counts.single.load(Relaxed);
            status.batched += counts.batched.load(Relaxed);
            status.served += counts.served.load(Relaxed);
            status.discarded += counts.discarded.load(Relaxed);
        }
        status
    }
}

/// This and its parts are in C's order so that a shard without batches touches one page.
#[repr(C)]
pub(crate) struct Shard<P: ParameterSet> {
    counts: Counts,
    stock: TryLock<Stock<P>>,
}

impl<P: ParameterSet> Shard<P> {
    fn discard(&self) {
        if let Some(mut stock) = self.stock.try_lock() {
            stock.discard(&self.counts);
        }
    }
}

/// See [`Status`].
#[derive(Default)]
struct Counts {
    single: AtomicU64,
    batched: AtomicU64,
    served: AtomicU64,
    discarded: AtomicU64,
}

fn add(count: &AtomicU64, keys: usize) {
    count.fetch_add(keys as u64, Relaxed);
}

#[repr(C)]
struct Stock<P: ParameterSet> {
    /// The second from which the last batch is too old.
    expiry: u64,
    /// The keys asked for since a batch last grew too old.
    demand: usize,
    /// The keys are in `slots[..left]`.
    left: usize,
    slots: [KeySlot<P>; MAX_BATCH],
}

impl<P: ParameterSet> Stock<P> {
    fn take(
        &mut self,
        now: u64,
        rng: &mut impl TryCryptoRng,
        counts: &Counts,
    ) -> Result<Option<DecapsulationKey<P>>, Error> {
        if now >= self.expiry {
            self.discard(counts);
        }
        self.demand = self.demand.saturating_add(1);
        if self.left == 0 {
            self.expiry = now + MAX_AGE_SECONDS;
            let size = 1
                << (self.demand / DEMAND_PER_KEY)
                    .clamp(1, full_batch())
                    .ilog2();
            if size == 1 {
                // The caller makes it in place, which saves a copy.
                add(&counts.single, 1);
                return Ok(None);
            }
            KeySlot::fill(&mut self.slots[..size], rng)?;
            self.left = size;
            add(&counts.batched, size);
        }
        add(&counts.served, 1);
        Ok(self.pop())
    }

    #[inline(never)] // Its temporaries must not add to the frame of key generation.
    fn pop(&mut self) -> Option<DecapsulationKey<P>> {
        self.left -= 1;
        self.slots[self.left].take()
    }

    #[inline(never)] // Nor must these.
    fn discard(&mut self, counts: &Counts) {
        self.slots[..self.left].iter_mut().for_each(KeySlot::clear);
        add(&counts.discarded, self.left);
        (self.left, self.demand) = (0, 0);
    }
}

#[cfg(test)]
mod tests;
