//! The pool's memory, a lock that can live there, and its clock.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::shard::Shards;

pub(super) use system::{cpu, now};

/// [`Shards`] in memory that is zeroed in a forked child and left out of core dumps.
pub(super) struct Mapping(NonNull<Shards>);

// SAFETY: a mapping owns its shards as a `Box` would, and they are `Send`.
unsafe impl Send for Mapping where Shards: Send {}
// SAFETY: as above, and they are `Sync`.
unsafe impl Sync for Mapping where Shards: Sync {}

impl Mapping {
    pub(super) fn new() -> Option<Self> {
        system::map_protected(size_of::<Shards>()).map(|start| Self(start.cast()))
    }
}

impl Deref for Mapping {
    type Target = Shards;

    fn deref(&self) -> &Shards {
        // SAFETY: the pages are ours until `drop`, and large and aligned enough. Shards are made of
        // integers, flags and `KeySlot`s, for all of which zero is valid, and all inside cells.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is what `new` mapped, and every borrow of it has ended.
        unsafe { system::unmap(self.0.cast(), size_of::<Shards>()) }
    }
}

/// A lock that is never waited for, and is open when zeroed. `Mutex` does not promise the latter.
#[repr(C)]
pub(super) struct TryLock<T> {
    locked: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the one guard reaches the value.
unsafe impl<T: Send> Sync for TryLock<T> {}

impl<T> TryLock<T> {
    pub(super) fn try_lock(&self) -> Option<Guard<'_, T>> {
        (!self.locked.swap(true, Acquire)).then(|| Guard(self, PhantomData))
    }
}

pub(super) struct Guard<'a, T>(&'a TryLock<T>, PhantomData<&'a mut T>);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.0.locked.store(false, Release);
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{c_int, c_void};
    use std::ptr::{self, NonNull};

    use libc::{MADV_DONTDUMP, MADV_NOHUGEPAGE, MADV_WIPEONFORK, MAP_PRIVATE, MAP_SHARED};

    pub(super) fn map_protected(len: usize) -> Option<NonNull<c_void>> {
        // Some emulators and sandboxes accept any advice and ignore it. A kernel that implements
        // this one refuses it for shared memory (madvise(2)), so only then does its yes count.
        let shared = map(1, MAP_SHARED)?;
        // SAFETY: the page is ours, and nothing refers to it.
        let accepts_anything = unsafe {
            let accepted = libc::madvise(shared.as_ptr(), 1, MADV_WIPEONFORK) == 0;
            unmap(shared, 1);
            accepted
        };
        if accepts_anything {
            return None;
        }

        let start = map(len, MAP_PRIVATE)?;
        // SAFETY: the pages are ours, and no advice below changes what this process sees in them.
        let advise = |advice| unsafe { libc::madvise(start.as_ptr(), len, advice) == 0 };
        if !(advise(MADV_WIPEONFORK) && advise(MADV_DONTDUMP)) {
            // SAFETY: nothing refers to the pages yet.
            unsafe { unmap(start, len) };
            return None;
        }
        // Most shards are never touched. A kernel that refuses this has no huge pages.
        advise(MADV_NOHUGEPAGE);
        Some(start)
    }

    fn map(len: usize, sharing: c_int) -> Option<NonNull<c_void>> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = sharing | libc::MAP_ANONYMOUS;
        // SAFETY: new memory, at an address of the kernel's choice, overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, access, flags, -1, 0) };
        NonNull::new(start).filter(|_| start != libc::MAP_FAILED)
    }

    /// # Safety
    ///
    /// The range is a whole mapping, which is not used again.
    pub(super) unsafe fn unmap(start: NonNull<c_void>, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start.as_ptr(), len) };
    }

    /// Seconds since boot. Unlike `Instant`, this counts time spent suspended.
    pub(crate) fn now() -> Option<u64> {
        let mut time = libc::timespec::default();
        // SAFETY: `time` is writable.
        let failed = unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) } != 0;
        time.tv_sec.try_into().ok().filter(|_| !failed)
    }

    /// The CPU that this thread was on a moment ago.
    pub(crate) fn cpu() -> usize {
        // SAFETY: it has no preconditions.
        unsafe { libc::sched_getcpu() }.try_into().unwrap_or(0)
    }
}

/// No mapping is ever made, so the pool is off.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::ffi::c_void;
    use std::ptr::NonNull;

    pub(super) fn map_protected(_: usize) -> Option<NonNull<c_void>> {
        None
    }

    pub(super) unsafe fn unmap(_: NonNull<c_void>, _: usize) {}

    pub(crate) fn now() -> Option<u64> {
        None
    }

    pub(crate) fn cpu() -> usize {
        0
    }
}
