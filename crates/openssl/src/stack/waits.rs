//! The C library's calls that may wait for another thread, such as the allocator's.
//!
//! A collector may have stopped that thread with the lock in hand, and will not let it go before it
//! has stopped ours. So the linker sends this module's calls here, to be made where signals arrive.
#![allow(unsafe_code)]

use std::arch::global_asm;
use std::ffi::c_int;

use super::spare::at_home;

/// `build.rs` lists the same names. A pointer is passed on untouched, as a `usize`.
macro_rules! wrap {
    ($(fn $name:ident($($argument:ident),*) -> $result:ty;)*) => {$(
        // A symbol defined in Rust would be exported.
        global_asm!(
            concat!(".globl __wrap_", stringify!($name)),
            ".balign 4",
            concat!("__wrap_", stringify!($name), ":"),
            cfg_select! { target_arch = "x86_64" => "jmp {}", _ => "b {}" },
            sym $name,
        );

        unsafe extern "C" fn $name($($argument: usize),*) -> $result {
            unsafe extern "C" {
                #[link_name = concat!("__real_", stringify!($name))]
                fn real($($argument: usize),*) -> $result;
            }
            // SAFETY: these are the arguments that the caller meant for it.
            at_home(move || unsafe { real($($argument),*) })
        }
    )*};
}

wrap! {
    fn malloc(size) -> usize;
    fn calloc(count, size) -> usize;
    fn realloc(block, size) -> usize;
    fn posix_memalign(block, alignment, size) -> c_int;
    fn free(block) -> ();
    fn pthread_mutex_lock(lock) -> c_int;
    fn pthread_rwlock_rdlock(lock) -> c_int;
    fn pthread_rwlock_wrlock(lock) -> c_int;
}
