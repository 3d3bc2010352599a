//! Wiping the stack after code that does not.

use zeroize::zeroize_stack;

/// Runs `work`, then overwrites the `DEPTH` bytes of stack in which it may have left secrets.
pub(crate) fn wiping_stack<const DEPTH: usize, T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let result = in_own_frame(work);
    zeroize_stack::<DEPTH>();
    result
}
