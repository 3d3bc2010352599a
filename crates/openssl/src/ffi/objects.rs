//! Tells libcrypto the object identifiers that it lacks, and that each names a signature and a key.

use std::ffi::{c_char, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Dispatch;
use super::host::{Handle, find};
use crate::catalogue::{ENTRIES, Terms};

type Mark = unsafe extern "C" fn(Handle) -> c_int;
type Add = unsafe extern "C" fn(Handle, *const c_char, *const c_char, *const c_char) -> c_int;

pub(super) struct Objects {
    handle: Handle,
    set_error_mark: Mark,
    pop_error_to_mark: Mark,
    add_sigid: Add,
    create: Add,
    is_done: AtomicBool,
}

// SAFETY: the handle is opaque, and its functions may be called from any thread.
unsafe impl Send for Objects {}
// SAFETY: likewise.
unsafe impl Sync for Objects {}

impl Objects {
    /// # Safety
    /// The arguments must be those of `OSSL_provider_init`.
    pub(super) unsafe fn new(handle: Handle, table: *const Dispatch) -> Option<Self> {
        // SAFETY: `core_dispatch.h` gives these numbers these types.
        unsafe {
            Some(Self {
                handle,
                set_error_mark: find(table, 8)?,
                pop_error_to_mark: find(table, 10)?,
                add_sigid: find(table, 11)?,
                create: find(table, 12)?,
                is_done: AtomicBool::new(false),
            })
        }
    }

    /// Call it when OpenSSL looks for any algorithm. While the provider loads would be too early:
    /// the table of objects loads the default configuration, under a lock that is held then.
    ///
    /// Threads that come at once all do the work, so that none waits. A name that another thread
    /// or provider has taken is no error of the caller's.
    pub(super) fn register(&self, terms: Terms) {
        if self.is_done.load(Acquire) {
            return;
        }
        for entry in ENTRIES.iter().filter_map(|entry| entry.newcomer(terms)) {
            let (handle, oid) = (self.handle, entry.oid.as_ptr());
            // SAFETY: each argument is a string, which OpenSSL copies.
            unsafe {
                (self.set_error_mark)(handle);
                (self.create)(handle, oid, entry.short_name.as_ptr(), entry.title.as_ptr());
                (self.add_sigid)(handle, oid, c"".as_ptr(), oid);
                (self.pop_error_to_mark)(handle);
            }
        }
        self.is_done.store(true, Release);
    }
}
