//! One connection, from its first byte to its log line.

use std::future::pending;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kemlane_net::internal::{Material, parse_name};
use kemlane_net::{Acceptor, Choice, Connector, Error, TlsStream};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use crate::Endpoint;
use crate::advice::Advice;
use crate::failure::Failure;
use crate::log::LogLine;
use crate::meter::Metered;
use crate::proxy::{self, Side};
use crate::proxy_header::{Route, read, write};
use crate::slots::Slot;
use crate::{Limits, ProxyProtocol, Service, Shared, packets, page};

/// A [`Service`], with its files read.
pub(crate) enum Role {
    StatusPage(Acceptor),
    Proxy(Acceptor, Upstream),
    Tunnel(Tunnel),
}

pub(crate) struct Upstream {
    address: Endpoint,
    header: Option<ProxyProtocol>,
}

pub(crate) struct Tunnel {
    connector: Connector,
    advice: Advice,
    server: Endpoint,
    name: String,
}

impl Role {
    pub(crate) fn new(service: Service) -> Result<Self, Error> {
        Ok(match service {
            Service::StatusPage(mut options) => {
                options.tls.alpn = vec!["http/1.1".parse()?, "http/1.0".parse()?];
                Self::StatusPage(Acceptor::new(options)?)
            }
            Service::Proxy {
                tls,
                upstream: address,
                header,
            } => Self::Proxy(Acceptor::new(tls)?, Upstream { address, header }),
            Service::Tunnel {
                tls,
                server,
                server_name,
            } => {
                let name = server_name.unwrap_or_else(|| server.host().into());
                parse_name(&name)?;
                Self::Tunnel(Tunnel {
                    advice: Advice::of_options(&tls),
                    connector: Connector::new(tls)?,
                    server,
                    name,
                })
            }
        })
    }

    pub(crate) fn reload(&self) -> Result<(), Error> {
        match self {
            Self::StatusPage(acceptor) | Self::Proxy(acceptor, _) => acceptor.reload(),
            Self::Tunnel(tunnel) => tunnel.connector.reload(),
        }
    }

    pub(crate) fn material(&self) -> Arc<Material> {
        match self {
            Self::StatusPage(acceptor) | Self::Proxy(acceptor, _) => acceptor.material(),
            Self::Tunnel(tunnel) => tunnel.connector.material(),
        }
    }

