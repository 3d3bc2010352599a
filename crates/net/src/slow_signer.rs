//! Keeping a slow signature from stalling other connections.
//!
//! SLH-DSA takes up to 0.4 s, and a token longer. rustls signs inside a poll, so the polls that may
//! sign first hand the runtime's other tasks to another thread. The native engine can wait for a key
//! instead.

use std::future::poll_fn;
use std::mem;
use std::num::NonZero;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::thread::available_parallelism;
use std::time::Instant;

use kemlane_crypto::{Error, Pending, PrivateKey, Scheme, ready};
use kemlane_suite::Signature;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::{block_in_place, spawn_blocking};

use crate::turns::{Busy, Turns};

/// One signer for each core. The rest wait without a thread, under their handshake's timeout.
pub(crate) fn new_turns() -> Arc<Turns> {
    Turns::new(available_parallelism().map_or(1, NonZero::get)).into()
}

/// Those that a key in memory takes, if it is slow. A key in a token has its own, since it may hang.
pub(crate) fn turns_of(algorithm: Option<&Signature>) -> Option<Arc<Turns>> {
    static SHARED: LazyLock<Arc<Turns>> = LazyLock::new(new_turns);
    (algorithm.is_some_and(Signature::signs_slowly)).then(|| SHARED.clone())
}

/// A key that stays pending while `key`, which blocks, signs on a thread of its own.
pub(crate) fn off_thread(key: Arc<dyn PrivateKey>, turns: Arc<Turns>) -> Arc<dyn PrivateKey> {
    Arc::new(OffThread(key, turns))
}

struct OffThread(Arc<dyn PrivateKey>, Arc<Turns>);

impl PrivateKey for OffThread {
    fn sign<'a>(&'a self, scheme: Scheme, content: &'a [u8]) -> Pending<'a, Vec<u8>> {
        let (key, content) = (self.0.clone(), content.to_vec());
        Box::pin(async move {
            let turn = self.1.take().await.map_err(Error::other)?;
            // The turn lasts as long as the work, even if the connection ends first.
            let signing = spawn_blocking(move || {
                let start = Instant::now();
                let signature = ready(key.sign(scheme, &content));
                turn.signed_in(start.elapsed());
                signature
            });
            let signature = signing.await.map_err(Error::other)?;
            signature.unwrap_or(Err(Error::Unsupported("a slow key that also waits")))
        })
    }
}

/// Runs `handshake`, taking a turn for each poll until it `has_signed`. No turn is held while it
/// waits for the client.
pub(crate) async fn run<F: Future>(
    handshake: F,
    turns: &Arc<Turns>,
    has_signed: impl Fn() -> bool,
) -> Result<F::Output, Busy> {
    let mut handshake = pin!(handshake);
    let has_threads = Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
    while has_threads && !has_signed() {
        let (turn, start) = (turns.take().await?, Instant::now());
        let polled = poll_fn(|cx| Poll::Ready(block_in_place(|| handshake.as_mut().poll(cx))));
        if let Poll::Ready(output) = polled.await {
            return Ok(output);
        }
        match has_signed() {
            true => turn.signed_in(start.elapsed()),
            false => drop(turn),
        }
        next_wake().await;
    }
    Ok(handshake.await)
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
