//! Handshakes that are ready at once. On one thread, those spawned together are all ready together.

mod clients;
mod servers;

use std::mem;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

use kemlane_net::{BatchStep, Batching, Engine};
use kemlane_suite::Group;
use rustls::crypto::{
    ActiveKeyExchange, CompletedKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup,
};
use rustls::{AlertDescription, NamedGroup};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::PATIENCE;

const ENGINES: [Engine; 2] = [Engine::Rustls, Engine::Native];
const HYBRID: &Group = &Group::X25519MLKEM768;

/// The batches that an end has made.
#[derive(Clone, Default)]
struct Sizes(Arc<Mutex<Vec<(BatchStep, usize)>>>);

impl Sizes {
    fn watch(&self, batching: Batching) -> Batching {
        let seen = self.0.clone();
        batching.observed_by(move |step, len| seen.lock().unwrap().push((step, len)))
    }

    /// Those of `step` since the last call for it.
    fn take(&self, step: BatchStep) -> Vec<usize> {
        let mut seen = self.0.lock().unwrap();
        let taken = seen.extract_if(.., |it| it.0 == step);
        taken.map(|(_, len)| len).collect()
    }
}

/// What a peer does to its share of X25519MLKEM768, whose last 32 bytes are the point.
type Damage = fn(&mut Vec<u8>);

const ZERO_POINT: Damage = |share| share.last_chunk_mut::<32>().unwrap().fill(0);
const POINT_OF_ORDER_4: Damage = |share| {
    ZERO_POINT(share);
    share.last_chunk_mut::<32>().unwrap()[0] = 1;
};
const COEFFICIENT_OUT_OF_RANGE: Damage = |share| share[..2].fill(0xFF);
const TOO_SHORT: Damage = |share| share.truncate(share.len() - 1);
const TOO_LONG: Damage = |share| share.push(9);

/// A rustls group that damages each share that it sends.
#[derive(Debug)]
struct Damaging(Damage);

impl SupportedKxGroup for Damaging {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let mut share = HYBRID.offer().unwrap().share().to_vec();
        self.0(&mut share);
        Ok(Box::new(Damaged(share)))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, rustls::Error> {
        let mut answer = kx(HYBRID).start_and_complete(share)?;
        self.0(&mut answer.pub_key);
        Ok(answer)
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }
}

struct Damaged(Vec<u8>);

impl ActiveKeyExchange for Damaged {
    fn complete(self: Box<Self>, _: &[u8]) -> Result<SharedSecret, rustls::Error> {
        panic!("the server answered a damaged share")
    }

    fn pub_key(&self) -> &[u8] {
        &self.0
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }
}

type KxGroup = &'static dyn SupportedKxGroup;

fn kx(group: &Group) -> KxGroup {
    kemlane_rustls::kx_group::find(group).unwrap()
}

fn damaging(damage: Damage) -> KxGroup {
    Box::leak(Box::new(Damaging(damage)))
}

fn provider(groups: &[KxGroup]) -> Arc<CryptoProvider> {
    Arc::new(CryptoProvider {
        kx_groups: groups.into(),
        ..kemlane_rustls::provider()
    })
}

/// The alert that a rustls peer's handshake ended with.
fn alert(error: &std::io::Error) -> Option<AlertDescription> {
    match error.get_ref()?.downcast_ref()? {
        rustls::Error::AlertReceived(alert) => Some(*alert),
        _ => None,
    }
}

/// Both ends call this, and so prove that they have the same keys. A server's tickets go too.
async fn greet(stream: &mut impl kemlane_net::Transport) {
    stream.write_u8(7).await.unwrap();
    stream.flush().await.unwrap();
    assert_eq!(stream.read_u8().await.unwrap(), 7);
}

/// Nothing wakes it afterwards.
fn poll_once(handshake: &mut Pin<Box<impl Future + ?Sized>>) {
    let polled = (handshake.as_mut()).poll(&mut Context::from_waker(Waker::noop()));
    assert!(polled.is_pending());
}

async fn all<T>(tasks: &mut Vec<JoinHandle<T>>) -> Vec<T> {
    let mut results = Vec::new();
    for task in mem::take(tasks) {
        results.push(timeout(PATIENCE, task).await.unwrap().unwrap());
    }
    results
}