    /// Goes as far as a client's connection would before it carries data, and closes.
    pub(crate) async fn try_upstream(&self, limits: &Limits) -> Result<(), Failure> {
        match self {
            Self::StatusPage(_) => {}
            Self::Proxy(_, upstream) => {
                let mut socket = proxy::connect(&upstream.address, limits).await?;
                if upstream.header.is_some() {
                    socket.write_all(&write::local_header()).await.ok();
                }
            }
            Self::Tunnel(tunnel) => {
                let (stream, _) = tunnel.open(limits).await?;
                let closed = crate::probe::close(stream).await;
                closed.map_err(|error| Failure::Upstream(error.to_string()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn choice(&self) -> Choice {
        match self {
            Self::StatusPage(acceptor) | Self::Proxy(acceptor, _) => acceptor.choice(),
            Self::Tunnel(tunnel) => tunnel.connector.choice(),
        }
    }
}

/// A connection whose task has waited this long to begin is shed. The cores are then so far behind
/// that it would time out, after costing a handshake.
const MAX_DELAY: Duration = Duration::from_secs(2);

pub(crate) async fn run(socket: Metered, mut line: LogLine, slot: Slot, shared: Arc<Shared>) {
    if line.started.elapsed() > MAX_DELAY {
        let why = format!("no core had time for it within {MAX_DELAY:?}");
        return line.finish(Err(Failure::Overloaded(why)));
    }
    let result = tokio::select! {
        result = serve(socket, &mut line, &slot, &shared) => result,
        () = slot.displaced.cancelled() => Err(Failure::Displaced),
    };
    drop(slot);
    line.finish(result);
}

async fn serve(
    socket: Metered,
    line: &mut LogLine,
    slot: &Slot,
    shared: &Shared,
) -> Result<(), Failure> {
    // This fails only on a dead socket, which the first read reports better.
    socket.tcp().set_nodelay(true).ok();
    match &shared.role {
        Role::StatusPage(acceptor) => {
            let (stream, _) = accept(acceptor, &socket, line, slot, shared).await?;
            let limit = shared.options.limits.stall();
            tokio::select! {
                biased;
                failure = revoked(acceptor, line) => Err(failure),
                result = packets::gathered(&socket, page::serve(stream, shared)) => result,
                () = socket.meter.idle_for(limit, || ()) => Err(Failure::Idle(limit)),
            }
        }
        Role::Proxy(acceptor, upstream) => {
            let (stream, route) = accept(acceptor, &socket, line, slot, shared).await?;
            packets::acknowledge(&socket);
            // The client's Finished has been verified by now: nobody else reaches the upstream.
            tokio::select! {
                biased;
                failure = revoked(acceptor, line) => Err(failure),
                result = upstream.carry(stream, route, shared) => result,
            }
        }
        Role::Tunnel(tunnel) => tunnel.carry(socket, line, shared).await,
    }
}

/// Completes when a reload revokes the peer.
async fn revoked(acceptor: &Acceptor, line: &LogLine) -> Failure {
    match line
        .negotiated
        .as_ref()
        .filter(|tls| !tls.peer_chain().is_empty())
    {
        Some(tls) => Failure::Revoked(acceptor.revoked(tls).await),
        None => pending().await,
    }
}

/// Any balancer's header and then the handshake, under one deadline.
async fn accept(
    acceptor: &Acceptor,
    socket: &Metered,
    line: &mut LogLine,
    slot: &Slot,
    shared: &Shared,
) -> Result<(TlsStream<Metered>, Route), Failure> {
    let options = &shared.options;
    let mut route = Route {
        source: line.peer,
        destination: socket.tcp().local_addr().map_err(|_| Failure::Silent)?,
    };
    let handshake = async {
        if let Some(told) = read::route(socket, line.peer.ip(), &options.trusted_proxies).await? {
            (line.peer, line.via) = (told.source, Some(line.peer));
            route = told;
            slot.belongs_to(told.source.ip());
        }
        socket.meter.expect_records();
        let stream = acceptor.handshake(socket.clone(), &mut line.progress).await;
        stream.map_err(|error| Failure::of_handshake(&error, &line.progress))
    };
    let limit = options.limits.handshake;
    let stream = timeout(limit, handshake)
        .await
        .map_err(|_| Failure::HandshakeTimeout("client", limit))??;
    line.complete_handshake(stream.negotiated(), line.started);
    Ok((stream, route))
}

impl Upstream {
    async fn carry(
        &self,
        stream: TlsStream<Metered>,
        route: Route,
        shared: &Shared,
    ) -> Result<(), Failure> {
        let limits = &shared.options.limits;
        let client = Side::tls(stream.get_ref());
        let header = |contents| write::header(contents, route, stream.negotiated());
        let header = self.header.as_ref().map(header).transpose()?;
        let socket = proxy::connect(&self.address, limits).await;
        shared.health.note_upstream(socket.is_ok());
        let mut socket = socket?;
        let upstream = Side::plain(&socket);
        let blame = |error: &io::Error| format!("the upstream {} failed: {error}", self.address);
        if let Some(header) = header {
            // A new socket has room for it, so it leaves at once and in one piece.
            let sent = socket.write_all(&header).await;
            sent.map_err(|error| Failure::Upstream(blame(&error)))?;
        }
        proxy::relay((client, stream), (upstream, socket), limits, blame).await
    }
}

impl Tunnel {
    /// Returns when the handshake began too.
    async fn open(&self, limits: &Limits) -> Result<(TlsStream<Metered>, Instant), Failure> {
        let upstream = proxy::connect(&self.server, limits).await?;
        upstream.meter.expect_records();
        let start = Instant::now();
        let stream = timeout(limits.handshake, self.connector.open(&self.name, upstream))
            .await
            .map_err(|_| Failure::HandshakeTimeout("server", limits.handshake))?
            .map_err(|error| Failure::Handshake(self.advice.on(&error)))?;
        Ok((stream, start))
    }

    async fn carry(
        &self,
        socket: Metered,
        line: &mut LogLine,
        shared: &Shared,
    ) -> Result<(), Failure> {
        let (client, limits) = ((Side::plain(&socket), socket), &shared.options.limits);
        line.is_outbound = true;
        line.progress.server_name = Some(self.name.clone());
        line.progress.engine = Some(self.connector.choice().engine());

        let opened = self.open(limits).await;
        shared.health.note_upstream(opened.is_ok());
        let (stream, start) = opened?;
        let tls = line.complete_handshake(stream.negotiated(), start);
        let upstream = (Side::tls(stream.get_ref()), stream);
        let blame = |error: &io::Error| {
            // A server refuses our certificate only after our handshake has ended.
            shared.health.note_upstream(false);
            self.advice.on_stream(error)
        };
        tokio::select! {
            biased;
            error = self.connector.revoked(tls) => Err(Failure::Revoked(error)),
            result = proxy::relay(client, upstream, limits, blame) => result,
        }
    }
}
