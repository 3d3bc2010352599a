//! Keeping a slow signature from stalling other connections.
//!
//! rustls signs inside a poll, and SLH-DSA takes up to a second over it. So the polls that may sign
//! first hand the runtime's other tasks to another thread.

use std::future::poll_fn;
use std::mem;
use std::num::NonZero;
use std::pin::pin;
use std::sync::LazyLock;
use std::task::Poll;
use std::thread::available_parallelism;

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

/// One signer for each core. The rest wait without a thread, under their handshake's timeout.
static TURNS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, NonZero::get)));

/// Runs `handshake`, taking a turn for each poll until it `has_signed`. No turn is held while it
/// waits for the client.
pub(super) async fn run<F: Future>(handshake: F, has_signed: impl Fn() -> bool) -> F::Output {
    let mut handshake = pin!(handshake);
    let has_threads = Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
    while has_threads && !has_signed() {
        let turn = TURNS.acquire().await;
        let polled = poll_fn(|cx| Poll::Ready(block_in_place(|| handshake.as_mut().poll(cx))));
        if let Poll::Ready(output) = polled.await {
            return output;
        }
        drop(turn);
        next_wake().await;
    }
    handshake.await
}

/// Waits for a waker that the task has already handed out.
async fn next_wake() {
    let mut has_waited = false;
    poll_fn(|_| match mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}
