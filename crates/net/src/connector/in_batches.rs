//! A rustls client's key exchange, in batches.
//!
//! rustls cannot pause. So the keys are made before it starts, and the server's share is read and
//! worked on before it sees it.

use std::io;

use kemlane_rustls::ahead;
use kemlane_suite::{Group, Offer};
use kemlane_tls::peek;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::{Connect, TlsConnector};

use crate::stream::Held;
use crate::{BatchStep, Batching, Transport, records};

/// As much as rustls would read. The longest ServerHello that suits a batch takes 1.7 kB.
const READ_LEN: usize = 4 << 10;

/// With `None`, rustls does it all alone, and meets any failure itself.
pub(super) async fn offer(batching: &Batching, group: &'static Group) -> Option<Offer> {
    let company = batching.company_in(group, BatchStep::Offer)?;
    company.offer(group).await?.ok()
}

/// Sends a hello with `offer`, and reads once. Returns the rest of the handshake.
pub(super) async fn connect<S: Transport>(
    batching: &Batching,
    offer: Offer,
    connector: &TlsConnector,
    name: ServerName<'static>,
    transport: Held<S>,
) -> io::Result<Connect<Held<S>>> {
    let (group, mut hello) = (offer.group(), Vec::new());
    let (mut handshake, finisher) = ahead::with_offer(offer, || {
        connector.connect_with(name, transport, |connection| {
            while connection.wants_write() && connection.write_tls(&mut hello).is_ok() {}
        })
    });
    // Without a hello, rustls has failed already, and awaiting it tells why.
    let Some(transport) = handshake.get_mut().filter(|_| !hello.is_empty()) else {
        return Ok(handshake);
    };
    transport.write_all(&hello).await?;
    transport.flush().await?;
    drop(hello);

    let mut reply = Vec::with_capacity(READ_LEN);
    transport.read_buf(&mut reply).await?;
    if let Some(share) = server_share(&reply, group)
        && let Some(company) = batching.company_in(group, BatchStep::Finish)
    {
        finisher.finish(|offer| company.finish(offer, share)).await;
    }
    transport.put_back(reply);
    Ok(handshake)
}

/// `None` for a retry, another group, or a hello that has not come in one piece.
fn server_share<'a>(reply: &'a [u8], group: &Group) -> Option<&'a [u8]> {
    let len = records::payload_len(reply).filter(|_| reply[0] == records::HANDSHAKE)?;
    peek::server_share(reply[records::HEADER_LEN..].get(..len)?, group.code_point())
}
