//! Making one algorithm fail, so that a test can see who depends on it.
//!
//! This needs the feature `faults`, which only dev-dependencies ask for, and a debug build. A fault
//! is an operation and a row's name, as in `verify ML-DSA-44`. A process takes one from
//! `KEMLANE_FAULT`.

#[cfg(all(feature = "faults", debug_assertions))]
pub use armed::*;

#[cfg(not(all(feature = "faults", debug_assertions)))]
#[inline(always)]
pub(crate) fn check(_operation: &str, _algorithm: &str) -> Result<(), crate::error::Cause> {
    Ok(())
}

#[cfg(all(feature = "faults", debug_assertions))]
mod armed {
    use std::cell::RefCell;
    use std::env;

    use crate::error::Cause;

    thread_local! {
        static FAULT: RefCell<String> = env::var("KEMLANE_FAULT").unwrap_or_default().into();
    }

    /// Runs `work` with `fault` on this thread.
    pub fn with<T>(fault: &str, work: impl FnOnce() -> T) -> T {
        let before = FAULT.replace(fault.into());
        let result = work();
        FAULT.set(before);
        result
    }

    pub(crate) fn check(operation: &str, algorithm: &str) -> Result<(), Cause> {
        FAULT.with_borrow(|fault| match fault.split_once(' ') {
            Some(named) if named == (operation, algorithm) => Err(Cause::Planted(fault.clone())),
            _ => Ok(()),
        })
    }
}
