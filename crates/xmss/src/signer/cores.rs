//! Sharing independent pieces of work among the cores.

/// Calls `work` on every piece. `progress` runs on this thread, and hears how many are done.
#[cfg(feature = "std")]
pub(super) fn for_each<T>(
    pieces: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
    progress: &mut dyn FnMut(usize),
) {
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::thread;

    let total = pieces.len();
    let (pieces, done) = (Mutex::new(pieces), AtomicUsize::new(0));
    let work_on_one = || {
        let piece = pieces.lock().expect("taking a piece cannot panic").next()?;
        work(piece);
        Some(done.fetch_add(1, Relaxed) + 1)
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..cores.min(total) {
            // If a thread cannot start, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, || while work_on_one().is_some() {});
        }
        while let Some(done) = work_on_one() {
            progress(done);
        }
    });
    progress(total);
}

#[cfg(not(feature = "std"))]
pub(super) fn for_each<T>(
    pieces: impl Iterator<Item = T>,
    work: impl Fn(T),
    progress: &mut dyn FnMut(usize),
) {
    for (done, piece) in (1..).zip(pieces) {
        work(piece);
        progress(done);
    }
}
