//! Guarded stacks of our own. They are not thread-local: nothing of ours may run when a thread
//! exits.

use std::cell::Cell;
use std::mem::zeroed;
use std::ptr::{NonNull, null_mut};
use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use corosensei::{ScopedCoroutine, Yielder};
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

use super::Need;
use crate::error::{Reason, Result};

pub(super) const COUNT: usize = 128;

/// A cache line each. No lock here is waited for, since a forked child may inherit it held.
#[repr(align(64))]
struct Slot(Mutex<Option<DefaultStack>>);

static SLOTS: [Slot; COUNT] = [const { Slot(Mutex::new(None)) }; _];

pub(super) fn run<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (before, from) = SLOTS.split_at(cpu() % COUNT);
    let mut slots = from.iter().chain(before);
    let mut free = slots.find_map(|slot| slot.0.try_lock().ok());
    let mut temporary = None;
    let stack = match free.as_deref_mut().unwrap_or(&mut temporary) {
        Some(stack) => stack,
        // Only the pages that are touched take memory.
        empty => empty.insert(DefaultStack::new(Need::GREATEST.0).map_err(|error| {
            Reason::Internal.because(format_args!("cannot map a stack: {error}"))
        })?),
    };
    let held = HeldSignals::new();
    let trip = ScopedCoroutine::with_stack(stack, |yielder, ()| {
        let way = WayHome {
            yielder,
            held: &held,
        };
        let _earlier = Restore(WAY_HOME.replace(Some(NonNull::from(&way).cast())));
        work()
    });
    let result = trip.scope(|mut trip| trip.resume(())).as_return();
    result.expect("the work never suspends itself")
}

#[cfg_attr(not(wraps_libc), allow(dead_code))]
struct WayHome<'a> {
    yielder: &'a Yielder<(), ()>,
    held: &'a HeldSignals,
}

thread_local! {
    /// Set only while the thread is on a spare stack, whose first frame holds the value.
    static WAY_HOME: Cell<Option<NonNull<WayHome<'static>>>> = const { Cell::new(None) };
}

struct Restore(Option<NonNull<WayHome<'static>>>);

impl Drop for Restore {
    fn drop(&mut self) {
        WAY_HOME.set(self.0);
    }
}

/// Runs `call` on the stack that the thread came from, and lets signals in meanwhile.
#[cfg(wraps_libc)]
#[allow(unsafe_code)]
pub(super) fn at_home<T>(call: impl FnOnce() -> T + Send) -> T {
    let Some(way) = WAY_HOME.take() else {
        return call();
    };
    let _later = Restore(Some(way));
    // SAFETY: `run` takes the pointer back before the frame that it points into ends.
    let &WayHome { yielder, held } = unsafe { way.as_ref() };
    yielder.on_parent_stack(|| {
        held.let_in();
        let result = call();
        // `held` has the mask to go back to.
        std::mem::forget(HeldSignals::new());
        result
    })
}

/// Unmaps the stacks that are idle.
pub(crate) fn release() {
    for mut stack in SLOTS.iter().filter_map(|slot| slot.0.try_lock().ok()) {
        *stack = None;
    }
}

/// Makes signals wait until the thread is back on its stack. A collector stops a thread with one,
/// and scans from where its handler runs. This holds the mask to go back to.
struct HeldSignals(libc::sigset_t);

#[allow(unsafe_code)]
impl HeldSignals {
    fn new() -> Self {
        // SAFETY: zero is a valid set, and both are writable.
        unsafe {
            let (mut held, mut before) = (zeroed(), zeroed());
            libc::sigfillset(&mut held);
            // A fault cannot wait: blocked, it would kill the process without its handler.
            for fault in [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
                libc::sigdelset(&mut held, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before);
            Self(before)
        }
    }

    fn let_in(&self) {
        // SAFETY: the set is valid, and the old one may go untold.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        self.let_in();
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
