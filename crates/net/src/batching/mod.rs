//! Batches across connections: handshakes that are ready at once share the SIMD lanes.

mod on_native;
mod queue;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kemlane_suite::batch::{self, Answered, Exchanged};
use kemlane_suite::{Error, Group, Offer, Secret, SigningKey};

pub(crate) use self::on_native::{BatchedHost, BatchedKey};
use self::queue::Queue;

type Signed = Result<Vec<u8>, Error>;
type Observer = dyn Fn(BatchStep, usize) + Send + Sync;

/// Whether handshakes that are ready at once do their X25519, ML-KEM and ML-DSA together. It is on
/// by default.
///
/// There is no timer, and a lone handshake waits for nothing. Clones share their batches.
#[derive(Clone)]
pub struct Batching {
    batcher: Option<Arc<Batcher>>,
    observer: Option<Arc<Observer>>,
}

/// What the handshakes of a batch do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BatchStep {
    /// Making keys, as a client does for its hello.
    Offer,
    /// Answering the peer's key share, as a server does.
    Answer,
    /// Taking the answer to our own key share.
    Finish,
    /// Signing with ML-DSA, on the native engine.
    Sign,
}

impl BatchStep {
    /// All of them.
    pub const ALL: &[Self] = &[Self::Offer, Self::Answer, Self::Finish, Self::Sign];

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Offer => "offer",
            Self::Answer => "answer",
            Self::Finish => "finish",
            Self::Sign => "sign",
        }
    }
}

#[derive(Default)]
struct Batcher {
    under_way: AtomicUsize,
    offers: Queue<&'static Group, Result<Offer, Error>>,
    answers: Queue<(&'static Group, Vec<u8>), Answered>,
    finishes: Queue<(Offer, Vec<u8>), Exchanged<Secret>>,
    signatures: Queue<(Arc<SigningKey>, Vec<u8>), Signed>,
}

impl Default for Batching {
    fn default() -> Self {
        Self {
            batcher: Some(Arc::default()),
            observer: None,
        }
    }
}

impl Batching {
    /// The most handshakes in one batch. That fills the widest lanes twice, and a larger batch would
    /// only keep its thread from other connections for longer.
    pub const MAX_LEN: usize = 16;

    /// Each handshake works alone.
    pub fn off() -> Self {
        Self {
            batcher: None,
            observer: None,
        }
    }

    /// Tells `observer` the size of each batch, which is 1 for a step that is taken alone. It runs
    /// within a handshake, so it must not block.
    pub fn observed_by(self, observer: impl Fn(BatchStep, usize) + Send + Sync + 'static) -> Self {
        let observer = Some(Arc::new(observer) as _);
        Self { observer, ..self }
    }

    /// Counts a handshake as under way, until the result is dropped.
    pub(crate) fn begin(&self) -> Option<UnderWay<'_>> {
        let count = &self.batcher.as_ref()?.under_way;
        count.fetch_add(1, Relaxed);
        Some(UnderWay(count))
    }

    /// The batches, if another handshake is under way. Otherwise the caller takes `step` alone.
    fn company(&self, step: BatchStep) -> Option<Company<'_>> {
        let batcher = self.batcher.as_deref();
        let batcher = batcher.filter(|it| it.under_way.load(Relaxed) > 1);
        if batcher.is_none() {
            self.observe(step, 1);
        }
        Some(Company(self, batcher?))
    }

    /// The same for a step of a key exchange, which not every group takes in batches.
    pub(crate) fn company_in(&self, group: &Group, step: BatchStep) -> Option<Company<'_>> {
        batch::suits(group).then(|| self.company(step))?
    }

    fn observe(&self, step: BatchStep, len: usize) {
        if let Some(observer) = &self.observer {
            observer(step, len);
        }
    }
}

impl fmt::Debug for Batching {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batching")
            .field("is_on", &self.batcher.is_some())
            .finish_non_exhaustive()
    }
}

pub(crate) struct UnderWay<'a>(&'a AtomicUsize);

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// A step gives `None` only if its batch panicked in another task.
pub(crate) struct Company<'a>(&'a Batching, &'a Batcher);

impl Company<'_> {
    pub(crate) async fn offer(self, group: &'static Group) -> Option<Result<Offer, Error>> {
        let work = |groups: Vec<_>| batch::offer(&groups);
        (self.run(BatchStep::Offer, &self.1.offers, group, work)).await
    }

    pub(crate) async fn answer(self, group: &'static Group, share: &[u8]) -> Option<Answered> {
        let job = (group, share.into());
        (self.run(BatchStep::Answer, &self.1.answers, job, batch::answer)).await
    }

    pub(crate) async fn finish(self, offer: Offer, share: &[u8]) -> Option<Exchanged<Secret>> {
        let job = (offer, share.into());
        (self.run(BatchStep::Finish, &self.1.finishes, job, batch::finish)).await
    }

    async fn sign(self, key: Arc<SigningKey>, content: &[u8]) -> Option<Signed> {
        let job = (key, content.into());
        (self.run(BatchStep::Sign, &self.1.signatures, job, batch::sign)).await
    }

    async fn run<I, O>(
        &self,
        step: BatchStep,
        queue: &Queue<I, O>,
        job: I,
        work: fn(Vec<I>) -> Vec<O>,
    ) -> Option<O> {
        let work = |jobs: Vec<I>| {
            self.0.observe(step, jobs.len());
            work(jobs)
        };
        // Boxed, so that a handshake's future is no larger for the batches that it may join.
        Box::pin(queue.run(job, work)).await
    }
}
