//! Connecting to a server to learn what it negotiates.

mod get;

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

pub use self::get::Response;
use crate::connector::parse_name;
use crate::error::{Cause, Error};
use crate::explain::is_tls;
use crate::meter::Metered;
use crate::{Connector, Endpoint, Negotiated, TlsStream, Traffic};

/// How long a server that ignores our close_notify has to refuse us instead.
const FAREWELL: Duration = Duration::from_secs(1);

/// How to [`probe`] a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProbeOptions {
    /// The name to ask for and verify, if not the endpoint's host.
    pub server_name: Option<String>,
    /// A path to request with HTTP/1.1 after the handshake.
    pub get: Option<String>,
    /// The limit on each step: connecting, the handshake, the request.
    pub timeout: Duration,
}

impl ProbeOptions {
    /// The [`timeout`](Self::timeout) unless changed.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
}

impl Default for ProbeOptions {
    fn default() -> Self {
        Self {
            server_name: None,
            get: None,
            timeout: Self::DEFAULT_TIMEOUT,
        }
    }
}

/// What a [`probe`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The address that answered.
    pub address: SocketAddr,
    /// What the handshake settled on.
    pub negotiated: Negotiated,
    /// The time to resolve the host and open the TCP connection.
    pub connect_time: Duration,
    /// The time from then until our Finished was sent.
    pub handshake_time: Duration,
    /// The round trips from then until we could send data.
    pub round_trips: usize,
    /// The bytes of each flight of the handshake: ours first, and then in turns.
    pub flights: Vec<u64>,
    /// Their sums.
    pub handshake_traffic: Traffic,
    /// The same, with the request and its response if there was one.
    pub traffic: Traffic,
    /// The answer to [`ProbeOptions::get`].
    pub response: Option<Response>,
}

/// Makes one verified TLS connection to `endpoint`, and reports on it once the server has proved
/// itself.
pub async fn probe(
    connector: &Connector,
    endpoint: &Endpoint,
    options: &ProbeOptions,
) -> Result<Report, Error> {
    let host = options.server_name.as_deref().unwrap_or(endpoint.host());
    parse_name(host)?;
    let request = options.get.as_deref();
    let request = request
        .map(|path| get::request(&endpoint.authority(host), path))
        .transpose()?;
    let setup = connector.0.current();

    let started = Instant::now();
    let connecting = async {
        let tcp = endpoint.connect().await?;
        Ok((tcp.peer_addr()?, Metered::new(tcp)))
    };
    let (address, socket) = within(options.timeout, connecting)
        .await
        .map_err(|error| Cause::Connect(endpoint.clone(), error.to_string()))?;
    let connect_time = started.elapsed();

    let meter = socket.meter.clone();
    let failed = |cause| Cause::Handshake(endpoint.clone(), cause);
    let refused = |error| failed(setup.advise(&error));
    let handshake = async { Ok(setup.connect(host, socket).await) };
    let mut stream = (within(options.timeout, handshake).await)
        .map_err(refused)?
        .map_err(failed)?;
    let handshake_time = started.elapsed() - connect_time;
    let (mut flights, mut handshake_traffic) = (meter.flights(), meter.traffic());
    let round_trips = flights.len() / 2;

    // The request goes before the server's Finished is awaited, where the protocol allows that.
    let mut response = None;
    if let Some(request) = request {
        let fetched = within(options.timeout, get::fetch(&mut stream, request)).await;
        let failed = |error| Cause::Request(endpoint.clone(), setup.advise(&error));
        response = Some(fetched.map_err(failed)?);
    }
    (within(options.timeout, stream.confirm()).await).map_err(refused)?;
    if let Some(received) = stream.handshake_bytes_received()
        && received > handshake_traffic.received
    {
        flights.push(received - handshake_traffic.received);
        handshake_traffic.received = received;
    }

    let report = Report {
        address,
        negotiated: stream.negotiated().clone(),
        connect_time,
        handshake_time,
        round_trips,
        flights,
        handshake_traffic,
        traffic: meter.traffic(),
        response,
    };
    close(stream).await.map_err(refused)?;
    Ok(report)
}

/// In TLS 1.3 the client's handshake ends before the server has judged its certificate, so a
/// refusal comes as the first thing read afterwards.
pub(crate) async fn close(mut stream: TlsStream<Metered>) -> io::Result<()> {
    let farewell = async {
        stream.shutdown().await.ok();
        stream.read(&mut [0]).await
    };
    match timeout(FAREWELL, farewell).await {
        Ok(Err(error)) if is_tls(&error) => Err(error),
        _ => Ok(()),
    }
}

async fn within<T>(limit: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(limit, step).await.unwrap_or_else(|_| {
        let message = format!("no answer within {limit:?} (--timeout)");
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    })
}
