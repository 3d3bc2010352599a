use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{PATIENCE, Run, assert_has, kemlane, patient};

/// A running `kemlane serve` or `tunnel`, killed when dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    pub(crate) dir: TempDir,
    child: Child,
    stdout: Receiver<String>,
    log: Receiver<String>,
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
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = lines(child.stdout.take().unwrap());
        let log = lines(child.stderr.take().unwrap());
        let Ok(banner) = stdout.recv_timeout(PATIENCE) else {
            child.kill().and_then(|()| child.wait()).unwrap();
            panic!("no banner: {:?}", log.iter().collect::<Vec<_>>());
        };
        let address = banner.split([' ', ',']).nth(2).unwrap().parse().unwrap();
        Self {
            address,
            dir,
            child,
            stdout,
            log,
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
        next_with(&self.stdout, &[part])
    }

    #[track_caller]
    pub(crate) fn logs(&self, part: &str) -> String {
        self.logs_any(&[part])
    }

    #[track_caller]
    pub(crate) fn logs_any(&self, parts: &[&str]) -> String {
        next_with(&self.log, parts)
    }

    /// Requires that the next connection to end has all of `parts` in its line.
    #[track_caller]
    pub(crate) fn logs_connection(&self, parts: &[&str]) -> String {
        let line = self.logs(" connection peer=");
        assert_has(&line, parts);
        line
    }

    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Requires a successful exit, and no connection's line beyond those already read.
    #[track_caller]
    pub(crate) fn exits(mut self) {
        loop {
            match self.log.recv_timeout(PATIENCE) {
                Ok(line) => assert!(!line.contains(" connection peer="), "{line}"),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("the server is still running"),
            }
        }
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn lines(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let mut lines = BufReader::new(pipe).lines().map_while(Result::ok);
    thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
    receiver
}

#[track_caller]
fn next_with(lines: &Receiver<String>, parts: &[&str]) -> String {
    let mut lines = std::iter::from_fn(|| lines.recv_timeout(PATIENCE).ok());
    let has_one = |line: &String| parts.iter().any(|part| line.contains(part));
    lines.find(has_one).expect(parts[0])
}
