//! Connections that begin on a schedule, and each make a full handshake and one request.

use std::cell::{Cell, RefCell};
use std::io::{ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use rustls::client::Resumption;
use rustls::crypto::aws_lc_rs;
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, HandshakeKind, NamedGroup, RootCertStore,
};

use super::trusting::Trusting;
use crate::authority::HOST;

const REQUEST: &[u8] = b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub enum Checks {
    /// Stock rustls.
    All,
    /// On our provider, and blind to certificates. No other client on one core can load a server.
    NoSignatures,
}

pub struct Client {
    address: SocketAddr,
    config: Arc<ClientConfig>,
    poll: RefCell<Poll>,
    visits: Cell<usize>,
}

impl Client {
    /// It offers only `group`.
    pub fn new(
        address: SocketAddr,
        group: NamedGroup,
        root: &[u8],
        checks: Checks,
    ) -> Result<Self> {
        let mut provider = match checks {
            Checks::All => aws_lc_rs::default_provider(),
            Checks::NoSignatures => kemlane_rustls::provider(),
        };
        provider.kx_groups.retain(|known| known.name() == group);
        let trusting = Trusting(provider.signature_verification_algorithms);
        let mut roots = RootCertStore::empty();
        roots.add(root.into())?;
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_root_certificates(roots)
            .with_no_client_auth();
        if let Checks::NoSignatures = checks {
            (config.dangerous()).set_certificate_verifier(Arc::new(trusting));
        }
        config.resumption = Resumption::disabled();
        Ok(Self {
            address,
            config: config.into(),
            poll: Poll::new()?.into(),
            visits: 0.into(),
        })
    }

    pub fn visits(&self) -> usize {
        self.visits.get()
    }

    pub fn visit_together(&self, count: usize) -> Result<()> {
        self.visit(&vec![Duration::ZERO; count]).map(drop)
    }

    /// Begins a connection at each time, whatever has become of the others. Returns how long after
    /// its time each had its answer. The hellos are all made before the clock starts.
    pub fn visit(&self, times: &[Duration]) -> Result<Vec<Duration>> {
        let new = |_| {
            Ok(ClientConnection::new(
                self.config.clone(),
                HOST.try_into()?,
            )?)
        };
        let mut unsent = times.iter().map(new).collect::<Result<Vec<_>>>()?;
        let mut visits = Vec::with_capacity(times.len());
        let mut latencies = Vec::with_capacity(times.len());
        let (mut poll, mut events) = (self.poll.borrow_mut(), Events::with_capacity(1));
        let start = Instant::now();
        while latencies.len() < times.len() {
            if (times.get(visits.len())).is_some_and(|&time| time <= start.elapsed())
                && let Some(tls) = unsent.pop()
            {
                let mut visit = Visit::begin(self.address, tls)?;
                let token = Token(visits.len());
                (poll.registry()).register(&mut visit.socket, token, Interest::READABLE)?;
                visits.push(Some(visit));
                continue;
            }
            // No sleep is exact enough for the schedule.
            let may_sleep = unsent.is_empty();
            poll.poll(&mut events, Some(TIMEOUT * u32::from(may_sleep)))?;
            ensure!(!(may_sleep && events.is_empty()), "the server is silent");
            for Token(index) in events.iter().map(|event| event.token()) {
                if let Some(visit) = &mut visits[index]
                    && visit.advance()?
                {
                    latencies.push(start.elapsed() - times[index]);
                    visits[index] = None;
                }
            }
        }
        self.visits.update(|visits| visits + times.len());
        Ok(latencies)
    }
}

struct Visit {
    socket: TcpStream,
    tls: ClientConnection,
}

impl Visit {
    fn begin(address: SocketAddr, mut tls: ClientConnection) -> Result<Self> {
        let socket = std::net::TcpStream::connect(address)?;
        socket.set_nonblocking(true)?;
        socket.set_nodelay(true)?;
        // It leaves with the Finished.
        tls.writer().write_all(REQUEST)?;
        let socket = TcpStream::from_std(socket);
        let mut visit = Self { socket, tls };
        visit.send()?;
        Ok(visit)
    }

    /// True once the server has answered and closed.
    fn advance(&mut self) -> Result<bool> {
        loop {
            match self.tls.read_tls(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                len => ensure!(len? > 0, "the server hung up without close_notify"),
            }
            if self.tls.process_new_packets()?.peer_has_closed() {
                return self.check().map(|()| true);
            }
        }
        self.send().map(|()| false)
    }

    /// The socket has room for all that we ever write.
    fn send(&mut self) -> Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut self.socket)?;
        }
        Ok(())
    }

    /// That every server has done the same work.
    fn check(&mut self) -> Result<()> {
        let (tls, mut page) = (&mut self.tls, Vec::new());
        tls.reader().read_to_end(&mut page)?;
        ensure!(page.starts_with(b"HTTP/1.1 200 "), "the request failed");
        ensure!(tls.handshake_kind() == Some(HandshakeKind::Full));
        let suite = tls.negotiated_cipher_suite().map(|it| it.suite());
        ensure!(suite == Some(CipherSuite::TLS13_AES_256_GCM_SHA384));
        ensure!(tls.peer_certificates().map(<[_]>::len) == Some(2));
        ensure!(tls.tls13_tickets_received() == 1);
        Ok(())
    }
}
