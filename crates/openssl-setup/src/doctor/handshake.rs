//! One handshake in each role, between `openssl` and rustls.

use std::fmt;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;

use kemlane_rustls::kx_group;
use kemlane_suite::Group;
use rcgen::{CertifiedKey, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::Acceptor;
use rustls::{ClientConfig, ClientConnection, CommonState, RootCertStore, ServerConfig};
use tempfile::NamedTempFile;

use super::trace::{Trace, complaint};
use crate::child::{Child, TIME_LIMIT};
use crate::error::{Error, Result};
use crate::openssl::Openssl;

type Attempt<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The code points in OpenSSL's ClientHello, if it sent one.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) groups: Vec<u16>,
    pub(super) schemes: Vec<u16>,
}

/// What one handshake showed.
#[derive(Default)]
pub(super) struct Outcome {
    /// Why there was no handshake.
    pub(super) failure: Option<String>,
    pub(super) group: Option<&'static Group>,
    pub(super) offered: Offer,
    /// Known if the provider loaded.
    pub(super) backend: Option<String>,
    /// Whether the provider kept its groups from this libssl.
    pub(super) withheld: bool,
    /// Whether the trace has this role's operation on the negotiated group.
    pub(super) ours: bool,
}

impl Outcome {
    fn new(result: Attempt<u16>, output: &str, trace: &Trace, event: &str) -> Self {
        let group = result
            .as_ref()
            .ok()
            .and_then(|&code| Group::by_code_point(code));
        Self {
            failure: result
                .err()
                .map(|peer| complaint(output).unwrap_or(peer.to_string())),
            group,
            offered: Offer::default(),
            backend: trace.backend(),
            withheld: trace.withheld_groups(),
            ours: group.is_some_and(|group| trace.has(event, group.name())),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = self.group.map_or("another group", Group::name);
        match (&self.failure, &self.backend) {
            (Some(failure), _) => write!(f, "no handshake: {failure}"),
            (_, Some(backend)) if self.ours => write!(f, "{group}, by Kemlane on {backend}"),
            _ => write!(f, "{group}, not by Kemlane"),
        }
    }
}

pub(super) struct Bench<'a> {
    openssl: &'a Openssl,
    conf: &'a Path,
    identity: CertifiedKey<KeyPair>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(openssl: &'a Openssl, conf: &'a Path) -> Result<Self> {
        let identity = rcgen::generate_simple_self_signed(["localhost".into()]);
        Ok(Self {
            openssl,
            conf,
            identity: identity.map_err(cannot_start)?,
        })
    }

