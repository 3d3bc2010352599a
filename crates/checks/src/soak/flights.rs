//! A real client's handshake, with its flights held back for a part to send as it likes.

use std::pin::pin;

use anyhow::{Result, bail};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::net::TcpStream;

use super::traffic::{Client, dial, step};

/// More than any flight here.
const ROOM: usize = 64 << 10;

/// A ClientHello in its record.
pub(super) async fn hello(client: &Client) -> Result<Vec<u8>> {
    let (near, mut far) = io::duplex(ROOM);
    tokio::select! {
        _ = client.connector.connect("localhost", near) => bail!("the client gave up"),
        hello = written(&mut far) => hello,
    }
}

/// A connection on which the server has answered the hello, and the client's unsent reply.
pub(super) async fn last_flight(client: &Client) -> Result<(TcpStream, Vec<u8>)> {
    let mut tcp = dial(client.server).await?;
    let (near, mut far) = io::duplex(ROOM);
    let mut handshake = pin!(step(
        "a handshake",
        client.connector.connect("localhost", near)
    ));
    let carry = async {
        tcp.write_all(&written(&mut far).await?).await?;
        anyhow::Ok(io::copy(&mut tcp, &mut far).await?)
    };
    let _stream = tokio::select! {
        stream = &mut handshake => stream?,
        end = carry => bail!("the server left during the handshake: {end:?}"),
    };
    Ok((tcp, written(&mut far).await?))
}

/// A flight is written at once, so one read takes all of it.
async fn written(far: &mut DuplexStream) -> Result<Vec<u8>> {
    let mut flight = Vec::with_capacity(ROOM);
    step("reading a flight", far.read_buf(&mut flight)).await?;
    Ok(flight)
}
