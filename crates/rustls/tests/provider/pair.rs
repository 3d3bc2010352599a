//! A client and a server, joined in memory.

use rustls::crypto::{CryptoProvider, SupportedKxGroup, aws_lc_rs};
use rustls::{
    ClientConfig, ClientConnection, Connection, Error, HandshakeKind, NamedGroup, RootCertStore,
    ServerConfig, ServerConnection, SupportedProtocolVersion,
};

pub(crate) type KxGroup = &'static dyn SupportedKxGroup;

pub(crate) fn ours(groups: &[KxGroup]) -> CryptoProvider {
    CryptoProvider {
        kx_groups: groups.to_vec(),
        ..kemlane_rustls::provider()
    }
}

pub(crate) fn stock(groups: &[KxGroup]) -> CryptoProvider {
    CryptoProvider {
        kx_groups: groups.to_vec(),
        ..aws_lc_rs::default_provider()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Client,
    Server,
}

/// Who ended a handshake, why, and what it then put on the wire.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) by: Side,
    pub(crate) error: Error,
    pub(crate) sent: Vec<u8>,
}

pub(crate) struct Pair {
    client: Connection,
    server: Connection,
}

impl Pair {
    pub(crate) fn new(client: CryptoProvider, server: CryptoProvider) -> Self {
        Self::with_client_versions(rustls::ALL_VERSIONS, client, server)
    }

    pub(crate) fn with_client_versions(
        versions: &[&'static SupportedProtocolVersion],
        client: CryptoProvider,
        server: CryptoProvider,
    ) -> Self {
        let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let certificate = identity.cert.der();
        let key = identity.signing_key.serialize_der().try_into().unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate.clone()).unwrap();
        let client = ClientConfig::builder_with_provider(client.into())
            .with_protocol_versions(versions)
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let server = ServerConfig::builder_with_provider(server.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.clone()], key)
            .unwrap();
        let host = "localhost".try_into().unwrap();
        Self {
            client: ClientConnection::new(client.into(), host).unwrap().into(),
            server: ServerConnection::new(server.into()).unwrap().into(),
        }
    }

    pub(crate) fn client_hello(mut self) -> Vec<u8> {
        output(&mut self.client)
    }

    /// Returns the group agreed on, and whether that took a second hello.
    pub(crate) fn handshake(mut self) -> Result<(NamedGroup, HandshakeKind), Refusal> {
        for _round_trip in 0..3 {
            deliver(&output(&mut self.client), &mut self.server, Side::Server)?;
            deliver(&output(&mut self.server), &mut self.client, Side::Client)?;
        }
        let [client, server] = [&self.client, &self.server].map(|side| {
            assert!(!side.is_handshaking());
            let group = side.negotiated_key_exchange_group().unwrap();
            (group.name(), side.handshake_kind().unwrap())
        });
        assert_eq!(client, server);
        Ok(client)
    }
}

fn output(connection: &mut Connection) -> Vec<u8> {
    let mut flight = Vec::new();
    while connection.wants_write() {
        connection.write_tls(&mut flight).unwrap();
    }
    flight
}

fn deliver(mut flight: &[u8], to: &mut Connection, side: Side) -> Result<(), Refusal> {
    while !flight.is_empty() {
        to.read_tls(&mut flight).unwrap();
        if let Err(error) = to.process_new_packets() {
            return Err(Refusal {
                by: side,
                error,
                sent: output(to),
            });
        }
    }
    Ok(())
}
