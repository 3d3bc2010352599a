//! A heap for the traced code, which gives out the same addresses in every run.
//!
//! It also keeps that code out of `malloc`, which the translator may call between any two blocks.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const SIZE: usize = 128 << 20;

static mut ARENA: [u8; SIZE] = [0; SIZE];
static USED: AtomicUsize = AtomicUsize::new(0);
static IS_ON: AtomicBool = AtomicBool::new(false);

/// Gives the arena out again. Nothing in it may be used afterwards.
pub(crate) fn reset() {
    USED.store(0, Relaxed);
}

/// Says whether what is allocated from now on goes in the arena.
pub(crate) fn use_arena(is_on: bool) {
    IS_ON.store(is_on, Relaxed);
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: the program has one thread, and no two blocks overlap between one reset and the next.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_ON.load(Relaxed) {
            // SAFETY: the caller's promises are passed on.
            return unsafe { System.alloc(layout) };
        }
        let arena = (&raw mut ARENA).cast::<u8>();
        let used = USED.load(Relaxed);
        let start = used + arena.wrapping_add(used).align_offset(layout.align());
        if start + layout.size() > SIZE {
            return ptr::null_mut();
        }
        USED.store(start + layout.size(), Relaxed);
        arena.wrapping_add(start)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if block.addr().wrapping_sub((&raw const ARENA).addr()) >= SIZE {
            // SAFETY: it is not in the arena, so it came from the system.
            unsafe { System.dealloc(block, layout) };
        }
    }
}
