//! OpenSSL's provider interface, declared by hand from `core.h` and `core_dispatch.h`.
//!
//! The signatures carry most of the safety argument. OpenSSL hands back the pointers that we gave
//! it, to the functions of the same table, so an object comes in as `Option<&T>` and returns to
//! be freed as `Option<Box<T>>`. It shares keys between threads, and those are only ever `&T`.
//! It uses an operation on one thread at a time. A buffer's pointer is valid for its length.
#![allow(unsafe_code)]

mod buffer;
#[cfg(wraps_libc)]
mod cpu_overrides;
mod host;
mod kem;
mod key_manager;
mod old_libssl;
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

/// Frees any object of ours. No destructor here can panic.
extern "C" fn free<T>(object: Option<Box<T>>) {
    drop(object);
}
