//! Relaying a TLS stream to a TCP upstream and back.
//!
//! Each direction ends on its own: close_notify becomes FIN, and FIN becomes close_notify. Any
//! other end must not look like those, or a cut message would pass for a whole one. So both sockets
//! are set to reset when closed, which holds even if the process is killed, and each is spared only
//! when the stream towards it has ended cleanly.
//!
//! A side that fails may have said something first, such as a whole answer. Closing the other's
//! socket would lose what the kernel has not yet sent: at once, or when that side next writes. So
//! it stays open, and its input is discarded, until those last words have been delivered.

use std::future::pending;
use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Limits;
use super::log::Failure;
use super::tls::TlsStream;
use crate::explain::explain;
use crate::meter::Metered;
use crate::{Endpoint, send_queue};

/// Two full TLS records. Nothing more is read until they are written: that is the back-pressure.
const BUFFER_LEN: usize = 32 << 10;
/// The kernel does not announce that a send queue has emptied.
const DELIVERY_POLL: Duration = Duration::from_millis(50);
/// For a client to read a delivered answer, which some systems drop when a reset arrives.
const READING_TIME: Duration = Duration::from_secs(2);

pub(super) async fn serve(
    stream: TlsStream,
    address: &Endpoint,
    limits: &Limits,
) -> Result<(), Failure> {
    let client = Side::new(stream.get_ref().0.clone());
    let upstream = timeout(limits.upstream_connect, address.connect())
        .await
        .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        .map_err(|error| Failure::Upstream(format!("cannot connect to {address}: {error}")))?;
    let upstream = Side::new(Metered::new(upstream));

    let (mut from_client, mut to_client) = tokio::io::split(stream);
    let (mut from_upstream, mut to_upstream) = (upstream.socket.clone(), upstream.socket.clone());
    let upload = async {
        if copy(&client, &mut from_client, &upstream, &mut to_upstream).await {
            upstream.finish(&mut to_upstream).await;
        }
        client.ended.cancel();
    };
    let download = async {
        // TCP reports a reset once. If a write was told, the read sees what looks like a clean end.
        // It is one only if the FIN came before the reset, and then the write saw a broken pipe.
        let after_fin = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        if copy(&upstream, &mut from_upstream, &client, &mut to_client).await
            && upstream.error.get().is_none_or(after_fin)
        {
            client.finish(&mut to_client).await;
        }
        upstream.ended.cancel();
    };
    let both_ended_well = async {
        tokio::join!(upload, download);
        if client.failed.is_cancelled() || upstream.failed.is_cancelled() {
            pending().await
        }
    };
    let upstream_failed = async {
        upstream.last_words_reach(&client).await;
        if client.finished.get().is_some() || upstream.spoke.get().is_some() {
            timeout(READING_TIME, client.ended.cancelled()).await.ok();
        }
    };
    let queues = || [client.queue_len(), upstream.queue_len()];
    let result = tokio::select! {
        () = both_ended_well => Ok(()),
        () = upstream_failed => Ok(()),
        () = client.last_words_reach(&upstream) => Ok(()),
        () = client.socket.meter.idle_for(limits.idle, queues) => Err(Failure::Idle(limits.idle)),
    };

    match (upstream.error.get(), client.error.get()) {
        (Some(error), _) => Err(Failure::Upstream(format!(
            "the upstream {address} failed: {error}"
        ))),
        (_, Some(error)) => Err(Failure::Client(explain(error, "client"))),
        (None, None) => result,
    }
}

/// The client or the upstream.
struct Side {
    socket: Metered,
    /// It has sent something.
    spoke: OnceLock<()>,
    /// All that it sent has been dealt with.
    ended: CancellationToken,
    /// The stream towards it has ended cleanly.
    finished: OnceLock<()>,
    /// Reading from it or writing to it has failed, first with `error`.
    failed: CancellationToken,
    error: OnceLock<io::Error>,
}

impl Side {
    fn new(socket: Metered) -> Self {
        let side = Self {
            socket,
            spoke: OnceLock::new(),
            ended: CancellationToken::new(),
            finished: OnceLock::new(),
            failed: CancellationToken::new(),
            error: OnceLock::new(),
        };
        side.reset_on_close(true);
        side
    }

    fn fail(&self, error: io::Error) {
        self.error.get_or_init(|| error);
        self.failed.cancel();
    }

    async fn finish(&self, writer: &mut (impl AsyncWrite + Unpin)) {
        if writer.shutdown().await.is_ok() {
            self.reset_on_close(false);
            self.finished.get_or_init(|| ());
        }
    }

    /// Completes once this side has failed, and `other` has received all that it sent.
    async fn last_words_reach(&self, other: &Self) {
        self.failed.cancelled().await;
        self.ended.cancelled().await;
        while other.queue_len() > 0 {
            sleep(DELIVERY_POLL).await;
        }
    }

    fn queue_len(&self) -> usize {
        send_queue::len(&self.socket.tcp())
    }

    /// This fails only on a socket that is already dead, and then there is nobody to tell.
    fn reset_on_close(&self, reset: bool) {
        SockRef::from(&*self.socket.tcp())
            .set_linger(reset.then_some(Duration::ZERO))
            .ok();
    }
}

/// Reads to the end, discarding the rest if a write fails. True if all was read and written.
async fn copy(
    from: &Side,
    reader: &mut (impl AsyncRead + Unpin),
    to: &Side,
    writer: &mut (impl AsyncWrite + Unpin),
) -> bool {
    let mut buffer = Vec::with_capacity(BUFFER_LEN);
    let mut intact = true;
    loop {
        buffer.clear();
        match reader.read_buf(&mut buffer).await {
            Ok(0) => return intact,
            Ok(_) => _ = from.spoke.set(()),
            Err(error) => {
                from.fail(error);
                return false;
            }
        }
        let write = async {
            writer.write_all(&buffer).await?;
            writer.flush().await
        };
        if intact && let Err(error) = write.await {
            to.fail(error);
            from.socket.meter.ignore_input();
            intact = false;
        }
    }
}
