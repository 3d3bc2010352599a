//! A listening port that outlasts a shortage of descriptors.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::sleep;

use crate::Shared;

/// Connections that the kernel holds for us during a burst. It applies its own cap too.
pub(crate) const BACKLOG: u32 = 4096;
/// Out of descriptors or memory, `accept` fails at once until some connection ends. The pause
/// also bounds the log.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// A port on which connections wait to be accepted. Make it inside a tokio runtime.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    /// Another process holds it too, and will pass it to our successor.
    pub(crate) outlives_us: bool,
}

impl Listener {
    /// Port 0 takes any free one.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = match address {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        // A restart must not wait out TIME_WAIT. On Windows the option would share the port instead.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket: socket.listen(BACKLOG)?,
            outlives_us: false,
        })
    }

    /// One that a service manager keeps open across restarts.
    pub fn kept(socket: std::net::TcpListener) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket: socket.try_into()?,
            outlives_us: true,
        })
    }

    /// The socket, to hand to a service manager.
    pub fn into_std(self) -> io::Result<std::net::TcpListener> {
        self.socket.into_std()
    }

    /// With the real port, if port 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) async fn accept(&self, shared: &Shared) -> (TcpStream, SocketAddr) {
        loop {
            match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    shared.metrics.accept_errors.inc();
                    let (address, reason) = (self.address, error.to_string());
                    tracing::error!(%address, reason, "cannot accept");
                    shared.slots.make_way();
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}
