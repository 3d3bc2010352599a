//! A standard error that nobody reads.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kemlane_pki::IdentityFiles;
use rcgen::DnType;
use rustix::process::{Pid, Signal, kill_process};
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use tempfile::TempDir;

use super::Monitor;
use crate::support::{Ca, PATIENCE, get, kemlane};

struct Unread {
    child: Child,
    address: SocketAddr,
    monitor: Monitor,
    client: Arc<ClientConfig>,
    _dir: TempDir,
}

impl Unread {
    /// Each connection logs its client's name, which takes 250 kB once it is escaped.
    fn start() -> Self {
        let dir = TempDir::new().unwrap();
        let ca = Ca::new(&dir, "ca");
        ca.issue("server", "localhost");
        ca.issue_with("client", "client", |params, _| {
            (params.distinguished_name).push(DnType::CommonName, "\x01".repeat(50_000));
        });
        let args =
            "serve --listen 0 --metrics 0 --cert server.pem --key server.key --client-ca ca.pem";
        let mut command = kemlane(&dir, args);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut line = || lines.next().unwrap().unwrap();

        let (file, provider) = (|name| dir.path().join(name), kemlane_rustls::provider());
        let identity = crate::support::certified_key(&IdentityFiles::new(
            file("client.pem"),
            file("client.key"),
        ));
        let client = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(crate::support::root_store(&file("ca.pem")))
            .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        Self {
            address: line().split([' ', ',']).nth(2).unwrap().parse().unwrap(),
            monitor: Monitor::in_line(&line()),
            client: client.into(),
            child,
            _dir: dir,
        }
    }

    fn visit(&self, times: usize) {
        for _ in 0..times {
            let tls = ClientConnection::new(self.client.clone(), "localhost".try_into().unwrap());
            let tcp = TcpStream::connect(self.address).unwrap();
            tcp.set_read_timeout(Some(PATIENCE)).unwrap();
            let mut stream = StreamOwned::new(tls.unwrap(), tcp);
            stream.flush().unwrap();
            get(&mut stream, "HEAD / HTTP/1.1").unwrap();
        }
    }

    fn stop(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

#[test]
fn lines_are_lost_and_owned_up_to_while_clients_are_served() {
    let mut server = Unread::start();
    server.visit(45);
    assert!(server.monitor.value("log_lines_lost_total") > 0.0);

    let log = BufReader::new(server.child.stderr.take().unwrap());
    let reader = std::thread::spawn(|| log.lines().map(Result::unwrap).collect::<Vec<_>>());
    server.stop();
    let log = reader.join().unwrap();
    let written = log.iter().filter(|it| it.contains(" connection peer="));
    let lost = log
        .iter()
        .filter_map(|it| it.split_once("were lost lines="));
    let lost: usize = lost.map(|(_, it)| it.parse::<usize>().unwrap()).sum();
    assert_eq!(written.count() + lost, 45);
}

#[test]
fn it_does_not_prevent_stopping() {
    let mut server = Unread::start();
    server.visit(5);
    server.stop();
    let start = Instant::now();
    while server.child.try_wait().unwrap().is_none() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(server.child.wait().unwrap().success());
}
