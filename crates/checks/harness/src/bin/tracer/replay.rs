//! Makes what is declassified the same for every secret, so that all traces must be equal.
//!
//! One run records each declassified value, and the others have theirs overwritten with it. They
//! compute nonsense from there on, such as a signature that does not verify, by the same path.

use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, ensure};
use kemlane_harness::tracker::{TRACKER, Tracker};

#[derive(Default)]
pub(crate) struct Replay(Mutex<State>);

#[derive(Default)]
struct State {
    public: Vec<u8>,
    /// How much of `public` has been given out. `None` while it is recorded.
    given: Option<usize>,
    outputs: Vec<Vec<u8>>,
}

impl Replay {
    pub(crate) fn install() -> Result<&'static Self> {
        let replay: &Self = Box::leak(Box::default());
        ensure!(TRACKER.set(replay).is_ok(), "there is another tracker");
        Ok(replay)
    }

    pub(crate) fn record<T>(&self, run: impl FnOnce() -> T) -> T {
        *self.state() = State::default();
        run()
    }

    /// Returns the outputs that are meant to be secret, for the caller to see that they vary.
    pub(crate) fn repeat(&self, run: impl FnOnce()) -> Vec<Vec<u8>> {
        self.state().given = Some(0);
        self.state().outputs = Vec::new();
        run();
        // A copy, since the next run overwrites the traced code's heap.
        std::mem::take(&mut self.state().outputs).clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("a panic ends the program")
    }
}

impl Tracker for Replay {
    /// What the generator gave is already different in each run.
    fn classify(&self, _: &mut [u8]) {}

    fn declassify(&self, bytes: &mut [u8]) {
        let State { public, given, .. } = &mut *self.state();
        let Some(given) = given else {
            return public.extend_from_slice(bytes);
        };
        // A run that asks for more than was recorded has left the path, as its trace will show.
        if let Some(recorded) = public.get(*given..*given + bytes.len()) {
            bytes.copy_from_slice(recorded);
        }
        *given += bytes.len();
    }

    fn is_secret(&self, bytes: &[u8]) -> bool {
        self.state().outputs.push(bytes.to_vec());
        true
    }
}
