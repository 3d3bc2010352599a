//! Running the binary, and peers to run it against.

mod ca;
mod client;
pub(crate) mod flows;
pub(crate) mod pki;
mod server;

use std::io::{self, Read};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};

pub(crate) use ca::Ca;
pub(crate) use client::{Client, Tls, certified_key, get, root_store};
pub(crate) use server::Server;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_kemlane");

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// The binary, working and keeping its state in `dir`. No argument may contain a space.
pub(crate) fn kemlane(dir: impl AsRef<Path>, args: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(args.split_whitespace()).current_dir(&dir);
    command.env("KEMLANE_STATE_DIR", dir.as_ref().join("state"));
    command
}

pub(crate) trait Run {
    /// Requires success, and returns stdout.
    fn succeeds(&mut self) -> String;
    /// Requires this exit status, `message` on stderr and nothing on stdout.
    fn fails(&mut self, status: i32, message: &str);
}

impl Run for Command {
    #[track_caller]
    fn succeeds(&mut self) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn fails(&mut self, expected: i32, message: &str) {
        let Output {
            status,
            stdout,
            stderr,
        } = self.output().unwrap();
        assert_has(&String::from_utf8(stderr).unwrap(), &[message]);
        assert_eq!(status.code(), Some(expected));
        assert_eq!(stdout, b"");
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_reset(stream: &mut impl Read) {
    let error = stream.read_to_end(&mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
}

pub(crate) fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// A port that is ours, with no listener yet.
pub(crate) fn bound() -> (Socket, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    (socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into())).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap();
    (socket, address)
}

/// Waits for something that no log line announces.
#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub(crate) fn accept(listener: &TcpListener) -> TcpStream {
    let socket = socket2::SockRef::from(listener);
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    patient(listener.accept().unwrap().0)
}

fn patient(stream: TcpStream) -> TcpStream {
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream
}
