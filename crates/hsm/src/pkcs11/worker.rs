//! The thread that calls a token for one key, and opens its session again when that is lost.

use std::sync::mpsc as blocking;
use std::time::{Duration, Instant};
use std::{mem, thread};

use cryptoki::error::{Error, RvError};
use tokio::sync::{mpsc, oneshot};

use super::Fault;
use super::module::{Era, Module};
use super::token::Login;

/// For a call, its wait for the others included. It is below a server's limit on a handshake, so
/// that the log blames the token and not the client.
const TIMEOUT: Duration = Duration::from_secs(8);
/// For loading the module, logging in, and finding the key.
pub(super) const OPEN_TIMEOUT: Duration = Duration::from_secs(20);
/// After a new session has not helped, so that a token that is gone is not asked for each client.
const PAUSE: Duration = Duration::from_secs(1);
const QUEUE_LEN: usize = 64;

type Job<K> = Box<dyn FnOnce(&mut Link<K>) + Send>;

/// Its calls run in turn. The thread ends when this is dropped.
pub(super) struct Worker<K> {
    jobs: mpsc::Sender<Job<K>>,
}

impl<K: Send + 'static> Worker<K> {
    /// `open` logs in and finds the key. This blocks until it has done so once.
    pub(super) fn start(
        module: &'static Module,
        open: impl Fn(Login) -> Result<K, Fault> + Send + 'static,
    ) -> Result<Self, Fault> {
        let mut link = within(OPEN_TIMEOUT, move || Link::new(module, Box::new(open)))?;
        let (jobs, mut queue) = mpsc::channel::<Job<K>>(QUEUE_LEN);
        spawn(move || {
            while let Some(job) = queue.blocking_recv() {
                job(&mut link);
            }
        })?;
        Ok(Self { jobs })
    }

    pub(super) async fn call<T: Send + 'static>(
        &self,
        work: impl Fn(&K) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let (reply, answer) = oneshot::channel();
        let job = move |link: &mut Link<K>| {
            if !reply.is_closed() {
                reply.send(link.run(work)).ok();
            }
        };
        let asking = async {
            self.jobs.send(Box::new(job)).await.ok()?;
            answer.await.ok()
        };
        let answer = tokio::time::timeout(TIMEOUT, asking).await.ok().flatten();
        answer.unwrap_or(Err(Fault::Silent(TIMEOUT)))
    }

    /// The same, for a thread that may block.
    pub(super) fn call_blocking<T: Send + 'static>(
        &self,
        work: impl Fn(&K) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let ((reply, answer), start) = (blocking::channel(), Instant::now());
        let job = move |link: &mut Link<K>| {
            if start.elapsed() < TIMEOUT {
                reply.send(link.run(work)).ok();
            }
        };
        (self.jobs.try_send(Box::new(job))).or(Err(Fault::Backlog(QUEUE_LEN)))?;
        (answer.recv_timeout(TIMEOUT)).or(Err(Fault::Silent(TIMEOUT)))?
    }
}

type Open<K> = Box<dyn Fn(Login) -> Result<K, Fault> + Send>;

struct Link<K> {
    module: &'static Module,
    open: Open<K>,
    key: Option<(K, Era)>,
    /// When and why a new session last failed to help.
    failure: Option<(Instant, String)>,
}

impl<K> Link<K> {
    fn new(module: &'static Module, open: Open<K>) -> Result<Self, Fault> {
        let era = module.enter();
        Ok(Self {
            key: Some((open(Login::First)?, *era)),
            module,
            open,
            failure: None,
        })
    }

