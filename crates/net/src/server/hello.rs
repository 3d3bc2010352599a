//! Reading the ClientHello before any TLS configuration is chosen.
//!
//! rustls reassembles and validates it, but does not tell which key shares and versions it holds.
//! So the same bytes are walked once more here. A misreading could only pick a group that rustls
//! then finds no support or no share for, and so refuses or retries.

use std::io;

use rustls::server::{Accepted, Acceptor};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::log::Failure;
use crate::explain::{explain, explain_tls};
use crate::meter::Metered;

/// rustls's own limit on a handshake message. Shares for every standard group take 8 KiB, and the
/// largest experimental one 7 KiB.
const MAX_HELLO_LEN: usize = 64 << 10;
const READ_LEN: usize = 4 << 10;

// RFC 8446, section 4.2.
const SUPPORTED_GROUPS: u16 = 10;
const SUPPORTED_VERSIONS: u16 = 43;
const KEY_SHARE: u16 = 51;
const TLS_1_3: u16 = 0x0304;

const HTTP_METHODS: [&str; 8] = [
    "GET ", "HEAD ", "POST ", "PUT ", "DELETE ", "OPTIONS ", "PATCH ", "CONNECT ",
];
const USE_HTTPS: &[u8] = b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n\
    Connection: close\r\n\r\nThis port speaks TLS: use https:// instead of http://.\n";

/// A complete, well-formed ClientHello.
pub(super) struct Hello {
    pub(super) accepted: Accepted,
    pub(super) offer: Offer,
}

impl Hello {
    pub(super) fn server_name(&self) -> Option<String> {
        self.accepted.client_hello().server_name().map(Into::into)
    }
}

/// The code points that a client offers.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Offer {
    versions: Vec<u16>,
    pub(super) groups: Vec<u16>,
    pub(super) shares: Vec<u16>,
}

pub(super) async fn read(socket: &mut Metered) -> Result<Hello, Failure> {
    let mut acceptor = Acceptor::default();
    let mut records = Vec::new();
    loop {
        let mut fresh = read_more(socket, &mut records).await?;
        while !fresh.is_empty() {
            // Reading from a slice fails only when rustls's buffer is full.
            acceptor.read_tls(&mut fresh).map_err(|_| too_large())?;
        }
        let (answer, failure) = match acceptor.accept() {
            Ok(None) => continue,
            Ok(Some(accepted)) => {
                let offer = Offer::parse(&handshake_bytes(&records));
                let offer = offer
                    .ok_or_else(|| Failure::Handshake("the ClientHello is malformed".into()))?;
                return Ok(Hello { accepted, offer });
            }
            Err(_) if is_http(&records) => (USE_HTTPS.into(), Failure::PlainHttp),
            Err((error, mut alert)) => {
                let mut answer = Vec::new();
                alert.write_all(&mut answer).ok();
                (answer, Failure::Handshake(explain_tls(&error, "client")))
            }
        };
        socket.write_all(&answer).await.ok();
        return Err(failure);
    }
}

/// Appends at least one byte to `records`, and returns the new ones.
async fn read_more<'a>(
    socket: &mut Metered,
    records: &'a mut Vec<u8>,
) -> Result<&'a [u8], Failure> {
    let start = records.len();
    if start >= MAX_HELLO_LEN {
        return Err(too_large());
    }
    records.reserve(READ_LEN);
    let error = match socket.take(READ_LEN as u64).read_buf(records).await {
        Ok(0) => io::ErrorKind::UnexpectedEof.into(),
        Ok(_) => return Ok(&records[start..]),
        Err(error) => error,
    };
    Err(match start {
        0 => Failure::Silent,
        _ => Failure::Handshake(explain(&error, "client")),
    })
}

fn too_large() -> Failure {
    Failure::Handshake(format!(
        "the ClientHello is larger than the limit of {MAX_HELLO_LEN} bytes"
    ))
}

fn is_http(bytes: &[u8]) -> bool {
    HTTP_METHODS
        .iter()
        .any(|method| bytes.starts_with(method.as_bytes()))
}

/// The payloads of the complete records, joined (RFC 8446, section 5.1).
fn handshake_bytes(records: &[u8]) -> Vec<u8> {
    let mut records = Reader(records);
    let mut joined = Vec::new();
    while let Some(payload) = records
        .take(3)
        .and_then(|_type_and_version| records.vector(2))
    {
        joined.extend(payload.0);
    }
    joined
}

impl Offer {
    pub(super) fn has_tls13(&self) -> bool {
        self.versions.contains(&TLS_1_3)
    }

    /// Walks the ClientHello at the start of `message` (RFC 8446, section 4.1.2).
    fn parse(message: &[u8]) -> Option<Self> {
        let mut message = Reader(message);
        message.take(1)?; // msg_type
        let mut hello = message.vector(3)?;
        hello.take(2 + 32)?; // legacy_version, random
        hello.vector(1)?; // legacy_session_id
        hello.vector(2)?; // cipher_suites
        hello.vector(1)?; // legacy_compression_methods

        let mut offer = Self::default();
        let mut extensions = hello.vector(2).unwrap_or(Reader(&[]));
        while let Some(extension) = extensions.code_point() {
            let mut data = extensions.vector(2)?;
            match extension {
                SUPPORTED_VERSIONS => offer.versions = data.vector(1)?.code_points(),
                SUPPORTED_GROUPS => offer.groups = data.vector(2)?.code_points(),
                KEY_SHARE => {
                    let mut entries = data.vector(2)?;
                    while let Some(group) = entries.code_point() {
                        entries.vector(2)?; // key_exchange
                        offer.shares.push(group);
                    }
                }
                _ => {}
            }
        }
        Some(offer)
    }
}

/// A cursor over TLS's presentation language (RFC 8446, section 3).
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    /// A vector whose length takes `width` bytes.
    fn vector(&mut self, width: usize) -> Option<Self> {
        let len = self.take(width)?.iter();
        let len = len.fold(0, |len, &byte| len << 8 | usize::from(byte));
        self.take(len).map(Self)
    }

    fn code_point(&mut self) -> Option<u16> {
        self.take(2)?.try_into().ok().map(u16::from_be_bytes)
    }

    fn code_points(mut self) -> Vec<u16> {
        std::iter::from_fn(|| self.code_point()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kemlane_suite::Group;
    use rustls::{ClientConfig, ClientConnection, RootCertStore};

    use super::*;
    use crate::Groups;

    #[test]
    fn an_offer_is_read_from_a_whole_hello_and_from_no_less() {
        let groups = Groups::new(
            &[&Group::MLKEM768, &Group::SECP256R1, &Group::X25519],
            false,
        )
        .unwrap();
        let config = groups
            .configure(ClientConfig::builder_with_provider)
            .unwrap();
        let config = config
            .with_root_certificates(RootCertStore::empty())
            .with_no_client_auth();
        let name = "localhost".try_into().unwrap();
        let mut records = Vec::new();
        let mut client = ClientConnection::new(Arc::new(config), name).unwrap();
        client.write_tls(&mut records).unwrap();

        let message = handshake_bytes(&records);
        let expected = Offer {
            versions: vec![0x0304, 0x0303],
            groups: vec![0x0201, 0x0017, 0x001d],
            shares: vec![0x0201, 0x0017],
        };
        assert_eq!(Offer::parse(&message), Some(expected));
        for len in 0..message.len() {
            assert_eq!(Offer::parse(&message[..len]), None);
        }
    }
}
