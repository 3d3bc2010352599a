//! OpenSSL's provider interface, declared by hand from `core.h` and `core_dispatch.h`.
//!
//! The signatures carry most of the safety argument. OpenSSL hands back the pointers that we gave
//! it, to the functions of the same table, so an object comes in as `Option<&T>` and returns to
//! be freed as `Option<Box<T>>`. It shares keys between threads, and those are only ever `&T`.
//! It uses an operation on one thread at a time. A buffer's pointer is valid for its length.
#![allow(unsafe_code)]

mod bio;
mod buffer;
#[cfg(wraps_libc)]
mod cpu_overrides;
mod decoder;
mod encoder;
mod host;
mod kem;
mod key_manager;
mod objects;
mod old_libssl;
mod operations;
mod params;
mod provider;
mod signature;

use std::ffi::{c_int, c_void};

/// `OSSL_DISPATCH`: a function and its number. A table ends with number zero.
#[repr(C)]
#[derive(Clone, Copy)]
struct Dispatch {
    id: c_int,
    function: *const c_void,
}

// SAFETY: it points to code.
unsafe impl Send for Dispatch {}
// SAFETY: likewise.
unsafe impl Sync for Dispatch {}

macro_rules! dispatch {
    ($($id:literal => $function:expr,)*) => {
        [
            $($crate::ffi::Dispatch { id: $id, function: $function as *const _ },)*
            $crate::ffi::Dispatch { id: 0, function: std::ptr::null() },
        ]
    };
}
use dispatch;

/// OpenSSL tells a constructor nothing of the algorithm, so each entry of the catalogue has a table
/// of its own. This gives them all, from a function that is generic over the entry's index.
macro_rules! for_each_entry {
    ($table:ident) => {
        $crate::ffi::for_each_entry!($table:
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59
            60 61 62 63
        )
    };
    ($table:ident: $($entry:literal)*) => { [$($table::<$entry>(),)*] };
}
use for_each_entry;

const ENTRY_TABLES: usize = 64;
const _: () = assert!(crate::catalogue::MAX_ENTRIES <= ENTRY_TABLES);

/// Frees any object of ours. No destructor here can panic.
extern "C" fn free<T>(object: Option<Box<T>>) {
    drop(object);
}
