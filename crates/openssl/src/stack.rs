//! Stacks of our own, on which all cryptography runs.
//!
//! An OpenSSL async job has 32 KiB with no guard page, shared with libssl, and ML-DSA needs up to
//! 116 KiB. A provider cannot ask whether it is in a job, and switching takes nanoseconds, so we
//! always switch. The stacks are not thread-local: nothing of ours may run when a thread exits.

use std::sync::Mutex;

use corosensei::stack::DefaultStack;

use crate::error::{Reason, Result};

/// Enough for an unoptimised build. Only the pages that are touched take memory.
const SIZE: usize = 512 * 1024;

/// A cache line each. No lock here is waited for, since a forked child may inherit it held.
#[repr(align(64))]
struct Slot(Mutex<Option<DefaultStack>>);

static SLOTS: [Slot; 128] = [const { Slot(Mutex::new(None)) }; _];

pub(crate) fn run<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (before, from) = SLOTS.split_at(cpu() % SLOTS.len());
    let mut slots = from.iter().chain(before);
    let mut free = slots.find_map(|slot| slot.0.try_lock().ok());
    let mut temporary = None;
    let stack = match free.as_deref_mut().unwrap_or(&mut temporary) {
        Some(stack) => stack,
        empty => empty.insert(DefaultStack::new(SIZE).map_err(|error| {
            Reason::Internal.because(format_args!("cannot map a stack: {error}"))
        })?),
    };
    corosensei::on_stack(stack, work)
}

/// Unmaps the stacks that are idle.
pub(crate) fn release() {
    for mut stack in SLOTS.iter().filter_map(|slot| slot.0.try_lock().ok()) {
        *stack = None;
    }
}

/// A core that keeps to one stack finds it in its cache.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn cpu() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sched_getcpu() }.try_into().unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
fn cpu() -> usize {
    0
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::thread;

    use super::*;

    #[test]
    fn work_may_need_more_than_the_callers_stack() {
        #[inline(never)]
        fn hungry() -> Result<u8> {
            Ok(black_box(&mut [7; 150_000])[149_999])
        }
        let small = thread::Builder::new().stack_size(32 * 1024);
        let result = small.spawn(|| run(hungry)).unwrap().join().unwrap();
        assert_eq!(result.unwrap(), 7);
    }

    #[test]
    fn there_is_a_stack_when_every_slot_is_taken() {
        fn nest(depth: usize) -> Result<usize> {
            match depth {
                0 => Ok(0),
                _ => run(|| Ok(nest(depth - 1)? + 1)),
            }
        }
        assert_eq!(nest(SLOTS.len() + 2).unwrap(), SLOTS.len() + 2);
    }
}
