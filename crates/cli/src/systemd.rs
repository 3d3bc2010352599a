//! Telling systemd how the server is, and letting it keep the port open across restarts.

pub(crate) use platform::{Port, tell};

/// What systemd is told.
#[cfg_attr(not(unix), expect(dead_code))]
pub(crate) enum News<'a> {
    Reloading,
    /// With a line for `systemctl status`.
    Ready(&'a str),
    Stopping,
}

#[cfg(unix)]
mod platform {
    use std::net::{SocketAddr, TcpListener};
    use std::os::fd::AsFd;
    use std::time::{Duration, Instant};
    use std::{env, io, thread};

    use anyhow::{Context, ensure};
    use kemlane_server::Listener;
    use listenfd::ListenFd;
    use sd_notify::NotifyState::{
        FdName, FdStore, FdStoreRemove, Ready, Reloading, Status, Stopping,
    };
    use sd_notify::{NotifyState, notify, notify_with_fds};

    use super::News;
    use crate::listen::cannot_listen;
    use crate::terminal::escape;

    /// The name under which systemd stores the port that `--listen` opened.
    const STORED: &str = "kemlane-listen";
    /// For systemd to close a stored port that is no longer wanted.
    const RELEASE_WAIT: Duration = Duration::from_secs(2);
    const RELEASE_POLL: Duration = Duration::from_millis(10);

    /// The socket that was passed to us (sd_listen_fds(3)), if any.
    pub(crate) enum Port {
        None,
        /// From a socket unit, which takes the place of `--listen`.
        Activated(TcpListener),
        /// From the run before this one.
        Stored(TcpListener),
    }

    impl Port {
        /// It changes the environment, so call it before any thread is started.
        pub(crate) fn inherit() -> anyhow::Result<Self> {
            let names = env::var("LISTEN_FDNAMES").unwrap_or_default();
            let mut names = names.split(':');
            let (mut passed, mut port) = (ListenFd::from_env(), Self::None);
            for index in 0..passed.len() {
                let socket = passed.take_tcp_listener(index);
                let socket = socket.context("the socket that systemd passed is not a TCP one")?;
                let is_activated = matches!(port, Self::Activated(_));
                if names.next() != Some(STORED) {
                    ensure!(
                        !is_activated,
                        "systemd passed several sockets; give one ListenStream"
                    );
                    port = socket.map_or(port, Self::Activated);
                } else if !is_activated {
                    port = socket.map_or(port, Self::Stored);
                }
            }
            Ok(port)
        }

        pub(crate) fn open(self, address: SocketAddr) -> anyhow::Result<Listener> {
            let mut deadline = Instant::now();
            match self {
                Self::Stored(socket) if socket.local_addr()? != address => {
                    notify(&[FdStoreRemove, FdName(STORED)])?;
                    deadline += RELEASE_WAIT;
                }
                Self::Stored(socket) | Self::Activated(socket) => {
                    return Ok(Listener::kept(socket)?);
                }
                Self::None => {}
            }
            let is_in_use = |error: &io::Error| error.kind() == io::ErrorKind::AddrInUse;
            let listener = loop {
                match Listener::bind(address) {
                    Err(error) if is_in_use(&error) && Instant::now() < deadline => {
                        thread::sleep(RELEASE_POLL);
                    }
                    bound => {
                        break bound.map_err(|cause| cannot_listen(address, "listen", cause))?;
                    }
                }
            };
            // The unit's FileDescriptorStoreMax, as systemd gives it from version 254.
            if env::var_os("FDSTORE").is_none_or(|room| room == "0") {
                return Ok(listener);
            }
            let socket = listener.into_std()?;
            notify_with_fds(&[FdStore, FdName(STORED)], &[socket.as_fd()])?;
            Ok(Listener::kept(socket)?)
        }
    }

    /// Does nothing unless systemd listens.
    pub(crate) fn tell(news: News<'_>) {
        let told = match news {
            News::Reloading => {
                NotifyState::monotonic_usec_now().and_then(|now| notify(&[Reloading, now]))
            }
            News::Ready(status) => notify(&[Ready, Status(&escape(status))]),
            News::Stopping => notify(&[Stopping]),
        };
        if let Err(error) = told {
            tracing::warn!(reason = error.to_string(), "cannot notify systemd");
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::net::SocketAddr;

    use kemlane_server::Listener;

    use crate::listen::cannot_listen;

    pub(crate) struct Port;

    impl Port {
        pub(crate) fn inherit() -> anyhow::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn open(self, address: SocketAddr) -> anyhow::Result<Listener> {
            Listener::bind(address).map_err(|cause| cannot_listen(address, "listen", cause))
        }
    }

    pub(crate) fn tell(_: super::News<'_>) {}
}
