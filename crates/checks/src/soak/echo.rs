//! An upstream that sends back what it gets, and can die and return.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

const BACKLOG: u32 = 4096;

pub(super) struct Echo {
    pub(super) address: SocketAddr,
    /// Bound but not listening: while the echo is dead, its port refuses and nobody else gets it.
    _reservation: TcpSocket,
    listener: JoinSet<()>,
}

impl Echo {
    pub(super) fn start() -> Result<Self> {
        let reservation = TcpSocket::new_v4()?;
        reservation.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        // Only now, or the kernel could pick a port that another echo has.
        reservation.set_reuseport(true)?;
        let mut echo = Self {
            address: reservation.local_addr()?,
            _reservation: reservation,
            listener: JoinSet::new(),
        };
        echo.revive()?;
        Ok(echo)
    }

    /// Closes the port, and resets every connection.
    pub(super) async fn kill(&mut self) {
        self.listener.shutdown().await;
    }

    pub(super) fn revive(&mut self) -> Result<()> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseport(true)?;
        socket.bind(self.address)?;
        self.listener.spawn(accept(socket.listen(BACKLOG)?));
        Ok(())
    }
}

async fn accept(listener: TcpListener) {
    let mut connections = JoinSet::new();
    while let Ok((tcp, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        connections.spawn(echo(Doomed(Some(tcp))));
    }
}

async fn echo(mut connection: Doomed) -> io::Result<()> {
    if let Some(tcp) = &mut connection.0 {
        tcp.set_nodelay(true)?;
        let (mut reader, mut writer) = tcp.split();
        io::copy(&mut reader, &mut writer).await?;
        writer.shutdown().await?;
    }
    connection.0 = None;
    Ok(())
}

/// A connection that resets if it is dropped before its end.
struct Doomed(Option<TcpStream>);

impl Drop for Doomed {
    fn drop(&mut self) {
        if let Some(tcp) = &self.0 {
            // It fails only if the connection is dead already.
            tcp.set_zero_linger().ok();
        }
    }
}
