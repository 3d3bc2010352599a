//! Connecting to a server to learn what it negotiates.

mod advice;
mod get;
mod verifier;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kemlane_pki::{Flight, Identity, IdentityFiles, Roots};
use kemlane_suite::Group;
use rustls::ClientConfig;
use rustls::client::{KeyShareSelection, KeyShareSelector};
use rustls::crypto::SupportedKxGroup;
use rustls::pki_types::ServerName;
use rustls::sign::SingleCertAndKey;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use self::advice::{advise, advise_on_chain};
pub use self::get::Response;
use self::verifier::Verifier;
use crate::error::{Cause, Error};
use crate::explain::tls_error;
use crate::meter::Metered;
use crate::trust::Trust;
use crate::{Alpn, Endpoint, Groups, Negotiated, Traffic, groups};

type TlsStream = tokio_rustls::client::TlsStream<Metered>;

/// How long a server that ignores our close_notify has to refuse us instead.
const FAREWELL: Duration = Duration::from_secs(1);

/// How to [`probe`] a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProbeOptions {
    /// The name to ask for and verify, if not the endpoint's host.
    pub server_name: Option<String>,
    /// The certificates to trust, if not the system's.
    pub ca_file: Option<PathBuf>,
    /// The CRLs to enforce on the server's chain.
    pub crl_files: Vec<PathBuf>,
    /// Our certificate, should the server ask for one.
    pub identity: Option<IdentityFiles>,
    /// The groups to offer. The first post-quantum and the first classical one get key shares.
    pub groups: Groups,
    /// The application protocols to offer.
    pub alpn: Vec<Alpn>,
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
            ca_file: None,
            crl_files: Vec::new(),
            identity: None,
            groups: Groups::default(),
            alpn: Vec::new(),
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
    /// The IANA name of the signature scheme with which the server proved itself.
    pub authentication: String,
    /// The time to resolve the host and open the TCP connection.
    pub connect_time: Duration,
    /// The time from then until our Finished was sent.
    pub handshake_time: Duration,
    /// The bytes up to that point.
    pub handshake_traffic: Traffic,
    /// The same, with the request and its response if there was one.
    pub traffic: Traffic,
    /// The answer to [`ProbeOptions::get`].
    pub response: Option<Response>,
}

/// Makes one verified TLS connection to `endpoint`, and reports on it.
pub async fn probe(endpoint: &Endpoint, options: &ProbeOptions) -> Result<Report, Error> {
    let host = options.server_name.as_deref().unwrap_or(endpoint.host());
    let name = ServerName::try_from(host.to_owned())
        .map_err(|_| Cause::Invalid("the server name must be a DNS name or an IP address"))?;
    let request = options.get.as_deref();
    let request = request
        .map(|path| get::request(&endpoint.authority(host), path))
        .transpose()?;
    let (connector, verifier) = connector(options)?;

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
    let refused = |error| {
        let refusal = verifier.refusal();
        let cause = refusal.map_or_else(|| advise(&error, options), advise_on_chain);
        Cause::Handshake(endpoint.clone(), cause)
    };
    let mut stream = within(options.timeout, connector.connect(name, socket))
        .await
        .map_err(refused)?;
    let mut report = Report {
        address,
        negotiated: Negotiated::from_rustls(stream.get_ref().1),
        authentication: verifier.scheme_name(),
        connect_time,
        handshake_time: started.elapsed() - connect_time,
        handshake_traffic: meter.traffic(),
        traffic: meter.traffic(),
        response: None,
    };
    report.negotiated.authentication = Some(report.authentication.clone());

    if let Some(request) = request {
        let response = within(options.timeout, get::fetch(&mut stream, request))
            .await
            .map_err(|error| Cause::Request(endpoint.clone(), advise(&error, options)))?;
        report.response = Some(response);
        report.traffic = meter.traffic();
    }
    close(stream).await.map_err(refused)?;
    Ok(report)
}

fn connector(options: &ProbeOptions) -> Result<(TlsConnector, Arc<Verifier>), Cause> {
    let roots = options
        .ca_file
        .as_deref()
        .map_or_else(Roots::system, Roots::read)?;
    let verifier = Arc::new(Verifier::new(Trust::new(roots, &options.crl_files)?));
    let builder = options
        .groups
        .configure(ClientConfig::builder_with_provider)?
        .dangerous()
        .with_custom_certificate_verifier(verifier.clone());
    let mut config = match &options.identity {
        Some(files) => {
            let Identity { chain, key, .. } = files.read(&kemlane_rustls::provider())?;
            (Flight::of_client(&chain).fits_rustls())
                .map_err(|overflow| Cause::Flight(files.chain_file().into(), overflow))?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = options.alpn.iter().map(Alpn::to_bytes).collect();
    config.kx_selector = &OneShareOfEachKind;
    Ok((Arc::new(config).into(), verifier))
}

/// Sends key shares for the first post-quantum group and the first classical one. rustls would do
/// the same, but takes SecP384r1MLKEM1024 for classical.
#[derive(Debug)]
struct OneShareOfEachKind;

impl KeyShareSelector for OneShareOfEachKind {
    fn select_key_shares(
        &self,
        _: Option<usize>,
        offered: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        let kinds = || {
            offered
                .iter()
                .map(|&group| groups::row(group).is_some_and(Group::is_post_quantum))
        };
        let first = |wanted| kinds().position(|post_quantum| post_quantum == wanted);
        [true, false]
            .into_iter()
            .filter_map(first)
            .fold(KeyShareSelection::new(), KeyShareSelection::with)
    }
}

/// In TLS 1.3 the client's handshake ends before the server has judged its certificate, so a
/// refusal comes as the first thing read afterwards.
async fn close(mut stream: TlsStream) -> io::Result<()> {
    let farewell = async {
        stream.shutdown().await.ok();
        stream.read(&mut [0]).await
    };
    match timeout(FAREWELL, farewell).await {
        Ok(Err(error)) if tls_error(&error).is_some() => Err(error),
        _ => Ok(()),
    }
}

async fn within<T>(limit: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(limit, step).await.unwrap_or_else(|_| {
        let message = format!("no answer within {limit:?} (--timeout)");
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    })
}
