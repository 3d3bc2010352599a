//! Gathering one step of the handshakes that are ready at once.
//!
//! A handshake leaves its job here and lets the runtime's other ready tasks run. Whichever comes
//! back first does its own job and the oldest others, within that one poll. So there is no timer
//! and no leader: a handshake that is dropped, or never polled again, holds up nobody.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::yield_now;

use super::Batching;

pub(super) struct Queue<I, O> {
    state: Mutex<State<I, O>>,
    sleepers: Arc<Sleepers>,
}

struct State<I, O> {
    /// By ticket, and so the oldest first.
    waiting: VecDeque<Job<I, O>>,
    last_ticket: u64,
    /// One thread's part of the jobs that were waiting when the last one came.
    batch_len: usize,
}

struct Job<I, O> {
    ticket: u64,
    input: I,
    reply: oneshot::Sender<O>,
}

impl<I, O> Default for Queue<I, O> {
    fn default() -> Self {
        let state = State {
            waiting: VecDeque::new(),
            last_ticket: 0,
            batch_len: 1,
        };
        Self {
            state: Mutex::new(state),
            sleepers: Arc::default(),
        }
    }
}

impl<I, O> Queue<I, O> {
    /// `work` gives an output for each input, in order. `None` means that it panicked in another task.
    pub(super) async fn run(&self, input: I, work: impl FnOnce(Vec<I>) -> Vec<O>) -> Option<O> {
        let (reply, mut output) = oneshot::channel();
        let place = self.join(input, reply);

        // tokio ends a yield once a thread has run out of tasks, or is due to look for I/O.
        let (mut pause, mut has_paused) = (pin!(yield_now()), false);
        let done_by_another = poll_fn(|cx| match Pin::new(&mut output).poll(cx) {
            Poll::Ready(output) => Poll::Ready(Some(output)),
            Poll::Pending if mem::replace(&mut has_paused, true) => Poll::Ready(None),
            Poll::Pending => {
                lock(&self.sleepers.0).push(cx.waker().clone());
                let everyone = Waker::from(self.sleepers.clone());
                let paused = pause.as_mut().poll(&mut Context::from_waker(&everyone));
                paused.map(|()| None)
            }
        });
        if let Some(output) = done_by_another.await {
            return output.ok();
        }

        let jobs = place.take_batch().into_iter();
        let (inputs, replies): (Vec<_>, Vec<_>) = jobs.map(|job| (job.input, job.reply)).unzip();
        if !inputs.is_empty() {
            for (reply, output) in replies.into_iter().zip(work(inputs)) {
                // If that handshake has just been dropped, so is its output.
                reply.send(output).ok();
            }
        }
        output.await.ok()
    }

    fn join(&self, input: I, reply: oneshot::Sender<O>) -> Place<'_, I, O> {
        let threads = Handle::try_current().map_or(1, |runtime| runtime.metrics().num_workers());
        let mut state = lock(&self.state);
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        state.waiting.push_back(Job {
            ticket,
            input,
            reply,
        });
        state.batch_len = (state.waiting.len().div_ceil(threads)).min(Batching::MAX_LEN);
        Place {
            queue: self,
            ticket,
        }
    }
}

impl<I, O> State<I, O> {
    fn remove(&mut self, ticket: u64) -> Option<Job<I, O>> {
        let index = self.waiting.binary_search_by_key(&ticket, |job| job.ticket);
        self.waiting.remove(index.ok()?)
    }
}

/// Withdraws its job when dropped.
struct Place<'a, I, O> {
    queue: &'a Queue<I, O>,
    ticket: u64,
}

impl<I, O> Place<'_, I, O> {
    /// Empty if another thread is at work on this job.
    fn take_batch(self) -> Vec<Job<I, O>> {
        let mut state = lock(&self.queue.state);
        let Some(own) = state.remove(self.ticket) else {
            return Vec::new();
        };
        let others = state.waiting.len().min(state.batch_len - 1);
        state.waiting.drain(..others).chain([own]).collect()
    }
}

impl<I, O> Drop for Place<'_, I, O> {
    fn drop(&mut self) {
        lock(&self.queue.state).remove(self.ticket);
    }
}

/// Wakes the paused handshakes in the order in which they came. tokio would start with the last.
#[derive(Default)]
struct Sleepers(Mutex<Vec<Waker>>);

impl Wake for Sleepers {
    fn wake(self: Arc<Self>) {
        let sleepers = mem::take(&mut *lock(&self.0));
        sleepers.into_iter().for_each(Waker::wake);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
