use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use kemlane_kit::process::{Process, Signal, Stream};
use tempfile::TempDir;

use super::{PATIENCE, Run, assert_has, kemlane, patient};

const CONNECTION: &str = " connection peer=";

/// A running `kemlane serve` or `tunnel`, killed when dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    pub(crate) process: Process,
    pub(crate) dir: TempDir,
}

impl Server {
    pub(crate) fn start(args: &str) -> Self {
        Self::start_in(TempDir::new().unwrap(), args)
    }

    pub(crate) fn start_in(dir: TempDir, args: &str) -> Self {
        let command = kemlane(&dir, &format!("serve --listen 127.0.0.1:0 {args}"));
        Self::spawn(dir, command)
    }

    pub(crate) fn spawn(dir: TempDir, mut command: Command) -> Self {
        Self::of(dir, Process::start(&mut command).unwrap())
    }

    pub(crate) fn of(dir: TempDir, process: Process) -> Self {
        let process = process.within(PATIENCE);
        let address = process.address().unwrap();
        Self {
            address,
            process,
            dir,
        }
    }

    /// `ca.pem` if the test made one, or else the kept certificate's CA.
    pub(crate) fn ca_file(&self) -> PathBuf {
        let own = Some(self.dir.path().join("ca.pem")).filter(|path| Path::exists(path));
        own.unwrap_or(self.dir.path().join("state/localhost-ca.pem"))
    }

    pub(crate) fn tcp(&self) -> TcpStream {
        patient(TcpStream::connect(self.address).unwrap())
    }

    pub(crate) fn connect(&self, args: &str) -> Command {
        let mut command = kemlane(
            &self.dir,
            &format!("connect localhost:{} {args}", self.address.port()),
        );
        command.arg("--ca").arg(self.ca_file());
        command
    }

    /// A tunnel to this server, which works among its files.
    pub(crate) fn tunnel(&self, args: &str) -> Self {
        self.tunnel_to(&self.address.to_string(), args)
    }

    pub(crate) fn tunnel_to(&self, address: &str, args: &str) -> Self {
        let mut command = kemlane(&self.dir, &format!("tunnel {address} --listen 0 {args}"));
        command.arg("--ca").arg(self.ca_file());
        Self::spawn(TempDir::new().unwrap(), command)
    }

    #[track_caller]
    pub(crate) fn report(&self, args: &str) -> serde_json::Value {
        serde_json::from_str(&self.connect(args).arg("--json").succeeds()).unwrap()
    }

    #[track_caller]
    pub(crate) fn prints(&self, part: &str) -> String {
        self.process.next_line(Stream::Stdout, &[part]).unwrap()
    }

    #[track_caller]
    pub(crate) fn logs(&self, part: &str) -> String {
        self.logs_any(&[part])
    }

    #[track_caller]
    pub(crate) fn logs_any(&self, parts: &[&str]) -> String {
        self.process.next_line(Stream::Stderr, parts).unwrap()
    }

    /// Requires that the next connection to end has all of `parts` in its line.
    #[track_caller]
    pub(crate) fn logs_connection(&self, parts: &[&str]) -> String {
        let line = self.logs(CONNECTION);
        assert_has(&line, parts);
        line
    }

    pub(crate) fn signal(&self, signal: Signal) {
        self.process.signal(signal).unwrap();
    }

    /// Requires a successful exit, and no connection's line beyond those already read.
    #[track_caller]
    pub(crate) fn exits(mut self) {
        self.process.succeeds();
        let unread = self.process.next_line(Stream::Stderr, &[CONNECTION]);
        assert_eq!(unread.ok(), None);
    }
}
