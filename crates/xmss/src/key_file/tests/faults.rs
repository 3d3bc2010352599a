//! Stops or fails a write at a chosen step, on this thread alone.

use std::boxed::Box;
use std::cell::RefCell;
use std::io;

use crate::key_file::store::Step;

type Hook = Box<dyn FnMut(Step) -> io::Result<()>>;

std::thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

pub(in crate::key_file) fn before(step: Step) -> io::Result<()> {
    HOOK.with_borrow_mut(|hook| hook.as_mut().map_or(Ok(()), |hook| hook(step)))
}
