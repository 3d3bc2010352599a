use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use kemlane_pki::{IdentityFiles, Roots};
use kemlane_suite::Group;
use rustls::client::{KeyShareSelection, KeyShareSelector};
use rustls::crypto::{CryptoProvider, SupportedKxGroup};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ClientConnection, StreamOwned, SupportedProtocolVersion};

use super::Server;

pub(crate) type Tls = StreamOwned<ClientConnection, TcpStream>;

/// A blocking rustls client that sends one key share, and remembers sessions.
pub(crate) struct Client(pub(crate) ClientConfig);

impl Client {
    pub(crate) fn new(server: &Server) -> Self {
        Self::offering(server, "X25519MLKEM768 X25519", rustls::ALL_VERSIONS)
    }

    pub(crate) fn offering(
        server: &Server,
        groups: &str,
        versions: &[&'static SupportedProtocolVersion],
    ) -> Self {
        Self::with_provider(server, groups, versions, |_| {})
    }

    pub(crate) fn with_provider(
        server: &Server,
        groups: &str,
        versions: &[&'static SupportedProtocolVersion],
        edit: impl FnOnce(&mut CryptoProvider),
    ) -> Self {
        let find = |name| kemlane_rustls::kx_group::find(Group::by_name(name).unwrap()).unwrap();
        let mut provider = kemlane_rustls::provider();
        provider.kx_groups = groups.split(' ').map(find).collect();
        edit(&mut provider);
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(versions)
            .unwrap()
            .with_root_certificates(root_store(&server.ca_file()))
            .with_no_client_auth();
        config.kx_selector = &FirstGroups(1);
        Self(config)
    }

    /// Sends key shares for the first three groups.
    pub(crate) fn with_three_shares(mut self) -> Self {
        self.0.kx_selector = &FirstGroups(3);
        self
    }

    pub(crate) fn with_identity(mut self, server: &Server, name: &str) -> Self {
        let file = |extension| server.dir.path().join(name).with_extension(extension);
        let identity = certified_key(&IdentityFiles::new(file("pem"), file("key")));
        self.0.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
        self
    }

    /// A connection on which nothing has been sent yet.
    pub(crate) fn open(&self, server: &Server) -> Tls {
        self.over(server.tcp())
    }

    pub(crate) fn over(&self, tcp: TcpStream) -> Tls {
        let tls = ClientConnection::new(Arc::new(self.0.clone()), "localhost".try_into().unwrap());
        StreamOwned::new(tls.unwrap(), tcp)
    }

    /// The same, with its ClientHello's record taken out for the caller to send.
    pub(crate) fn open_with_hello(&self, server: &Server) -> (Tls, Vec<u8>) {
        let (mut stream, mut hello) = (self.open(server), Vec::new());
        stream.conn.write_tls(&mut hello).unwrap();
        (stream, hello)
    }

    pub(crate) fn handshake(&self, server: &Server) -> Tls {
        let mut stream = self.open(server);
        stream.flush().unwrap();
        stream
    }

    pub(crate) fn get(&self, server: &Server) -> io::Result<String> {
        get(&mut self.open(server), "GET / HTTP/1.1")
    }
}

/// The whole response to a request that starts with `head`.
pub(crate) fn get(stream: &mut (impl Read + Write), head: &str) -> io::Result<String> {
    stream
        .write_all(format!("{head}\r\nHost: localhost\r\nConnection: close\r\n\r\n").as_bytes())?;
    io::read_to_string(stream)
}

#[derive(Debug)]
struct FirstGroups(usize);

impl KeyShareSelector for FirstGroups {
    fn select_key_shares(
        &self,
        _: Option<usize>,
        _: &[&'static dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        (0..self.0).fold(KeyShareSelection::new(), KeyShareSelection::with)
    }
}

pub(crate) fn root_store(file: &Path) -> rustls::RootCertStore {
    Roots::read(file).unwrap().anchors().collect()
}

pub(crate) fn certified_key(files: &IdentityFiles) -> rustls::sign::CertifiedKey {
    kemlane_rustls::certified_key(files.load().unwrap().for_rustls.unwrap())
}
