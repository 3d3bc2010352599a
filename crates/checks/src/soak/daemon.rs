//! A `kemlane` that listens, watched through its log and `/proc`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::log::{Log, PANICKED};
use crate::process::{PATIENCE, Process, Signal};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Dropping it kills it.
pub(super) struct Daemon {
    pub(super) process: Process,
    /// What its first line says that it listens on.
    place: String,
    log: Arc<Mutex<Log>>,
    log_reader: Option<JoinHandle<()>>,
    idle_descriptors: usize,
}

impl Daemon {
    pub(super) fn start(mut command: Command) -> Result<Self> {
        let process = Process::start_with(&mut command, |it| it.stderr(Stdio::piped()))?;
        let stderr = BufReader::new(process.child().stderr.take().context("no stderr")?);
        let log = Arc::new(Mutex::new(Log::default()));
        let sink = log.clone();
        let log_reader = thread::spawn(move || {
            for line in stderr.lines().map_while(Result::ok) {
                sink.lock().expect("counting does not panic").add(line);
            }
        });
        let mut daemon = Self {
            process: process.within(PATIENCE),
            place: String::new(),
            log,
            log_reader: Some(log_reader),
            idle_descriptors: 0,
        };
        daemon.place = daemon.process.place().map_err(|error| {
            daemon.process.kill();
            daemon.read_log_to_its_end();
            anyhow!("{error}; {}", daemon.log())
        })?;
        // The HSM daemon hides its descriptors, and is never asked for them again.
        daemon.idle_descriptors = daemon.descriptors().unwrap_or(0);
        Ok(daemon)
    }

    pub(super) fn address(&self) -> Result<SocketAddr> {
        Ok(self.place.parse()?)
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().expect("counting does not panic")
    }

    /// Its heap, stacks and data in KiB, whether resident or swapped out.
    pub(super) fn memory(&self) -> Result<usize> {
        // Unlike `status`, this file counts the pages, and so is exact.
        let field = |name| self.process.kib("smaps_rollup", name);
        Ok(field("Anonymous")? + field("Swap")?)
    }

    pub(super) fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.process.id()))?.count())
    }

    /// Waits until it has no more descriptors than before its first client.
    pub(super) async fn require_no_leaked_descriptor(&self) -> Result<()> {
        let idle = self.idle_descriptors;
        if !eventually(|| self.descriptors().is_ok_and(|open| open <= idle)).await {
            let open = self.descriptors()?;
            bail!("descriptors leak: {open} are open with no client, and {idle} were at first");
        }
        Ok(())
    }

    /// Waits until the log has at least `count` lines with `key`, and returns how many it has.
    pub(super) async fn wait_for(&self, key: &str, count: usize) -> Result<usize> {
        let reached = eventually(|| self.log().count(key) >= count).await;
        let log = self.log();
        ensure!(reached, "expected {count} of {key:?}, but {log}");
        Ok(log.count(key))
    }

    /// Waits until the log has exactly `count` lines with `key`.
    pub(super) async fn require_logged(&self, key: &str, count: usize) -> Result<()> {
        let found = self.wait_for(key, count).await?;
        let log = self.log();
        ensure!(found == count, "expected {count} of {key:?}, but {log}");
        Ok(())
    }

    /// Passes on the result of a run. A good one must end with exit code 0 and no panic, and a bad
    /// one gets the log.
    pub(super) async fn stop<T>(mut self, result: Result<T>) -> Result<T> {
        if let Some(status) = self.process.status()? {
            self.read_log_to_its_end();
            bail!("kemlane ended early with {status}; {}", self.log());
        }
        let value =
            result.map_err(|error| anyhow!("{error:#}\nAt {}, {}", self.place, self.log()))?;
        self.process.signal(Signal::TERM)?;
        let exited = eventually(|| matches!(self.process.status(), Ok(Some(_)))).await;
        ensure!(exited, "kemlane does not stop; {}", self.log());
        let (status, _) = self.process.finish()?;
        self.read_log_to_its_end();
        let log = self.log();
        ensure!(status.success(), "kemlane ended with {status}; {log}");
        ensure!(log.count(PANICKED) == 0, "kemlane panicked; {log}");
        Ok(value)
    }

    fn read_log_to_its_end(&mut self) {
        self.log_reader.take().map(JoinHandle::join);
    }
}

/// Whether `condition` comes true within [`PATIENCE`].
pub(super) async fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    true
}
