//! Well-behaved clients, which check every byte that comes back.

use std::net::SocketAddr;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use kemlane_net::{Connector, TlsStream, Transport};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::process::PATIENCE;

/// Enough to keep both of a server's threads busy.
const AT_ONCE: usize = 16;
/// More than the proxy's buffer and than two records, so that every buffer on the way is used up.
pub(super) const LONG: usize = 40_000;
pub(super) const SHORT: usize = 200;

pub(super) type Stream = TlsStream<TcpStream>;

/// Random bytes from a random place, so that one connection's data cannot pass for another's.
pub(super) fn message(len: usize) -> &'static [u8] {
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut noise = vec![0; 1 << 20];
        fastrand::Rng::with_seed(0).fill(&mut noise);
        noise
    });
    &NOISE[fastrand::usize(..NOISE.len() - len)..][..len]
}

/// Bounds one step.
pub(super) async fn step<T, E: Into<anyhow::Error>>(
    what: &'static str,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T> {
    let result = tokio::time::timeout(PATIENCE, work).await;
    let result = result.with_context(|| format!("{what} took more than {PATIENCE:?}"))?;
    result.map_err(|error| error.into().context(format!("{what} failed")))
}

pub(super) async fn dial(address: SocketAddr) -> Result<TcpStream> {
    let tcp = step("connecting", TcpStream::connect(address)).await?;
    tcp.set_nodelay(true)?;
    Ok(tcp)
}

/// Sends `len` bytes, and requires them back.
pub(super) async fn exchange(stream: &mut impl Transport, len: usize) -> Result<()> {
    let (sent, mut received) = (message(len), vec![0; len]);
    step("an exchange", async {
        stream.write_all(sent).await?;
        stream.flush().await?;
        stream.read_exact(&mut received).await
    })
    .await?;
    ensure!(received == sent, "the data came back corrupted");
    Ok(())
}

/// Ends our direction, and requires the other to end cleanly with nothing more.
pub(super) async fn close(mut stream: impl Transport) -> Result<()> {
    let extra = step("closing", async {
        stream.shutdown().await?;
        stream.read(&mut [0]).await
    });
    ensure!(extra.await? == 0, "more came back than was sent");
    Ok(())
}

/// Requires a connection to break, which must not look like a clean end.
pub(super) async fn require_broken(mut stream: impl Transport) -> Result<()> {
    let read = async { anyhow::Ok(stream.read(&mut [0]).await) };
    let read = step("waiting for a reset", read).await?;
    ensure!(read.is_err(), "a broken connection's read gave {read:?}");
    Ok(())
}

/// Runs a job for each item, [`AT_ONCE`] at a time, until one fails.
pub(super) async fn for_each<
    I,
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
>(
    items: impl IntoIterator<Item = I>,
    job: impl FnMut(I) -> F,
) -> Result<Vec<T>> {
    for_each_of(AT_ONCE, items, job).await
}

pub(super) async fn for_each_of<
    I,
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
>(
    at_once: usize,
    items: impl IntoIterator<Item = I>,
    mut job: impl FnMut(I) -> F,
) -> Result<Vec<T>> {
    let (mut items, mut running, mut results) = (items.into_iter(), JoinSet::new(), Vec::new());
    loop {
        for item in items.by_ref().take(at_once - running.len()) {
            running.spawn(job(item));
        }
        match running.join_next().await {
            Some(result) => results.push(result??),
            None => return Ok(results),
        }
    }
}

/// An [`exchange`] on each stream.
pub(super) async fn exchange_on_all(streams: Vec<Stream>, len: usize) -> Result<Vec<Stream>> {
    let job = move |mut stream| async move { exchange(&mut stream, len).await.map(|()| stream) };
    for_each(streams, job).await
}

/// Makes TLS connections to one server.
#[derive(Clone)]
pub(super) struct Client {
    pub(super) connector: Connector,
    pub(super) server: SocketAddr,
}

impl Client {
    pub(super) async fn handshake(&self, tcp: TcpStream) -> Result<Stream> {
        step("a handshake", self.connector.connect("localhost", tcp)).await
    }

    /// A connection that has carried `len` bytes each way.
    pub(super) async fn open(self, len: usize) -> Result<Stream> {
        let mut stream = self.handshake(dial(self.server).await?).await?;
        exchange(&mut stream, len).await?;
        Ok(stream)
    }

    pub(super) async fn open_many(&self, count: usize, len: usize) -> Result<Vec<Stream>> {
        for_each(0..count, |_| self.clone().open(len)).await
    }

    /// One whole connection.
    pub(super) async fn visit(self) -> Result<()> {
        close(self.open(SHORT).await?).await
    }
}
