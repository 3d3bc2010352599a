//! TLS 1.3, KEMTLS and pqlim on tokio.
//!
//! A [`Connector`] and an [`Acceptor`] turn any byte stream into a [`TlsStream`], on rustls or on
//! the native engine.
//!
//! The native engine, KEMTLS and pqlim are **experimental**.
//!
//! # An echo over KEMTLS
//!
//! The files come from `kemlane cert chain --profile KKDD --out pki`.
//!
//! ```
//! use kemlane_net::{Acceptor, AcceptorOptions, Connector, ConnectorOptions};
//! use kemlane_net::{Identities, IdentityFiles, Protocol};
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//! use tokio::net::{TcpListener, TcpStream};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
//! # let dir = tempfile::tempdir()?;
//! # let pki = dir.path().join("pki");
//! # let profile = kemlane_pki::ca::Profile::new("KKDD", "1".parse()?)?;
//! # let now = std::time::SystemTime::now();
//! # kemlane_pki::ca::write_chain(&profile, &["localhost".parse()?], &pki, now, &|_, _| {})?;
//! let files = IdentityFiles::new(pki.join("server.pem"), pki.join("server.key"));
//! let mut options = AcceptorOptions::new(Identities::Files(vec![files]));
//! options.tls.protocols = vec![Protocol::Kemtls];
//! let acceptor = Acceptor::new(options)?;
//!
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! let address = listener.local_addr()?;
//! let server = tokio::spawn(async move {
//!     let (tcp, _) = listener.accept().await?;
//!     let stream = acceptor.accept(tcp).await.map_err(std::io::Error::other)?;
//!     let (mut reader, mut writer) = tokio::io::split(stream);
//!     tokio::io::copy(&mut reader, &mut writer).await?;
//!     writer.shutdown().await
//! });
//!
//! let mut options = ConnectorOptions::default();
//! options.tls.protocols = vec![Protocol::Kemtls];
//! options.ca_file = Some(pki.join("root.pem"));
//! let connector = Connector::new(options)?;
//!
//! let tcp = TcpStream::connect(address).await?;
//! tcp.set_nodelay(true)?;
//! let mut stream = connector.connect("localhost", tcp).await?;
//! stream.write_all(b"hello").await?;
//! stream.shutdown().await?;
//! let mut echo = String::new();
//! stream.read_to_string(&mut echo).await?;
//! assert_eq!(echo, "hello");
//! # Ok(server.await??)
//! # }
//! ```

mod acceptor;
mod alpn;
mod authorize;
mod connector;
mod endpoint;
mod error;
mod explain;
mod failure;
mod files;
mod groups;
mod hsm;
mod identities;
mod key_log;
mod live;
mod material;
mod meter;
mod negotiated;
mod options;
mod probe;
mod records;
mod scheme_name;
mod send_queue;
mod server;
mod slow_signer;
mod stream;
mod token;
mod trust;
mod turns;

pub use acceptor::{Acceptor, AcceptorOptions, ClientAuth, Identities};
pub use alpn::Alpn;
pub use authorize::Authorizer;
pub use connector::{Connector, ConnectorOptions};
pub use error::Error;
pub use groups::Groups;
pub use kemlane_crypto::Protocol;
pub use kemlane_hsm::{Device, Pin};
pub use kemlane_pki::{Certificate, Chain, IdentityFiles, Localhost, Name};
pub use kemlane_suite::Group;
pub use kemlane_tls::Authentication;
pub use negotiated::Negotiated;
pub use options::{Choice, Engine, TlsOptions};
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use server::proxy_header_len;
pub use stream::{TlsStream, Transport};

// The inside of `kemlane serve`, `tunnel` and `connect`. These may change in any release.
#[doc(hidden)]
pub use {
    endpoint::{Endpoint, Target},
    meter::Traffic,
    probe::{ProbeOptions, Report, Response, probe},
    server::{Limits, Listener, ProxyProtocol, Reloader, Server, ServerOptions, Service},
};
