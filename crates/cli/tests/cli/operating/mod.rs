//! What a fleet needs: metrics, the PROXY protocol, and a log that holds nobody up.

mod batches;
mod header_in;
mod header_out;
mod health;
mod log;
mod metrics;
mod monitor;

use std::io;
use std::net::{SocketAddr, TcpStream};

use crate::support::{PATIENCE, Server, get};

/// The port of `--metrics`.
pub(crate) struct Monitor(SocketAddr);

impl Monitor {
    pub(crate) fn of(server: &Server) -> Self {
        let line = server.prints("Metrics are at");
        Self(line.split('/').nth(2).unwrap().parse().unwrap())
    }

    fn tcp(&self) -> TcpStream {
        let tcp = TcpStream::connect(self.0).unwrap();
        tcp.set_read_timeout(Some(PATIENCE)).unwrap();
        tcp
    }

    pub(crate) fn ask(&self, request: &str) -> String {
        get(&mut self.tcp(), &format!("{request} HTTP/1.1")).unwrap()
    }

    /// The value of `kemlane_SERIES`, whose labels are in alphabetical order.
    #[track_caller]
    pub(crate) fn value(&self, series: &str) -> f64 {
        let (text, start) = (self.ask("GET /metrics"), format!("kemlane_{series} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&start));
        value.expect(&text).parse().unwrap()
    }
}

#[track_caller]
fn assert_closed(tcp: TcpStream) {
    match io::read_to_string(tcp) {
        Ok(text) => assert_eq!(text, ""),
        Err(error) => assert_eq!(error.kind(), io::ErrorKind::ConnectionReset),
    }
}

const SIGNATURE: &[u8] = b"\r\n\r\n\0\r\nQUIT\n";

/// A version 2 header.
fn v2(command: u8, family: u8, body: &[u8]) -> Vec<u8> {
    let len = u16::try_from(body.len()).unwrap().to_be_bytes();
    [SIGNATURE, &[command, family], &len, body].concat()
}

/// Its body for these ends.
fn ends(source: &str, destination: &str) -> Vec<u8> {
    let ends: [SocketAddr; 2] = [source, destination].map(|end| end.parse().unwrap());
    let addresses = ends.map(|end| match end {
        SocketAddr::V4(end) => end.ip().octets().to_vec(),
        SocketAddr::V6(end) => end.ip().octets().to_vec(),
    });
    let ports = ends.map(|end| end.port().to_be_bytes());
    [addresses.concat(), ports.concat()].concat()
}

fn tlv(kind: u8, value: impl AsRef<[u8]>) -> Vec<u8> {
    let len = u16::try_from(value.as_ref().len()).unwrap().to_be_bytes();
    [&[kind][..], &len, value.as_ref()].concat()
}

fn read_header(upstream: &mut impl io::Read) -> Vec<u8> {
    let mut header = vec![0; 16];
    upstream.read_exact(&mut header).unwrap();
    let len = u16::from_be_bytes([header[14], header[15]]);
    header.resize(16 + usize::from(len), 0);
    upstream.read_exact(&mut header[16..]).unwrap();
    header
}
