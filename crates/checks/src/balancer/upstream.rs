//! An upstream that answers with what its PROXY header says, and the request.
//!
//! It reads the header itself, so that it shares no code with the sender.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

use anyhow::{Context, Result};

use crate::process::PATIENCE;

pub(super) const PORT: u16 = 8080;
/// Version 2, a relayed connection, TCP over IPv4.
const START: &[u8] = b"\r\n\r\n\0\r\nQUIT\n\x21\x11";
/// TLS with a certificate, which was verified.
const VERIFIED: &[u8] = &[7, 0, 0, 0, 0];

/// It runs until the process ends. Its errors show as the clients' failures.
pub(super) fn start(address: SocketAddr) -> Result<()> {
    let listener = TcpListener::bind(address)?;
    thread::spawn(move || {
        for tcp in listener.incoming().flatten() {
            thread::spawn(|| answer(tcp).inspect_err(|error| eprintln!("upstream: {error}")));
        }
    });
    Ok(())
}

fn answer(mut tcp: TcpStream) -> Result<()> {
    let mut bytes = Vec::new();
    tcp.set_read_timeout(Some(2 * PATIENCE))?;
    tcp.read_to_end(&mut bytes)?;
    let answer = describe(&bytes).context("no header with a verified name")?;
    Ok(tcp.write_all(answer.as_bytes())?)
}

fn describe(bytes: &[u8]) -> Option<String> {
    let (header, request) = split_value(bytes.strip_prefix(START)?)?;
    let (&[a, b, c, d, _, _, _, _, high, low, _, _], fields) = header.split_first_chunk::<12>()?;
    let source = SocketAddr::from(([a, b, c, d], u16::from_be_bytes([high, low])));
    let ssl = field(fields, 0x20)?.strip_prefix(VERIFIED)?;
    let [name, common, request] =
        [field(fields, 0xe0)?, field(ssl, 0x22)?, request].map(String::from_utf8_lossy);
    Some(format!("{source} {name} CN={common} {request}"))
}

fn field(fields: &[u8], wanted: u8) -> Option<&[u8]> {
    let (&kind, rest) = fields.split_first()?;
    let (value, rest) = split_value(rest)?;
    if kind == wanted {
        return Some(value);
    }
    field(rest, wanted)
}

/// A value that follows its length, and the rest.
fn split_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&len, rest) = bytes.split_first_chunk::<2>()?;
    rest.split_at_checked(u16::from_be_bytes(len).into())
}
