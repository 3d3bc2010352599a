//! Room on a stack for the cryptography.
//!
//! An OpenSSL async job has 32 KiB with no guard page, shared with libssl, and only ML-DSA
//! fits. But a runtime may count on finding a thread on its stack, as Boehm's collector does.
//! So work moves to a spare stack only when the caller's is not known to have room.

#[cfg(target_os = "linux")]
mod own;
mod spare;
#[cfg(test)]
mod tests;
#[cfg(wraps_libc)]
mod waits;

pub(crate) use spare::release;

use crate::error::Result;

/// The stack that any operation of an algorithm may take, with room for a signal's handler.
///
/// `cargo xtask openssl` tries each on threads of every size.
#[derive(Clone, Copy)]
pub(crate) struct Need(usize);

impl Need {
    /// It fits an async job's stack beside libssl, as ML-DSA does, so it never moves.
    pub(crate) const LITTLE: Self = Self(0);
    /// With any curve.
    pub(crate) const ML_KEM: Self = Self::when_optimised(64 * 1024);
    /// HQC overwrites 384 KiB.
    pub(crate) const MOST: Self = Self(512 * 1024);
    /// Decoding a Falcon private key, as any signature may, overwrites up to 768 KiB.
    pub(crate) const FALCON_KEY: Self = Self(1024 * 1024);
    /// The size of a spare stack.
    const GREATEST: Self = Self::FALCON_KEY;

    const fn when_optimised(bytes: usize) -> Self {
        match cfg!(optimised) {
            true => Self(bytes),
            false => Self::MOST,
        }
    }
}

/// Signals may wait for `work`, which is long only where it hashes a long message or signs with
/// SLH-DSA.
pub(crate) fn run<T>(Need(need): Need, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let room = cfg_select! {
        target_os = "linux" => own::room(),
        _ => 0,
    };
    match room >= need {
        true => in_own_frame(work),
        false => spare::run(work),
    }
}

/// Inlined, the work's variables would lie on the caller's stack even when that is too small.
#[inline(never)]
fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
    work()
}
