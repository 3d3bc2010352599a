//! Counting the bytes that cross a socket, and noticing when none do.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Bytes of TCP payload, so with TLS's framing and without TCP's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// To the peer.
    pub sent: u64,
    /// From the peer.
    pub received: u64,
}

/// A view of one socket's traffic that outlives the socket.
#[derive(Clone)]
pub(crate) struct Meter(Arc<Mutex<Reading>>);

struct Reading {
    traffic: Traffic,
    last_activity: Instant,
}

impl Meter {
    pub(crate) fn traffic(&self) -> Traffic {
        self.reading().traffic
    }

    /// Completes once no byte has moved, either way, for `limit`.
    pub(crate) async fn idle_for(&self, limit: Duration) {
        loop {
            let idle = self.reading().last_activity.elapsed();
            if idle >= limit {
                return;
            }
            tokio::time::sleep(limit - idle).await;
        }
    }

    fn count(&self, sent: usize, received: usize) {
        let mut reading = self.reading();
        reading.traffic.sent += sent as u64;
        reading.traffic.received += received as u64;
        reading.last_activity = Instant::now();
    }

    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A socket with a [`Meter`].
pub(crate) struct Metered {
    pub(crate) tcp: TcpStream,
    pub(crate) meter: Meter,
}

impl Metered {
    pub(crate) fn new(tcp: TcpStream) -> Self {
        let reading = Reading {
            traffic: Traffic::default(),
            last_activity: Instant::now(),
        };
        let meter = Meter(Arc::new(Mutex::new(reading)));
        Self { tcp, meter }
    }
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.tcp).poll_read(cx, buf))?;
        self.meter.count(0, buf.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Metered {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let len = ready!(Pin::new(&mut self.tcp).poll_write_vectored(cx, bufs))?;
        self.meter.count(len, 0);
        Poll::Ready(Ok(len))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}
