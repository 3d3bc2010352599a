//! Secrets that wipe on drop and never print.

use core::fmt;
use core::hint::black_box;
use core::ops::{Deref, DerefMut};

use crate::Stored;

/// Plain data with an all-zero value.
pub trait Zero: Copy {
    /// All bytes zero.
    const ZERO: Self;
}

impl Zero for u8 {
    const ZERO: Self = 0;
}

impl Zero for i16 {
    const ZERO: Self = 0;
}

impl Zero for u32 {
    const ZERO: Self = 0;
}

impl Zero for u64 {
    const ZERO: Self = 0;
}

impl<T: Zero, const N: usize> Zero for [T; N] {
    const ZERO: Self = [T::ZERO; N];
}

/// Secret data, which is wiped when dropped.
pub struct Secret<T: Zero>(T);

impl<T: Zero> Secret<T> {
    /// All bytes zero.
    pub const ZERO: Self = Self(T::ZERO);
}

impl<T: Zero> Clone for Secret<T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }

    fn clone_from(&mut self, source: &Self) {
        self.0 = source.0;
    }
}

impl<T: Zero> Deref for Secret<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Zero> DerefMut for Secret<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Zero> Drop for Secret<T> {
    #[inline]
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Secret bytes that are handed to the caller.
pub struct Held<T: Zero>(Stored<Secret<T>>);

impl<T: Zero> Held<T> {
    /// All bytes zero.
    pub fn zero() -> Self {
        // An allocation of known zeros becomes `calloc`, which skips glibc's cache of small blocks.
        Self(Stored::new(|| match size_of::<T>() {
            ..=64 => Secret(black_box(T::ZERO)),
            _ => Secret::ZERO,
        }))
    }
}

impl<T: Zero> Clone for Held<T> {
    fn clone(&self) -> Self {
        Self(Stored::copy_of(&self.0, || Secret::ZERO))
    }
}

impl<T: Zero> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Zero> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Zero> fmt::Debug for Held<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<redacted>")
    }
}

/// Zeroes `value` by one `memset`. `Zeroize` stores element by element, which for a polynomial
/// takes longer than the arithmetic.
#[inline(always)]
pub fn wipe<T: Zero>(value: &mut T) {
    *value = T::ZERO;
    zeroize::optimization_barrier(value);
}

/// Runs `work`, then overwrites the `DEPTH` bytes of stack in which it may have left secrets.
pub fn wiping_stack<const DEPTH: usize, T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let result = in_own_frame(work);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

/// Says that `bytes` are public from here on, so code may branch on them. Each call gives its reason.
///
/// It does nothing, but in the build that `cargo xtask constant-time` runs under Valgrind.
#[inline(always)]
pub fn declassify(bytes: &mut [u8]) {
    #[cfg(kemlane_taint)]
    #[allow(unsafe_code)]
    // SAFETY: the harness that is built with this `cfg` defines the symbol, with this signature.
    unsafe extern "Rust" {
        safe fn kemlane_declassify(bytes: &mut [u8]);
    }
    #[cfg(not(kemlane_taint))]
    let kemlane_declassify = |_| ();
    kemlane_declassify(bytes);
}
