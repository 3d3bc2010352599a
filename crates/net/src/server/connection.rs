//! One connection, from its first byte to its log line.

use std::sync::Arc;

use tokio::time::timeout;

use super::log::{Failure, LogLine};
use super::tls::TlsStream;
use super::{Service, Shared, hello, page, proxy};
use crate::Negotiated;
use crate::meter::Metered;

pub(super) async fn run(socket: Metered, mut line: LogLine, shared: Arc<Shared>) {
    let result = serve(socket, &mut line, &shared).await;
    line.finish(result);
}

async fn serve(socket: Metered, line: &mut LogLine, shared: &Shared) -> Result<(), Failure> {
    let limits = &shared.options.limits;
    let meter = socket.meter.clone();
    let (stream, negotiated) = timeout(limits.handshake, handshake(socket, line, shared))
        .await
        .map_err(|_| Failure::HandshakeTimeout(limits.handshake))??;
    let negotiated = line.negotiated.insert(negotiated);

    // The client's Finished has been verified by now: nobody else reaches the upstream.
    match &shared.options.service {
        Service::Proxy { upstream, .. } => proxy::serve(stream, upstream, limits).await,
        Service::StatusPage => tokio::select! {
            result = page::serve(stream, negotiated, shared) => result,
            () = meter.idle_for(limits.idle, || ()) => Err(Failure::Idle(limits.idle)),
        },
    }
}

async fn handshake(
    mut socket: Metered,
    line: &mut LogLine,
    shared: &Shared,
) -> Result<(TlsStream, Negotiated), Failure> {
    // This fails only on a dead socket, which the first read reports better.
    socket.tcp().set_nodelay(true).ok();
    let hello = hello::read(&mut socket).await?;
    line.server_name = hello.server_name();
    let engine = shared.engine.borrow().clone();
    engine.accept(hello, socket).await
}
