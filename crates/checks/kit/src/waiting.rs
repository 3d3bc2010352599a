//! Waiting for what nothing announces.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// For one step of a program that is running, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Looks again and again, for as long as [`PATIENCE`] lasts.
pub fn wait_for<T>(what: &str, look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    poll(PATIENCE, look)?.with_context(|| format!("waited in vain for {what}"))
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) -> Result<()> {
    wait_for(what, || Ok(done().then_some(())))
}

/// The pauses grow with the wait, so that a short one ends promptly and a long one costs little.
pub(crate) fn poll<T>(
    limit: Duration,
    mut look: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    let start = Instant::now();
    loop {
        let (found, waited) = (look()?, start.elapsed());
        if found.is_some() || waited >= limit {
            return Ok(found);
        }
        sleep((waited / 8).clamp(Duration::from_micros(200), Duration::from_millis(10)));
    }
}
