//! Relaying a TLS stream to a TCP upstream and back.
//!
//! Each direction ends on its own: close_notify becomes FIN, and FIN becomes close_notify. Any
//! other end must not look like those, or a cut message would pass for a whole one. So both sockets
//! are set to reset when closed, which holds even if the process is killed, and each is spared only
//! when the stream towards it has ended cleanly.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::log::Failure;
use super::tls::TlsStream;
use crate::Endpoint;
use crate::explain::explain;

/// Two full TLS records. Nothing more is read until they are written: that is the back-pressure.
const BUFFER_LEN: usize = 32 << 10;

pub(super) async fn serve(
    mut client: TlsStream,
    address: &Endpoint,
    connect_limit: Duration,
) -> Result<(), Failure> {
    let client_failed = |error: &io::Error| Failure::Client(explain(error, "client"));
    let upstream_failed =
        |error: &io::Error| Failure::Upstream(format!("the upstream {address} failed: {error}"));

    reset_on_close(&client.get_ref().0.tcp, true);
    let mut upstream = timeout(connect_limit, address.connect())
        .await
        .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
        .map_err(|error| Failure::Upstream(format!("cannot connect to {address}: {error}")))?;
    reset_on_close(&upstream, true);

    // A side that can no longer be written to may have said something first, such as why. So a
    // failed write is only noted, and the other direction runs on to its end.
    let (to_client_error, to_upstream_error) = (OnceLock::new(), OnceLock::new());
    let (mut from_client, mut to_client) = tokio::io::split(&mut client);
    let (mut from_upstream, mut to_upstream) = upstream.split();
    let upload = async {
        let ended = copy(&mut from_client, &mut to_upstream, &to_upstream_error).await;
        if ended.map_err(|error| client_failed(&error))? {
            to_upstream.shutdown().await.ok();
            reset_on_close(to_upstream.as_ref(), false);
        }
        Ok(())
    };
    let mut download_ended = false;
    let download = async {
        let ended = copy(&mut from_upstream, &mut to_client, &to_client_error).await;
        // TCP reports a reset once. If a write was told, the read sees what looks like a clean end.
        if ended.map_err(|error| upstream_failed(&error))? && to_upstream_error.get().is_none() {
            to_client.shutdown().await.ok();
            download_ended = true;
        }
        Ok(())
    };
    let result = tokio::try_join!(upload, download);

    reset_on_close(&client.get_ref().0.tcp, !download_ended);
    match (to_upstream_error.get(), to_client_error.get()) {
        (Some(error), _) => Err(upstream_failed(error)),
        (_, Some(error)) => Err(client_failed(error)),
        (None, None) => result.map(|_| ()),
    }
}

/// Copies to the end of `from` and returns true, or until `write_error` is set and returns false.
async fn copy(
    from: &mut (impl AsyncRead + Unpin),
    to: &mut (impl AsyncWrite + Unpin),
    write_error: &OnceLock<io::Error>,
) -> io::Result<bool> {
    let mut buffer = Vec::with_capacity(BUFFER_LEN);
    while from.read_buf(&mut buffer).await? > 0 {
        let write = async {
            to.write_all(&buffer).await?;
            to.flush().await
        };
        if let Err(error) = write.await {
            write_error.get_or_init(|| error);
            return Ok(false);
        }
        buffer.clear();
    }
    Ok(true)
}

/// This fails only on a socket that is already dead, and then there is nobody to tell.
fn reset_on_close(socket: &TcpStream, reset: bool) {
    SockRef::from(socket)
        .set_linger(reset.then_some(Duration::ZERO))
        .ok();
}
