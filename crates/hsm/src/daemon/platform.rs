//! What the core runs on in a daemon.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use getrandom::SysRng;
use getrandom::rand_core::TryCryptoRng;
use kemlane_device::{Countermeasure, Kind, Platform, Slot, Table};
use kemlane_suite::HostAead;

use crate::store::FileStore;

/// One session's secrets. A connection takes two.
const MAX_SLOTS: usize = 1 << 15;

#[derive(Clone)]
pub(super) struct Process {
    store: Arc<Mutex<FileStore>>,
    /// One user's sessions wait here, so that their logins cannot crowd out another's at the store.
    turn: Arc<Mutex<()>>,
    started: Instant,
    spare_slots: Arc<AtomicUsize>,
    countermeasure: Countermeasure,
    rng: SysRng,
}

impl Process {
    pub(super) fn new(store: FileStore, slots: usize, countermeasure: Countermeasure) -> Self {
        Self {
            store: Arc::new(Mutex::new(store)),
            turn: Arc::default(),
            started: Instant::now(),
            spare_slots: Arc::new(slots.into()),
            countermeasure,
            rng: SysRng,
        }
    }

    pub(super) fn for_another_user(&self) -> Self {
        Self {
            turn: Arc::default(),
            ..self.clone()
        }
    }

    /// For a new session.
    pub(super) fn slots(&self) -> Slots {
        Slots {
            made: Vec::new(),
            spare: self.spare_slots.clone(),
        }
    }
}

impl Platform for Process {
    type Aead = HostAead;
    type Store = FileStore;

    fn kind(&self) -> Kind {
        Kind::Daemon
    }

    fn countermeasure(&self) -> Countermeasure {
        self.countermeasure
    }

    fn rng(&mut self) -> Option<&mut impl TryCryptoRng> {
        Some(&mut self.rng)
    }

    fn now(&mut self) -> u64 {
        UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs())
    }

    fn uptime(&mut self) -> Duration {
        self.started.elapsed()
    }

    fn with_store<T>(&mut self, work: impl FnOnce(&mut FileStore) -> T) -> T {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut self.store.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Slots that are made as they are needed.
pub(super) struct Slots {
    #[expect(clippy::vec_box, reason = "a move would leave a copy of a secret")]
    made: Vec<Box<Slot<HostAead>>>,
    /// What all sessions together may still make.
    spare: Arc<AtomicUsize>,
}

impl Drop for Slots {
    fn drop(&mut self) {
        let count = self.made.drain(..).count();
        self.spare.fetch_add(count, Relaxed);
    }
}

impl Table<HostAead> for Slots {
    fn slot(&mut self, index: u16) -> Option<&mut Slot<HostAead>> {
        let index = usize::from(index);
        if index == self.made.len() && index < MAX_SLOTS {
            (self
                .spare
                .try_update(Relaxed, Relaxed, |it| it.checked_sub(1)))
            .ok()?;
            self.made.push(Box::new(Slot::EMPTY));
        }
        self.made.get_mut(index).map(Box::as_mut)
    }
}
