//! Holding session tickets back until something else is written.
//!
//! A client that only sends never reads them. Unread bytes turn its close into a reset, and that
//! drops whatever it has yet to send.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Transport;

pub(crate) struct Held<S> {
    pub(super) transport: S,
    is_tickets: fn() -> bool,
    tickets: Vec<u8>,
    unread: Vec<u8>,
}

impl<S: Transport> Held<S> {
    /// `is_tickets` is asked about each write.
    pub(crate) fn when(transport: S, is_tickets: fn() -> bool) -> Self {
        Self {
            transport,
            is_tickets,
            tickets: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub(crate) fn never(transport: S) -> Self {
        Self::when(transport, || false)
    }

    /// Has `bytes`, which were just read, read again.
    pub(crate) fn put_back(&mut self, bytes: Vec<u8>) {
        self.unread = bytes;
    }

    /// Writes the tickets, in one piece with `records` if the transport takes that. Returns how many
    /// bytes of those went too.
    pub(super) fn poll_release(
        &mut self,
        cx: &mut Context<'_>,
        records: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        while !self.tickets.is_empty() {
            let all = [&[IoSlice::new(&self.tickets)], records].concat();
            let len = ready!(Pin::new(&mut self.transport).poll_write_vectored(cx, &all))?;
            match len.checked_sub(self.tickets.len()) {
                _ if len == 0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                None => drop(self.tickets.drain(..len)),
                Some(more) => {
                    self.tickets = Vec::new();
                    return Poll::Ready(Ok(more));
                }
            }
        }
        Poll::Ready(Ok(0))
    }
}

impl<S: Transport> AsyncRead for Held<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            return Pin::new(&mut self.transport).poll_read(cx, buf);
        }
        let len = self.unread.len().min(buf.remaining());
        buf.put_slice(&self.unread[..len]);
        self.unread = self.unread[len..].into();
        Poll::Ready(Ok(()))
    }
}

impl<S: Transport> AsyncWrite for Held<S> {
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
        records: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        // The tickets are one record. A second is an alert, which must not wait.
        if let (true, [tickets]) = ((self.is_tickets)(), records) {
            self.tickets.extend_from_slice(tickets);
            return Poll::Ready(Ok(tickets.len()));
        }
        match ready!(self.poll_release(cx, records))? {
            0 => Pin::new(&mut self.transport).poll_write_vectored(cx, records),
            len => Poll::Ready(Ok(len)),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(cx)
    }
}
