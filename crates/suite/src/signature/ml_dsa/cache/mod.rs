//! The public keys that this process keeps meeting, such as a CA's, with their matrices.
//!
//! It holds keys, never verdicts: at most 32, which is 2.2 MiB if all are ML-DSA-87's. A key is
//! parsed only from its second valid signature on, so one that is met once costs just a lookup.
//! No lock is waited for, since a forked child may inherit it held. A busy slot is a miss.

#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use kemlane_mldsa::batch::Claim;
use kemlane_mldsa::{Error, Message, ParameterSet, VerifyingKey};

const SLOTS: usize = 32;
const SIGHTINGS: usize = 512;
/// The candidates that a slot turns away after each use of its key. They try the slots in turn, so
/// a key stays until 480 have come without a use, and a flood has one key in 16 parsed.
const CREDIT: u8 = 15;

pub(super) static CACHE: Cache = Cache::new();

/// A parsed key of any set.
pub(super) trait Parsed: Send + Sync {
    fn as_bytes(&self) -> &[u8];
    fn verify(&self, message: Message, signature: &[u8]) -> Result<(), Error>;
    fn claim<'a>(&'a self, message: &'a [u8], signature: &'a [u8]) -> Claim<'a>;
}

impl<P: ParameterSet> Parsed for VerifyingKey<P> {
    fn as_bytes(&self) -> &[u8] {
        self.as_bytes().as_ref()
    }

    fn verify(&self, message: Message, signature: &[u8]) -> Result<(), Error> {
        self.verify(message, signature)
    }

    fn claim<'a>(&'a self, message: &'a [u8], signature: &'a [u8]) -> Claim<'a> {
        Claim::parsed(self, message, signature)
    }
}

/// The atomics are hints, on which no verdict depends.
pub(super) struct Cache {
    /// Of each slot's key. They lie apart from the locks, which every hit writes to.
    tags: [AtomicU64; SLOTS],
    slots: [Slot; SLOTS],
    /// The tags of keys that have verified a signature lately.
    sightings: [AtomicU64; SIGHTINGS],
    candidates: AtomicUsize,
}

/// A cache line each.
#[repr(align(64))]
struct Slot {
    key: RwLock<Option<Arc<dyn Parsed>>>,
    credit: AtomicU8,
}

impl Cache {
    const fn new() -> Self {
        Self {
            tags: [const { AtomicU64::new(0) }; _],
            slots: [const {
                Slot {
                    key: RwLock::new(None),
                    credit: AtomicU8::new(0),
                }
            }; _],
            sightings: [const { AtomicU64::new(0) }; _],
            candidates: AtomicUsize::new(0),
        }
    }

    /// The parsed key with exactly these bytes.
    pub(super) fn find(&self, key: &[u8]) -> Option<Arc<dyn Parsed>> {
        let tag = tag_of(key);
        let slots = self.tags.iter().zip(&self.slots);
        let mut likely = slots.filter(|(own, _)| own.load(Relaxed) == tag);
        likely.find_map(|(_, slot)| {
            let parsed = slot.key.try_read().ok()?.clone();
            let parsed = parsed.filter(|parsed| parsed.as_bytes() == key)?;
            slot.credit.store(CREDIT, Relaxed);
            Some(parsed)
        })
    }

    /// Takes note of a key that has verified a signature, and calls `parse` if it is to be kept.
    pub(super) fn offer(&self, key: &[u8], parse: impl FnOnce() -> Option<Arc<dyn Parsed>>) {
        let tag = tag_of(key);
        if self.sightings[tag as usize % SIGHTINGS].swap(tag, Relaxed) != tag {
            return;
        }
        let place = self.candidates.fetch_add(1, Relaxed) % SLOTS;
        let slot = &self.slots[place];
        let spend = |credit: u8| Some(credit.checked_sub(1).unwrap_or(CREDIT));
        if slot.credit.fetch_update(Relaxed, Relaxed, spend) == Ok(0)
            && let Some(parsed) = parse()
            && let Ok(mut kept) = slot.key.try_write()
        {
            *kept = Some(parsed);
            self.tags[place].store(tag, Relaxed);
        }
    }

    pub(super) fn clear(&self) {
        for slot in &self.slots {
            if let Ok(mut kept) = slot.key.try_write() {
                *kept = None;
                slot.credit.store(0, Relaxed);
            }
        }
    }
}

/// The start of ρ, which is random in an honest key. A peer that copies another key's gains only
/// what it could by signing twice.
fn tag_of(key: &[u8]) -> u64 {
    key.first_chunk()
        .map_or(0, |start| u64::from_le_bytes(*start))
}
