//! The module's linker flags, and what its code must know of the build.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |variable, value| env::var(variable).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_FAMILY", "unix") && !is("CARGO_CFG_TARGET_VENDOR", "apple") {
        // AWS-LC leaves a destructor with each thread that has used it, and the thread would crash
        // on exit if `dlclose` had unmapped that code.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    // For `src/stack/mod.rs`.
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if is("OPT_LEVEL", "3") {
        println!("cargo::rustc-cfg=optimised");
    }
    let is_usual_cpu =
        is("CARGO_CFG_TARGET_ARCH", "x86_64") || is("CARGO_CFG_TARGET_ARCH", "aarch64");
    println!("cargo::rustc-check-cfg=cfg(wraps_libc)");
    if is("CARGO_CFG_TARGET_OS", "linux") && is_usual_cpu {
        println!("cargo::rustc-cfg=wraps_libc");
        // For `src/ffi/cpu_overrides.rs`, and then for `src/stack/waits.rs`.
        let names = "getenv malloc calloc realloc posix_memalign free \
                     pthread_mutex_lock pthread_rwlock_rdlock pthread_rwlock_wrlock";
        for name in names.split(' ') {
            println!("cargo::rustc-link-arg=-Wl,--wrap={name}");
        }
    }
}
