//! How many bytes a chain takes in a TLS 1.3 handshake, and which limits that passes.

use kemlane_crypto::record;
use kemlane_suite::Signature;

use crate::Chain;

// RFC 8446, section 4.
const MESSAGE_HEADER: usize = 4;
/// With SHA-384.
const FINISHED: usize = MESSAGE_HEADER + 48;
/// With an empty server_name, and no more.
const ENCRYPTED_EXTENSIONS: usize = MESSAGE_HEADER + 2 + 4;
/// The records of a ServerHello for X25519MLKEM768, and of ChangeCipherSpec.
const HELLO: usize = 1215 + 6;

/// TCP over IPv4 and Ethernet, as Linux sends it.
pub mod tcp {
    /// The largest IP packet.
    pub const MTU: usize = 1500;
    /// IPv4's header and TCP's, with the timestamps that Linux puts in every segment.
    pub const HEADER_BYTES: usize = 20 + 20 + 12;
    /// The segments that are sent before the first acknowledgement (RFC 6928).
    pub const INITCWND: usize = 10;

    /// The bytes that are sent before the sender must wait for an acknowledgement.
    pub const fn first_flight_limit(mtu: usize, initcwnd: usize) -> usize {
        initcwnd * (mtu - HEADER_BYTES)
    }
}

/// The encrypted messages with which one side proves itself, given its longest signature.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    certificate_message: usize,
    signature: usize,
    other_messages: usize,
}

/// A limit that a [`Flight`] passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Overflow {
    /// What [`tcp`] sends at once.
    #[error(
        "the server's first flight takes {0} bytes, over the {limit} that TCP sends at once \
         (initcwnd 10), so the handshake needs another round trip",
        limit = Flight::TCP_LIMIT
    )]
    Tcp(usize),
    /// rustls holds a peer's whole encrypted flight in one buffer.
    #[error(
        "the chain and its handshake signature make a flight of {0} bytes, over rustls's limit of \
         {limit} (64 KiB); use algorithms with smaller signatures, or fewer certificates",
        limit = Flight::RUSTLS_LIMIT
    )]
    Rustls(usize),
    /// OpenSSL's default for `SSL_CTX_set_max_cert_list`.
    #[error(
        "the Certificate message takes {0} bytes, over OpenSSL's default limit of {limit} (100 KiB)",
        limit = Flight::OPENSSL_LIMIT
    )]
    OpenSsl(usize),
}

impl Flight {
    /// The most bytes of encrypted records that rustls takes in one flight.
    pub const RUSTLS_LIMIT: usize = 0xffff;
    const TCP_LIMIT: usize = tcp::first_flight_limit(tcp::MTU, tcp::INITCWND);
    const OPENSSL_LIMIT: usize = 100 << 10;

    /// A client's Certificate, CertificateVerify and Finished. A KEM key makes no signature.
    pub fn of_client(chain: &Chain) -> Self {
        let entries = chain
            .links()
            .map(|link| 3 + link.certificate().as_der().len() + 2);
        let signer = chain.leaf().certificate().signer();
        Self {
            certificate_message: 1 + 3 + entries.sum::<usize>(),
            signature: signer.map_or(0, Signature::max_signature_len),
            other_messages: FINISHED,
        }
    }

    /// The same after EncryptedExtensions, and `extra` bytes of ALPN and CertificateRequest.
    pub fn of_server(chain: &Chain, extra: usize) -> Self {
        Self {
            other_messages: ENCRYPTED_EXTENSIONS + extra + FINISHED,
            ..Self::of_client(chain)
        }
    }

    /// The bytes of the handshake signature.
    pub fn signature_len(&self) -> usize {
        self.signature
    }

    /// The bytes of its records.
    pub fn encrypted_len(&self) -> usize {
        let certificate_verify = match self.signature {
            0 => 0,
            len => MESSAGE_HEADER + 2 + 2 + len,
        };
        let messages =
            MESSAGE_HEADER + self.certificate_message + certificate_verify + self.other_messages;
        messages + messages.div_ceil(record::MAX_CONTENT_LEN) * record::OVERHEAD
    }

    /// The same, after a ServerHello for X25519MLKEM768.
    pub fn len_with_hello(&self) -> usize {
        HELLO + self.encrypted_len()
    }

    /// Whether a peer on rustls can receive it.
    pub fn fits_rustls(&self) -> Result<(), Overflow> {
        match self.encrypted_len() {
            ..=Self::RUSTLS_LIMIT => Ok(()),
            len => Err(Overflow::Rustls(len)),
        }
    }

    /// Every limit that it passes as a server's flight.
    pub fn overflows(&self) -> Vec<Overflow> {
        let (total, message) = (self.len_with_hello(), self.certificate_message);
        let tcp = (total > Self::TCP_LIMIT).then_some(Overflow::Tcp(total));
        let openssl = (message > Self::OPENSSL_LIMIT).then_some(Overflow::OpenSsl(message));
        let limits = [tcp, self.fits_rustls().err(), openssl];
        limits.into_iter().flatten().collect()
    }
}
