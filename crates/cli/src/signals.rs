//! The signals that steer a long run. Each is made inside the runtime.

pub(crate) use platform::{Hangups, Stops};

#[cfg(unix)]
mod platform {
    use tokio::signal::unix::{Signal, SignalKind, signal};

    pub(crate) struct Hangups(Signal);

    impl Hangups {
        pub(crate) fn install() -> std::io::Result<Self> {
            signal(SignalKind::hangup()).map(Self)
        }

        pub(crate) async fn next(&mut self) {
            self.0.recv().await;
        }
    }

    pub(crate) struct Stops {
        interrupt: Signal,
        terminate: Signal,
    }

    impl Stops {
        /// SIGHUP then ends the process no more.
        pub(crate) fn install() -> std::io::Result<Self> {
            Hangups::install()?;
            Ok(Self {
                interrupt: signal(SignalKind::interrupt())?,
                terminate: signal(SignalKind::terminate())?,
            })
        }

        pub(crate) async fn next(&mut self) {
            tokio::select! {
                _ = self.interrupt.recv() => {}
                _ = self.terminate.recv() => {}
            }
        }
    }
}

#[cfg(windows)]
mod platform {
    use tokio::signal::windows::{CtrlC, ctrl_c};

    pub(crate) struct Hangups;

    impl Hangups {
        pub(crate) fn install() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub(crate) async fn next(&mut self) {
            std::future::pending().await
        }
    }

    pub(crate) struct Stops(CtrlC);

    impl Stops {
        pub(crate) fn install() -> std::io::Result<Self> {
            ctrl_c().map(Self)
        }

        pub(crate) async fn next(&mut self) {
            self.0.recv().await;
        }
    }
}
