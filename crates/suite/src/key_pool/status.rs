//! What the pool tells about itself.

use std::fmt;

/// The pool's state, and its counts over all parameter sets.
///
/// A process's first 16 keys bypass the pool and are not counted. Counts start from zero in a
/// forked child and after a release, and stay there while the pool is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Why the pool is off, if it is.
    pub off: Option<Off>,
    /// Keys that callers made for themselves, because demand was low or the pool was busy.
    pub single: u64,
    /// Keys made in batches.
    pub batched: u64,
    /// Of those, the keys handed out.
    pub served: u64,
    /// Of those, the keys wiped unused.
    pub discarded: u64,
}

/// Why every key is made singly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Off {
    /// By `KEMLANE_KEY_POOL=off`, or by [`disable`](super::disable).
    Disabled,
    /// `KEMLANE_KEY_POOL` is neither `on` nor `off`.
    UnknownSetting,
    /// The backend hashes in one lane, so a batch would gain nothing.
    OneLane,
    /// The system gave no memory that is wiped on fork and left out of core dumps.
    Unprotected,
    /// Another thread is mapping or releasing the pool, or was when this process was forked.
    Busy,
    /// The default: neither `KEMLANE_KEY_POOL=on` nor [`enable`](super::enable) has asked for it.
    NotAskedFor,
}

impl fmt::Display for Off {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Disabled => "it was switched off",
            Self::UnknownSetting => "KEMLANE_KEY_POOL is neither \"on\" nor \"off\"",
            Self::OneLane => "the backend hashes in one lane",
            Self::Unprotected => "this system cannot keep it out of forks and core dumps",
            Self::Busy => "it is being mapped or released",
            Self::NotAskedFor => "it was not asked for",
        })
    }
}
