//! A look at a ClientHello, for a server that has more than one engine.

use alloc::vec;
use alloc::vec::Vec;

use kemlane_crypto::Protocol;

use crate::Error;
use crate::message::{ClientHello, Message, TLS_1_3};

/// What a client offers, in its own order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offer {
    /// Those of its protocols that are known here. An ordinary client has TLS 1.3, or none.
    pub protocols: Vec<Protocol>,
    /// The code points of its groups.
    pub groups: Vec<u16>,
    /// Those for which it sent a key share.
    pub shares: Vec<u16>,
    /// Its `signature_algorithms_cert`.
    pub certificate_schemes: Vec<u16>,
}

impl Offer {
    /// Reads the ClientHello at the start of `message`, which is the content of handshake records.
    /// It may be for any version of TLS.
    pub fn parse(message: &[u8]) -> Result<Self, Error> {
        let message = Message::first_in(message, usize::MAX)?;
        let message = message.ok_or(Error::Malformed("ClientHello"))?;
        Ok(Self::of(&message.parse()?))
    }

    pub(super) fn of(hello: &ClientHello<'_>) -> Self {
        let protocols = match hello.protocols {
            _ if !hello.versions.contains(&TLS_1_3) => Vec::new(),
            [] => vec![Protocol::Tls13],
            codes => codes
                .iter()
                .copied()
                .filter_map(Protocol::by_code)
                .collect(),
        };
        Self {
            protocols,
            certificate_schemes: hello.certificate_schemes.clone(),
            groups: hello.groups.clone(),
            shares: hello
                .shares
                .iter()
                .flatten()
                .map(|&(group, _)| group)
                .collect(),
        }
    }
}
