//! The calls of many connections, which a thread takes to the device in turn.
//!
//! A call that has begun always ends, so one that is abandoned leaves the line in order. The
//! handles in its answer then have no owner, and are released like any other.

use std::io;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use kemlane_device::{Command, Handle, Reply};
use tokio::sync::oneshot;

use super::error::Fault;
use super::link::CALL_TIMEOUT;
use super::state::{Epoch, HEARTBEAT, State};

/// Far fewer than fit in a frame.
const MAX_RELEASES: usize = 256;

/// A secret in a device, which is wiped there when this is dropped.
pub struct Held {
    handle: Handle,
    epoch: Epoch,
    /// None once the device has consumed the secret.
    queue: Option<Queue>,
}

impl Held {
    pub(super) fn handle(&self) -> Handle {
        self.handle
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Saves the release of a secret that a command has used up.
    pub(super) fn spent(mut self) {
        self.queue = None;
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(Queue(sender)) = &self.queue {
            sender.send(Job::Release(self.epoch, self.handle)).ok();
        }
    }
}

pub(super) struct Answer {
    pub(super) reply: Reply,
    pub(super) data: Vec<u8>,
    /// The reply's handle, or its sealer and its opener.
    pub(super) held: [Option<Held>; 2],
}

struct Call {
    command: Command,
    data: Vec<u8>,
    /// That of the command's handles, if it has any.
    epoch: Option<Epoch>,
    asked: Instant,
    queue: Queue,
    caller: Caller,
}

enum Caller {
    Task(oneshot::Sender<Result<Answer, Fault>>),
    /// It may be one of a runtime's, where tokio's channels refuse to block.
    Thread(mpsc::Sender<Result<Answer, Fault>>),
}

impl Caller {
    fn has_left(&self) -> bool {
        matches!(self, Self::Task(sender) if sender.is_closed())
    }

    fn tell(self, answer: Result<Answer, Fault>) {
        match self {
            Self::Task(sender) => drop(sender.send(answer)),
            Self::Thread(sender) => drop(sender.send(answer)),
        }
    }
}

enum Job {
    Call(Call),
    Release(Epoch, Handle),
}

/// A connection has one call in it at most. The thread ends when every clone has been dropped.
#[derive(Clone)]
pub(super) struct Queue(mpsc::Sender<Job>);

impl Queue {
    pub(super) fn start(state: Arc<Mutex<State>>) -> Result<Self, Fault> {
        let (sender, jobs) = mpsc::channel();
        let thread = std::thread::Builder::new().name("hsm".into());
        let spawned = thread.spawn(move || work(&state, &jobs));
        spawned.map_err(|error| Fault::Host(Arc::new(error)))?;
        Ok(Self(sender))
    }

    pub(super) async fn call(
        &self,
        epoch: Option<Epoch>,
        command: Command,
        data: Vec<u8>,
    ) -> Result<Answer, Fault> {
        let (answer, answered) = oneshot::channel();
        self.push(epoch, command, data, Caller::Task(answer));
        (answered.await).map_err(|error| Fault::Host(Arc::new(io::Error::other(error))))?
    }

    /// Blocks for a command that has no handles and no data, and takes its turn like any other.
    pub(super) fn ask(&self, command: Command, limit: Duration) -> Option<Result<Answer, Fault>> {
        let (answer, answered) = mpsc::channel();
        self.push(None, command, Vec::new(), Caller::Thread(answer));
        answered.recv_timeout(limit).ok()
    }

    fn push(&self, epoch: Option<Epoch>, command: Command, data: Vec<u8>, caller: Caller) {
        let call = Call {
            command,
            data,
            epoch,
            asked: Instant::now(),
            queue: self.clone(),
            caller,
        };
        self.0.send(Job::Call(call)).ok();
    }
}

/// Releases that come together share a command, which goes before the next call.
fn work(state: &Mutex<State>, jobs: &mpsc::Receiver<Job>) {
    loop {
        let first = match jobs.recv_timeout(HEARTBEAT) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        let state = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut released, mut next_call) = (Vec::new(), None);
        for job in first.into_iter().chain(jobs.try_iter()).take(MAX_RELEASES) {
            match job {
                Job::Release(epoch, Handle(handle)) if epoch == state.epoch => {
                    released.extend(handle.to_be_bytes());
                }
                Job::Release(..) => {}
                Job::Call(call) => {
                    next_call = Some(call);
                    break;
                }
            }
        }
        if !released.is_empty() {
            state.call_in(state.epoch, Command::Release, &released).ok();
        }
        if let Some(call) = next_call.filter(|call| !call.caller.has_left()) {
            let answer = call.make(state);
            call.caller.tell(answer);
        }
        state.keep_alive();
    }
}

impl Call {
    fn make(&self, state: &mut State) -> Result<Answer, Fault> {
        if self.asked.elapsed() > 2 * CALL_TIMEOUT {
            return Err(Fault::Overloaded(2 * CALL_TIMEOUT));
        }
        let (reply, data) = match self.epoch {
            Some(epoch) => state.call_in(epoch, self.command, &self.data)?,
            None => state.call_anew(self.asked, self.command, &self.data)?,
        };
        let handles = match reply {
            Reply::Handle(handle) => [Some(handle), None],
            Reply::Keys { sealer, opener } => [sealer, opener],
            _ => [None, None],
        };
        let hold = |handle| Held {
            handle,
            epoch: state.epoch,
            queue: Some(self.queue.clone()),
        };
        let held = handles.map(|handle| handle.map(hold));
        Ok(Answer { reply, data, held })
    }
}
