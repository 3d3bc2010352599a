//! Sharing the cores among slow signatures, and shedding what they cannot take.
//!
//! The newest waiter goes first. In order of arrival, overload would make every client wait until
//! it had given up, and all the work would be for nobody.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

/// The work that may wait for each core: half the default `--handshake-timeout`.
const MAX_BACKLOG: Duration = Duration::from_secs(5);
/// However slow the signatures are.
const MIN_WAITERS_PER_CORE: usize = 2;

/// More signatures are asked for than the cores or a token can make.
#[derive(Debug, thiserror::Error)]
#[error("more handshakes need a slow signature than can be made in time")]
pub(crate) struct Busy;

pub(crate) struct Turns {
    cores: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    taken: usize,
    /// The oldest first.
    waiting: VecDeque<oneshot::Sender<Turn>>,
    /// The time of the last signature.
    cost: Duration,
}

/// A core, until this is dropped.
pub(crate) struct Turn(Arc<Turns>);

impl Turns {
    pub(crate) fn new(cores: usize) -> Self {
        let state = Mutex::default();
        Self { cores, state }
    }

    pub(crate) async fn take(self: &Arc<Self>) -> Result<Turn, Busy> {
        let (sender, turn) = oneshot::channel();
        {
            let mut state = self.state();
            if state.taken < self.cores {
                state.taken += 1;
                return Ok(Turn(self.clone()));
            }
            state.waiting.retain(|waiter| !waiter.is_closed());
            state.waiting.push_back(sender);
            let each = MAX_BACKLOG.div_duration_f64(state.cost) as usize;
            let room = each.max(MIN_WAITERS_PER_CORE).saturating_mul(self.cores);
            let excess = state.waiting.len().saturating_sub(room);
            state.waiting.drain(..excess);
        }
        turn.await.map_err(|_| Busy)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn {
    pub(crate) fn signed_in(self, cost: Duration) {
        self.0.state().cost = cost;
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.waiting.retain(|waiter| !waiter.is_closed());
        let next = state.waiting.pop_back();
        state.taken -= usize::from(next.is_none());
        drop(state);
        // If that waiter has just left, dropping its turn passes it on.
        drop(next.map(|waiter| waiter.send(Self(self.0.clone()))));
    }
}

#[cfg(test)]
mod tests {
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    fn poll<F: Future>(future: &mut Pin<Box<F>>) -> Poll<F::Output> {
        (future.as_mut()).poll(&mut Context::from_waker(Waker::noop()))
    }

    #[tokio::test]
    async fn the_newest_goes_first_and_what_cannot_be_signed_in_time_is_shed_at_once() {
        let turns = Arc::new(Turns::new(1));
        turns.take().await.unwrap().signed_in(MAX_BACKLOG / 4);
        let first = turns.take().await.unwrap();
        let mut waiters: Vec<_> = (0..6).map(|_| Box::pin(turns.take())).collect();
        assert!(waiters.iter_mut().all(|it| poll(it).is_pending()));
        for mut shed in waiters.drain(..2) {
            assert!(matches!(poll(&mut shed), Poll::Ready(Err(Busy))));
        }

        drop((waiters.pop(), first));
        while let Some(newest) = waiters.pop() {
            assert!(waiters.iter_mut().all(|it| poll(it).is_pending()));
            newest.await.unwrap();
        }
        assert_eq!(turns.state().taken, 0);
    }
}
