//! Clients that make one request a connection, and never retry.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, ensure};
use kemlane_net::{Connector, ConnectorOptions, Groups, TlsStream};
use kemlane_pki::IdentityFiles;
use kemlane_suite::Group;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::REQUESTS;
use super::manual::Manual;
use super::replica::Replica;
use crate::process::{PATIENCE, wait_for};

/// The balancer's.
pub(super) const PORT: u16 = 8443;
/// The last offers only X25519.
const CLIENTS: u8 = 4;
/// The others make a full handshake each time.
const RESUMING: [u8; 2] = [1, CLIENTS - 1];

pub(super) struct Client {
    runtime: Runtime,
    connector: Connector,
    /// Neither the balancer's nor another client's.
    address: Ipv4Addr,
    balancer: SocketAddr,
}

impl Client {
    pub(super) fn new(manual: &Manual, index: u8) -> Result<Self> {
        let mut options = ConnectorOptions::default();
        options.ca_file = Some(manual.file("pki/root.pem"));
        let [chain, key] = ["pki/client.pem", "pki/client.key"].map(|name| manual.file(name));
        options.identities = vec![IdentityFiles::new(chain, key)];
        options.resume = RESUMING.contains(&index);
        if index == CLIENTS - 1 {
            options.tls.groups = Groups::new(&[&Group::X25519], false)?;
        }
        Ok(Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            connector: Connector::new(options)?,
            address: Ipv4Addr::new(127, 0, 0, 2 + index),
            balancer: manual.address(PORT),
        })
    }

    pub(super) fn open(&self) -> Result<TlsStream<TcpStream>> {
        self.run(async {
            let socket = TcpSocket::new_v4()?;
            socket.bind((self.address, 0).into())?;
            let tcp = socket.connect(self.balancer).await?;
            tcp.set_nodelay(true)?;
            Ok(self.connector.connect("localhost", tcp).await?)
        })
    }

    /// Requires that the upstream knows who asks.
    pub(super) fn finish(&self, stream: TlsStream<TcpStream>) -> Result<()> {
        let (address, request) = (stream.get_ref().local_addr()?, fastrand::u64(..));
        let answer = self.exchange(stream, &request.to_string())?;
        let expected = format!("{address} DNS:client CN=client {request}");
        ensure!(answer == expected, "got {answer:?}, not {expected:?}");
        Ok(())
    }

    /// The same, while the upstream is the page's HAProxy.
    pub(super) fn ask_haproxy(&self) -> Result<()> {
        let answer = self.exchange(self.open()?, "GET / HTTP/1.0\r\n\r\n")?;
        let expected = format!("\r\n{} asked for localhost\n", self.address);
        ensure!(answer.ends_with(&expected), "HAProxy said {answer:?}");
        Ok(())
    }

    fn exchange(&self, mut stream: TlsStream<TcpStream>, request: &str) -> Result<String> {
        self.run(async {
            let mut answer = String::new();
            stream.write_all(request.as_bytes()).await?;
            stream.shutdown().await?;
            stream.read_to_string(&mut answer).await?;
            Ok(answer)
        })
    }

    fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        (self.runtime).block_on(async { timeout(PATIENCE, work).await? })
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) requests: u32,
    pub(super) post_quantum: u32,
    pub(super) resumed: u32,
}

/// It ends when it is stopped, a request fails, or the process ends.
pub(super) struct Load {
    clients: Vec<JoinHandle<Result<Tally>>>,
    is_over: Arc<AtomicBool>,
}

impl Load {
    pub(super) fn start(manual: &Manual) -> Result<Self> {
        let is_over = Arc::new(AtomicBool::new(false));
        let start = |index| {
            let (client, is_over) = (Client::new(manual, index)?, is_over.clone());
            Ok(thread::spawn(move || {
                let tally = keep_asking(&client, &is_over);
                tally.inspect_err(|error| eprintln!("client {index}: {error:#}"))
            }))
        };
        let clients = (0..CLIENTS).map(start).collect::<Result<_>>()?;
        Ok(Self { clients, is_over })
    }

    /// Waits until each has served [`REQUESTS`] more.
    pub(super) fn wait_until_served(&self, replicas: &[&Replica]) -> Result<()> {
        let served = || -> Result<Vec<f64>> {
            (replicas.iter().map(|it| Ok(it.scrape()?.handshakes()))).collect()
        };
        let before = served()?;
        wait_for("each copy to serve requests", || {
            let has_failed = self.clients.iter().any(JoinHandle::is_finished);
            ensure!(!has_failed, "a request failed");
            let mut counts = served()?.into_iter().zip(&before);
            Ok((counts.all(|(now, before)| now >= before + REQUESTS)).then_some(()))
        })
    }

    pub(super) fn stop(self) -> Result<Tally> {
        self.is_over.store(true, Ordering::Relaxed);
        let mut total = Tally::default();
        for (index, client) in (0..).zip(self.clients) {
            let tally = client.join().map_err(|_| anyhow!("a client panicked"))?;
            let tally = tally.context("a request failed")?;
            let full = tally.requests - tally.resumed;
            ensure!(
                full == if RESUMING.contains(&index) {
                    1
                } else {
                    tally.requests
                },
                "client {index} made {full} full handshakes in {} requests",
                tally.requests
            );
            total.resumed += tally.resumed;
            total.requests += tally.requests;
            total.post_quantum += tally.post_quantum;
        }
        Ok(total)
    }
}

fn keep_asking(client: &Client, is_over: &AtomicBool) -> Result<Tally> {
    let mut tally = Tally::default();
    while !is_over.load(Ordering::Relaxed) {
        let stream = client.open()?;
        tally.post_quantum += u32::from(stream.negotiated().is_post_quantum());
        tally.resumed += u32::from(stream.negotiated().resumed());
        client.finish(stream)?;
        tally.requests += 1;
    }
    Ok(tally)
}