    /// OpenSSL is the client.
    pub(super) fn client(&self) -> Result<Outcome> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_start)?;
        listener.set_nonblocking(true).map_err(cannot_start)?;
        let address = listener.local_addr().map_err(cannot_start)?.to_string();
        let mut command = self.openssl.command(self.conf);
        // No trust store is needed, and reading the system's is most of the running time.
        command.args(["s_client", "-no-CAfile", "-connect", &address]);
        let trace = Trace::of(&mut command)?;
        let mut child = Child::start(&mut command)?;

        let mut offered = Offer::default();
        let result = match child.wait_for(|_| listener.accept().ok())? {
            Some((stream, _)) => self.serve(stream, &mut offered),
            None => Err("s_client did not connect".into()),
        };
        let outcome = Outcome::new(result, &child.finish()?, &trace, "decapsulate");
        Ok(Outcome { offered, ..outcome })
    }

    /// OpenSSL is the server, and rustls leads with the group that it chose as a client.
    pub(super) fn server(&self, first: Option<&Group>) -> Result<Outcome> {
        let (result, output, trace) = self.run_server(&[], first)?;
        Ok(Outcome::new(result, &output, &trace, "encapsulate"))
    }

    /// The same with TLS 1.3 off in OpenSSL. A key of ours shows that it took our group for a curve.
    pub(super) fn misuses_group_in_tls12(&self, first: Option<&Group>) -> Result<bool> {
        let (_, _, trace) = self.run_server(&["-no_tls1_3"], first)?;
        Ok(trace.has("keygen", leading(first).name()))
    }

    fn run_server(
        &self,
        flags: &[&str],
        first: Option<&Group>,
    ) -> Result<(Attempt<u16>, String, Trace)> {
        let mut file = NamedTempFile::new().map_err(Error::scratch)?;
        let pem = self.identity.signing_key.serialize_pem() + &self.identity.cert.pem();
        file.write_all(pem.as_bytes()).map_err(Error::scratch)?;
        let mut command = self.openssl.command(self.conf);
        command.args(["s_server", "-no-CAfile", "-www", "-naccept", "1"]);
        command
            .args(flags)
            .args(["-accept", "127.0.0.1:0", "-cert"])
            .arg(file.path());
        let trace = Trace::of(&mut command)?;
        let mut child = Child::start(&mut command)?;

        let result = match child.wait_for(|child| listening_address(&child.output()))? {
            Some(address) => self.connect(address, first),
            None => Err("s_server did not start".into()),
        };
        Ok((result, child.finish()?, trace))
    }

    fn serve(&self, stream: TcpStream, offered: &mut Offer) -> Attempt<u16> {
        let mut stream = patient(stream)?;
        let mut acceptor = Acceptor::default();
        let accepted = loop {
            if acceptor.read_tls(&mut stream)? == 0 {
                return Err("s_client sent no hello".into());
            }
            if let Some(accepted) = acceptor.accept().map_err(|(error, _)| error)? {
                break accepted;
            }
        };
        let hello = accepted.client_hello();
        let groups = hello.named_groups().unwrap_or_default();
        offered.groups = groups.iter().map(|&group| group.into()).collect();
        let schemes = hello.signature_schemes();
        offered.schemes = schemes.iter().map(|&scheme| scheme.into()).collect();

        let key = PrivatePkcs8KeyDer::from(self.identity.signing_key.serialize_der());
        let config = ServerConfig::builder_with_provider(provider(Group::all()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.identity.cert.der().clone()], key.into())?;
        let connection = accepted.into_connection(config.into());
        let mut connection = connection.map_err(|(error, _)| error)?;
        // `s_client` leaves at once, and need not take a ticket.
        let done = connection.complete_io(&mut stream);
        negotiated(&connection, done)
    }

    fn connect(&self, address: SocketAddr, first: Option<&Group>) -> Attempt<u16> {
        let mut stream = patient(TcpStream::connect_timeout(&address, TIME_LIMIT)?)?;
        let mut roots = RootCertStore::empty();
        roots.add(self.identity.cert.der().clone())?;
        let groups = [
            leading(first),
            &Group::X25519,
            &Group::SECP256R1,
            &Group::SECP384R1,
        ];
        let config = ClientConfig::builder_with_provider(provider(groups))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let mut connection = ClientConnection::new(config.into(), "localhost".try_into()?)?;
        let done = connection.complete_io(&mut stream);
        negotiated(&connection, done)
    }
}

fn leading(first: Option<&Group>) -> &Group {
    let first = first.filter(|group| group.is_post_quantum());
    first.unwrap_or(&Group::X25519MLKEM768)
}

fn provider<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Arc<CryptoProvider> {
    Arc::new(CryptoProvider {
        kx_groups: groups.into_iter().filter_map(kx_group::find).collect(),
        ..kemlane_rustls::provider()
    })
}

fn negotiated(connection: &CommonState, done: io::Result<(usize, usize)>) -> Attempt<u16> {
    match connection.negotiated_key_exchange_group() {
        Some(group) if !connection.is_handshaking() => Ok(group.name().into()),
        _ => Err(done.err().map_or("it broke off".into(), Into::into)),
    }
}

fn listening_address(output: &str) -> Option<SocketAddr> {
    let (_, rest) = output.split_once("ACCEPT ")?;
    rest.split_once('\n')?.0.parse().ok()
}

fn patient(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(TIME_LIMIT))?;
    stream.set_write_timeout(Some(TIME_LIMIT))?;
    Ok(stream)
}

fn cannot_start(cause: impl fmt::Display) -> Error {
    Error::new(
        format!("cannot set up a handshake on loopback: {cause}"),
        "check that this process may listen on 127.0.0.1",
    )
}
