//! The pool that makes clients' ML-KEM keys in batches. It is off unless asked for.
//!
//! Ask with `KEMLANE_KEY_POOL=on` or [`enable`], and only for a process that is never **cloned
//! from a snapshot**: every clone would hand out the same waiting keys.
//!
//! [`Group::offer`](crate::Group::offer) then draws on it. There is no background thread: the
//! caller that finds the pool empty makes the next batch, and no caller waits for another's.
//! Batches start at one key and grow with demand. A key is handed out once, and never when it is
//! a minute old: the next caller wipes it instead.
//!
//! Waiting keys are in memory that Linux leaves out of core dumps and zeroes in a forked child.
//! Where it does not, the pool stays [off](Off).
//!
//! ```
//! use kemlane_suite::key_pool;
//!
//! key_pool::enable();
//! if let Some(reason) = key_pool::status().off {
//!     eprintln!("keys are made singly: {reason}");
//! }
//! ```

mod os;
mod shard;
mod status;

use std::env;
use std::sync::RwLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, fence};

use kemlane_mlkem::{Backend, DecapsulationKey, Error};

use os::Mapping;
pub(crate) use shard::Pooled;
pub use status::{Off, Status};

/// `None` until the first use, and after a release.
///
/// This lock only keeps the mapping mapped, and is never waited for: a forked child may inherit it
/// held. Keys, counters and the locks on them are all inside the mapping.
static POOL: RwLock<Option<Result<Mapping, Off>>> = RwLock::new(None);
static ENABLED: AtomicBool = AtomicBool::new(false);
static DISABLED: AtomicBool = AtomicBool::new(false);
/// Mapping costs as much as a few keys, so a process that makes few connections is spared it.
static KEYS_BEFORE_MAPPING: AtomicU8 = AtomicU8::new(16);

/// Asks for the pool, in this process and those it forks.
///
/// `KEMLANE_KEY_POOL=off` and [`disable`] overrule it.
pub fn enable() {
    ENABLED.store(true, SeqCst);
}

/// Switches the pool off for good, in this process and those it forks, and [releases](release) it.
///
/// If another thread is making a batch just then, that thread wipes it.
pub fn disable() {
    DISABLED.store(true, SeqCst);
    fence(SeqCst); // With the one in `with_pool`: whoever leaves last sees that it must clean up.
    release();
}

/// Wipes the waiting keys and unmaps the pool. The next offer starts a new one.
///
/// Call it before unloading a shared library that holds this crate. The pool leaves nothing else
/// behind: no thread, thread-local value or fork handler.
///
/// It never waits. While another thread is inside the pool, or was when this process was forked,
/// it wipes the keys that it can reach, and leaves the memory mapped.
pub fn release() {
    let wipe = |pool: &Option<Result<Mapping, Off>>| {
        if let Some(Ok(shards)) = pool {
            shards.discard();
        }
    };
    if let Ok(mut pool) = POOL.try_write() {
        wipe(&pool.take());
    } else if let Ok(pool) = POOL.try_read() {
        wipe(&pool);
    }
}

/// Whether the pool is on, and what it has done. To find out, this maps it if need be.
pub fn status() -> Status {
    with_pool(|shards| shards.status()).unwrap_or_else(|off| Status {
        off: Some(off),
        ..Status::default()
    })
}

/// A fresh key, or `None` if the caller should make its own.
pub(crate) fn take<P: Pooled>() -> Result<Option<DecapsulationKey<P>>, Error> {
    let early = KEYS_BEFORE_MAPPING.fetch_update(SeqCst, SeqCst, |keys| keys.checked_sub(1));
    if early.is_ok() {
        return Ok(None);
    }
    let take = |shards: &Mapping| match os::now() {
        Some(now) => shards.take(os::cpu(), now, &mut getrandom::SysRng),
        None => Ok(None),
    };
    with_pool(take).unwrap_or(Ok(None))
}

fn with_pool<T>(operation: impl FnOnce(&Mapping) -> T) -> Result<T, Off> {
    if DISABLED.load(SeqCst) {
        return Err(Off::Disabled);
    }
    let is_due = |pool: &Option<Result<Mapping, Off>>| match pool {
        Some(Err(Off::NotAskedFor)) => ENABLED.load(SeqCst),
        _ => pool.is_none(),
    };
    if POOL.try_read().is_ok_and(|pool| is_due(&pool))
        && let Ok(mut pool) = POOL.try_write()
        && is_due(&pool)
    {
        *pool = Some(open());
    }
    let result = match POOL.try_read().as_deref() {
        Ok(Some(Ok(shards))) => Ok(operation(shards)),
        Ok(Some(Err(off))) => Err(*off),
        Ok(None) | Err(_) => Err(Off::Busy),
    };
    fence(SeqCst);
    if DISABLED.load(SeqCst) {
        release();
    }
    result
}

fn open() -> Result<Mapping, Off> {
    let setting = env::var_os("KEMLANE_KEY_POOL").unwrap_or_default();
    match &*setting.to_string_lossy().trim().to_ascii_lowercase() {
        "" if !ENABLED.load(SeqCst) => return Err(Off::NotAskedFor),
        "" | "on" => {}
        "off" => return Err(Off::Disabled),
        _ => return Err(Off::UnknownSetting),
    }
    if !Backend::selected().is_ok_and(|backend| backend.lanes() > 1) {
        return Err(Off::OneLane);
    }
    Mapping::new().ok_or(Off::Unprotected)
}
