//! A server's reloads: in turn, on a thread of their own, and again if a failure may pass.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use kemlane_server::{Reloader, with_remedy};

use crate::systemd::{self, News};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(8);

pub(crate) const SERVING: &str = "serving";

/// Takes the reason of a failure, or `None`.
pub(crate) type Reply = Box<dyn FnOnce(Option<&str>) + Send>;

#[derive(Clone)]
pub(crate) struct Reloads(Sender<Option<Reply>>);

impl Reloads {
    pub(crate) fn start(reloader: Reloader) -> std::io::Result<Self> {
        crate::operator::stop_asking();
        let (sender, requests) = mpsc::channel();
        thread::Builder::new().spawn(move || run(&reloader, &requests))?;
        Ok(Self(sender))
    }

    pub(crate) fn request(&self, reply: Option<Reply>) {
        self.0.send(reply).ok();
    }
}

fn run(reloader: &Reloader, requests: &Receiver<Option<Reply>>) {
    let (mut retry, mut last_failure) = (None, None);
    loop {
        let first = match requests.recv_timeout(retry.unwrap_or(Duration::MAX)) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        // One reload will read the newest files for all that have asked so far.
        let asked: Vec<_> = first.into_iter().chain(requests.try_iter()).collect();
        if !asked.is_empty() {
            systemd::tell(News::Reloading);
            (retry, last_failure) = (None, None);
        }
        let error = reloader.reload().err();
        let next_wait = retry.map_or(FIRST_RETRY, |wait: Duration| LAST_RETRY.min(2 * wait));
        retry = error.as_ref().filter(|it| it.may_pass()).map(|_| next_wait);

        let failure = error.and_then(|error| with_remedy(&error));
        match &failure {
            None => {
                tracing::info!("reloaded the certificates");
                systemd::tell(News::Ready(SERVING));
            }
            Some(reason) if failure != last_failure => {
                let retrying = retry.is_some();
                tracing::error!(reason, retrying, "reload failed for these files");
                systemd::tell(News::Ready(&format!("{SERVING}; reload failed: {reason}")));
            }
            Some(_) => {}
        }
        for reply in asked.into_iter().flatten() {
            reply(failure.as_deref());
        }
        last_failure = failure;
    }
}