    fn run<T>(&mut self, work: impl Fn(&K) -> Result<T, Fault>) -> Result<T, Fault> {
        let era = self.module.enter();
        let key = self.key.as_ref().filter(|(_, opened)| *opened == *era);
        match key.map(|(key, _)| work(key)) {
            Some(Err(fault)) if may_mean_loss(&fault) => drop(era),
            Some(result) => return result,
            None => drop(era),
        }
        if let Some((_, why)) = self.failure.as_ref().filter(|it| it.0.elapsed() < PAUSE) {
            return Err(Fault::Paused(why.clone()));
        }
        let mut result = self.run_afresh(&work);
        let is_unreachable = matches!(
            result,
            Err(Fault::Token(_) | Fault::NotOne { count: 0, .. })
        );
        if is_unreachable && self.key.is_none() && self.module.restart() {
            result = self.run_afresh(&work);
        }
        match &result {
            Ok(_) => tracing::warn!("the token's session was lost, and is open again"),
            Err(fault) => self.failure = Some((Instant::now(), fault.to_string())),
        }
        result
    }

    /// The old session is closed first, since the new one may get its handle.
    fn run_afresh<T>(&mut self, work: impl Fn(&K) -> Result<T, Fault>) -> Result<T, Fault> {
        self.close();
        let era = self.module.enter();
        let (key, _) = self.key.insert(((self.open)(Login::Again)?, *era));
        work(key)
    }

    /// A restart has closed the sessions before it, and their handles may now be those of others.
    fn close(&mut self) {
        let era = self.module.enter();
        match self.key.take() {
            Some((key, opened)) if opened != *era => mem::forget(key),
            key => drop(key),
        }
    }
}

impl<K> Drop for Link<K> {
    fn drop(&mut self) {
        self.close();
    }
}

fn may_mean_loss(fault: &Fault) -> bool {
    use RvError::*;
    match fault {
        // After a reset, an old handle may stand for another key.
        Fault::Mismatch => true,
        Fault::Token(Error::Pkcs11(code, _)) => matches!(
            code,
            SessionClosed
                | SessionHandleInvalid
                | UserNotLoggedIn
                | KeyHandleInvalid
                | ObjectHandleInvalid
                | KeyTypeInconsistent
                | OperationActive
                | CryptokiNotInitialized
                | DeviceRemoved
                | DeviceError
                | TokenNotPresent
                | TokenNotRecognized
                | GeneralError
                | FunctionFailed
                | VendorDefined(_)
        ),
        _ => false,
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Fault> {
    let thread = thread::Builder::new().name("pkcs11".into());
    thread.spawn(work).map(drop).map_err(Fault::Thread)
}

/// A module's call cannot be interrupted, so one that hangs is left behind on its thread.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    let (sender, result) = blocking::channel();
    spawn(move || _ = sender.send(work()))?;
    result.recv_timeout(limit).or(Err(Fault::Silent(limit)))?
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use cryptoki::context::Function;

    use super::*;

    #[test]
    fn a_call_that_hangs_is_given_up() {
        let (_open, never) = blocking::channel::<()>();
        let hung = within(Duration::from_millis(20), move || Ok(never.recv()));
        assert!(matches!(hung, Err(Fault::Silent(_))));
        assert_eq!(within(OPEN_TIMEOUT, || Ok(7)).unwrap(), 7);
    }

    #[test]
    fn only_a_loss_opens_a_session_and_not_for_every_call() {
        let failing =
            |code| move |_: &usize| Err::<(), _>(Error::Pkcs11(code, Function::Sign).into());
        let sessions = AtomicUsize::new(0);
        let open = Box::new(move |_| Ok(sessions.fetch_add(1, Relaxed)));
        let mut link = Link::new(Module::at("unused".as_ref()), open).unwrap();
        link.run(failing(RvError::MechanismInvalid)).unwrap_err();
        assert_eq!(link.key, Some((0, None)));

        let lost = failing(RvError::SessionClosed);
        link.run(|key| if *key == 0 { lost(key) } else { Ok(()) })
            .unwrap();
        link.run(lost).unwrap_err();
        assert!(matches!(link.run(lost), Err(Fault::Paused(_))));
        assert_eq!(link.key, Some((2, None)));
    }
}
