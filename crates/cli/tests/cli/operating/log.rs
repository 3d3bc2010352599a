//! A standard error that nobody reads.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;

use kemlane_kit::process::{Process, Signal};
use kemlane_pki::IdentityFiles;
use rcgen::DnType;
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use tempfile::TempDir;

use super::Monitor;
use crate::support::{Ca, Server, get, kemlane};

struct Unread {
    server: Server,
    monitor: Monitor,
    client: Arc<ClientConfig>,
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
        let process = Process::start_with(&mut kemlane(&dir, args), |it| it.stderr(Stdio::piped()));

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
        let server = Server::of(dir, process.unwrap());
        Self {
            monitor: Monitor::of(&server),
            client: client.into(),
            server,
        }
    }

    fn visit(&self, times: usize) {
        for _ in 0..times {
            let tls = ClientConnection::new(self.client.clone(), "localhost".try_into().unwrap());
            let mut stream = StreamOwned::new(tls.unwrap(), self.server.tcp());
            stream.flush().unwrap();
            get(&mut stream, "HEAD / HTTP/1.1").unwrap();
        }
    }
}

#[test]
fn lines_are_lost_and_owned_up_to_while_clients_are_served() {
    let unread = Unread::start();
    unread.visit(45);
    assert!(unread.monitor.value("log_lines_lost_total") > 0.0);

    let log = BufReader::new(unread.server.process.child().stderr.take().unwrap());
    let reader = std::thread::spawn(|| log.lines().map(Result::unwrap).collect::<Vec<_>>());
    unread.server.signal(Signal::TERM);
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
    let unread = Unread::start();
    unread.visit(5);
    unread.server.signal(Signal::TERM);
    unread.server.exits();
}
