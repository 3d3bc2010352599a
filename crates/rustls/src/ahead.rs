//! Key exchanges that were worked out just before rustls asks for them, in a batch.
//!
//! rustls cannot pause, and does not tell a group which connection is calling. So a result is lent
//! to this thread for the length of one call into rustls, and dropped if that does not take it.

use std::cell::Cell;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::LocalKey;

use kemlane_suite::batch::{Answered, Exchanged};
use kemlane_suite::{Group, Offer, Secret};
use rustls::crypto::{ActiveKeyExchange, SharedSecret};
use rustls::ffdhe_groups::FfdheGroup;
use rustls::{Error, NamedGroup};

use crate::exchange::{Active, to_error, to_shared_secret};

thread_local! {
    static ANSWER: Cell<Option<Answered>> = const { Cell::new(None) };
    static OFFER: Cell<Option<SharedOffer>> = const { Cell::new(None) };
}

/// Runs `accept`, in which rustls answers the hello that `answer` was made for.
pub fn with_answer<T>(answer: Option<Answered>, accept: impl FnOnce() -> T) -> T {
    lend(&ANSWER, answer, accept)
}

/// Runs `connect`, in which rustls writes one hello.
pub fn with_offer<T>(offer: Offer, connect: impl FnOnce() -> T) -> (T, Finisher) {
    let classical = offer.classical_part();
    let shared = SharedOffer {
        group: offer.group(),
        share: offer.share().into(),
        classical: classical.map(|(group, share)| (group.code_point().into(), share.into())),
        stage: Arc::new(Mutex::new(Stage::Offered(offer))),
    };
    let finisher = Finisher(shared.stage.clone());
    (lend(&OFFER, Some(shared), connect), finisher)
}

fn lend<V, T>(
    slot: &'static LocalKey<Cell<Option<V>>>,
    value: Option<V>,
    call: impl FnOnce() -> T,
) -> T {
    /// Empties the slot even after a panic.
    struct Loan<V: 'static>(&'static LocalKey<Cell<Option<V>>>);

    impl<V> Drop for Loan<V> {
        fn drop(&mut self) {
            self.0.take();
        }
    }

    slot.set(value);
    let _loan = Loan(slot);
    call()
}

pub(crate) fn take_answer() -> Option<Answered> {
    ANSWER.take()
}

pub(crate) fn take_offer(group: &Group) -> Option<Box<dyn ActiveKeyExchange>> {
    let mut lent = OFFER.take();
    let taken = lent.take_if(|offer| offer.group == group);
    OFFER.set(lent);
    Some(Box::new(taken?))
}

enum Stage {
    Offered(Offer),
    Finished(Exchanged<Secret>),
    Spent,
}

fn replace(stage: &Mutex<Stage>, next: Stage) -> Stage {
    let mut stage = stage.lock().unwrap_or_else(PoisonError::into_inner);
    mem::replace(&mut stage, next)
}

/// The right to finish an offer before rustls reads the server's share.
pub struct Finisher(Arc<Mutex<Stage>>);

impl Finisher {
    /// If `finish` gives nothing, the handshake fails.
    pub async fn finish<F>(self, finish: impl FnOnce(Offer) -> F)
    where
        F: Future<Output = Option<Exchanged<Secret>>>,
    {
        if let Stage::Offered(offer) = replace(&self.0, Stage::Spent)
            && let Some(finished) = finish(offer).await
        {
            replace(&self.0, Stage::Finished(finished));
        }
    }
}

/// rustls's hold on an offer that has a [`Finisher`] too.
struct SharedOffer {
    group: &'static Group,
    share: Vec<u8>,
    classical: Option<(NamedGroup, Vec<u8>)>,
    stage: Arc<Mutex<Stage>>,
}

fn spent() -> Error {
    Error::General("the offer's keys were not spent on this share".into())
}

impl ActiveKeyExchange for SharedOffer {
    fn complete(self: Box<Self>, peer_share: &[u8]) -> Result<SharedSecret, Error> {
        let result = match replace(&self.stage, Stage::Spent) {
            Stage::Offered(offer) => Some(offer.finish(peer_share)),
            Stage::Finished(finished) => finished.result_for(self.group, peer_share),
            Stage::Spent => None,
        };
        let result = result.ok_or_else(spent)?;
        result.map(to_shared_secret).map_err(to_error)
    }

    fn hybrid_component(&self) -> Option<(NamedGroup, &[u8])> {
        let (group, share) = self.classical.as_ref()?;
        Some((*group, share))
    }

    fn complete_hybrid_component(
        self: Box<Self>,
        peer_share: &[u8],
    ) -> Result<SharedSecret, Error> {
        match replace(&self.stage, Stage::Spent) {
            Stage::Offered(offer) => Box::new(Active(offer)).complete_hybrid_component(peer_share),
            Stage::Finished(_) | Stage::Spent => Err(spent()),
        }
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn group(&self) -> NamedGroup {
        self.group.code_point().into()
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }
}
