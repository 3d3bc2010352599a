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

pub(super) const STEPS: [Step; 6] = [
    Step::Create,
    Step::Write,
    Step::SyncFile,
    Step::Rename,
    Step::SyncFolder,
    Step::Release,
];

/// Runs `work`, with `hook` called before each step of its writes.
pub(super) fn with<T>(
    hook: impl FnMut(Step) -> io::Result<()> + 'static,
    work: impl FnOnce() -> T,
) -> T {
    HOOK.set(Some(Box::new(hook)));
    let result = work();
    HOOK.set(None);
    result
}

/// A hook that does something before one step.
pub(super) fn at(
    step: Step,
    mut action: impl FnMut() -> io::Result<()>,
) -> impl FnMut(Step) -> io::Result<()> {
    move |now| if now == step { action() } else { Ok(()) }
}
