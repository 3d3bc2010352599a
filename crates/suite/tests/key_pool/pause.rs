//! Holding a thread still in the middle of a refill, at one of its allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::thread;

use crate::{KeyId, draw, draw_until_waiting};

/// Met twice: when the thread has stopped, and when it may go on.
static MEETING: Barrier = Barrier::new(2);

thread_local! {
    static ALLOCATIONS_BEFORE_PAUSE: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Pausing;

#[global_allocator]
static ALLOCATOR: Pausing = Pausing;

// SAFETY: `System` does the allocating.
unsafe impl GlobalAlloc for Pausing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let left = ALLOCATIONS_BEFORE_PAUSE.get();
        ALLOCATIONS_BEFORE_PAUSE.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) {
            MEETING.wait();
            MEETING.wait();
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs `meanwhile` while another thread, `allocations` into a refill, holds this CPU's shard.
/// Returns the keys drawn before, and that thread's.
pub(crate) fn during_refill(allocations: usize, meanwhile: impl FnOnce()) -> Vec<KeyId> {
    let mut keys = draw_until_waiting(0);
    let refiller = thread::spawn(move || {
        ALLOCATIONS_BEFORE_PAUSE.set(Some(allocations));
        draw()
    });
    MEETING.wait();
    meanwhile();
    MEETING.wait();
    keys.push(refiller.join().unwrap());
    keys
}
