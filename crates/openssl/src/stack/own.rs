//! How much is left of the stack that the thread was born with.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

/// Linux's usual limit. With none at all, the heap may grow into the space below the stack.
const MOST_OF_THE_FIRST_STACK: libc::rlim_t = 8 << 20;

thread_local! {
    /// It has no destructor: nothing of ours may run when a thread exits.
    static BOUNDS: OnceCell<Range<usize>> = const { OnceCell::new() };
}

/// The bytes below this frame. None on another stack, such as an async job's or a coroutine's,
/// whose size nobody tells.
pub(super) fn room() -> usize {
    let bounds = BOUNDS.with(|bounds| bounds.get_or_init(find_bounds).clone());
    let here = (&raw const bounds).addr();
    match bounds.contains(&here) {
        true => here - bounds.start,
        false => 0,
    }
}

fn find_bounds() -> Range<usize> {
    // SAFETY: neither call has preconditions.
    let is_first = unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() };
    let bounds = if is_first { of_process() } else { of_thread() };
    bounds.unwrap_or_default()
}

/// For the first thread, `pthread_getattr_np` would parse /proc/self/maps, which is slow and may
/// be out of reach. The bytes of `AT_RANDOM` lie above every frame. The arguments lie above them,
/// and take at most a quarter of the limit or 128 KiB (execve(2)).
fn of_process() -> Option<Range<usize>> {
    let mut limit = MaybeUninit::uninit();
    // SAFETY: `getrlimit` fills the limit if it succeeds, and `getauxval` has no preconditions.
    let (limit, top) = unsafe {
        succeeded(libc::getrlimit(libc::RLIMIT_STACK, limit.as_mut_ptr()))?;
        let top = libc::getauxval(libc::AT_RANDOM);
        (limit.assume_init().rlim_cur, top as usize)
    };
    let limit = limit.min(MOST_OF_THE_FIRST_STACK) as usize;
    let size = limit.checked_sub(limit / 4 + 128 * 1024)?;
    Some(top.checked_sub(size)?..top)
}

fn of_thread() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (attributes, mut bottom, mut size) = (attributes.as_mut_ptr(), null_mut(), 0);
    // SAFETY: the first call fills the attributes, which are then read, and destroyed once.
    unsafe {
        succeeded(libc::pthread_getattr_np(libc::pthread_self(), attributes))?;
        let status = libc::pthread_attr_getstack(attributes, &mut bottom, &mut size);
        libc::pthread_attr_destroy(attributes);
        succeeded(status)?;
    }
    Some(bottom.addr()..bottom.addr() + size)
}

fn succeeded(status: libc::c_int) -> Option<()> {
    (status == 0).then_some(())
}
