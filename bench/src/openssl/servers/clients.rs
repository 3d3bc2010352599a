//! Clients that make one full handshake after another, until they are dropped.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kemlane_kit::process::{Process, Signal};
use kemlane_suite::Group;
use rustls::client::Resumption;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::version::TLS13;
use rustls::{ClientConfig, ClientConnection, HandshakeKind, RootCertStore, StreamOwned};

const TIMEOUT: Duration = Duration::from_secs(10);

pub enum Client {
    STime(Process),
    Rustls(Arc<Load>, Vec<JoinHandle<Result<()>>>),
}

pub struct Load {
    address: SocketAddr,
    config: Arc<ClientConfig>,
    requests: bool,
    handshakes: AtomicU64,
    paused: AtomicBool,
    stopped: AtomicBool,
}

impl Client {
    /// With `requests`, each connection also fetches a page.
    pub fn rustls(
        address: SocketAddr,
        group: &str,
        root: &Path,
        threads: usize,
        requests: bool,
    ) -> Result<Self> {
        let mut provider = kemlane_rustls::provider();
        let group = kemlane_rustls::kx_group::find(Group::by_name(group)?);
        provider.kx_groups = vec![group.context("rustls lacks the group")?];
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(root)?)?;
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&TLS13])?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.resumption = Resumption::disabled();
        let load = Arc::new(Load {
            address,
            config: config.into(),
            requests,
            handshakes: 0.into(),
            paused: false.into(),
            stopped: false.into(),
        });
        let start = |load: Arc<Load>| thread::spawn(move || load.run());
        let threads = (0..threads).map(|_| start(load.clone())).collect();
        Ok(Self::Rustls(load, threads))
    }

    pub fn set_paused(&mut self, paused: bool) -> Result<()> {
        match self {
            Self::STime(program) => {
                program.require_running()?;
                program.signal(if paused { Signal::STOP } else { Signal::CONT })?;
            }
            Self::Rustls(load, threads) => {
                load.paused.store(paused, Relaxed);
                threads.iter().for_each(|handle| handle.thread().unpark());
            }
        }
        Ok(())
    }

    /// How many have ended so far. It is an error if one has failed.
    pub fn handshakes(&mut self) -> Result<u64> {
        match self {
            // `s_time` exits at a failure. Its own total is by CPU time or by whole seconds, but
            // after a heading it prints a character for each connection, at once.
            Self::STime(program) => {
                program.require_running()?;
                Ok(program.output()?.stdout.matches('*').count() as u64)
            }
            Self::Rustls(load, threads) => {
                if let Some(ended) = threads.iter().position(JoinHandle::is_finished) {
                    threads.remove(ended).join().expect("a client panicked")?;
                }
                Ok(load.handshakes.load(Relaxed))
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Self::Rustls(load, threads) = self {
            load.stopped.store(true, Relaxed);
            for handle in threads.drain(..) {
                handle.thread().unpark();
                drop(handle.join());
            }
        }
    }
}

impl Load {
    fn run(&self) -> Result<()> {
        while !self.stopped.load(Relaxed) {
            if self.paused.load(Relaxed) {
                thread::park();
                continue;
            }
            self.connect()?;
            self.handshakes.fetch_add(1, Relaxed);
        }
        Ok(())
    }

    fn connect(&self) -> Result<()> {
        let mut socket = TcpStream::connect_timeout(&self.address, TIMEOUT)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        let mut connection = ClientConnection::new(self.config.clone(), "localhost".try_into()?)?;
        connection.complete_io(&mut socket)?;
        ensure!(!connection.is_handshaking());
        ensure!(connection.handshake_kind() == Some(HandshakeKind::Full));
        if self.requests {
            let (mut stream, mut page) = (StreamOwned::new(connection, socket), Vec::new());
            stream.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
            stream.read_to_end(&mut page)?;
            ensure!(page.starts_with(b"HTTP/1.1 200 "), "the request failed");
        }
        Ok(())
    }
}
