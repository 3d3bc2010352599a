//! A run of `openssl`, with a deadline.

use std::fs::File;
use std::io::Read;
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const MAX_OUTPUT: u64 = 64 << 10;

/// A running program. Dropping it kills it.
pub(crate) struct Child {
    program: String,
    process: process::Child,
    output: NamedTempFile,
}

impl Child {
    pub(crate) fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let output = NamedTempFile::new().map_err(Error::scratch)?;
        let stream = || output.as_file().try_clone().map_err(Error::scratch);
        command.stdin(Stdio::null());
        command.stdout(stream()?).stderr(stream()?);
        let process = command.spawn().map_err(|cause| {
            Error::new(
                format!("cannot run {program}: {cause}"),
                "install OpenSSL's command, or name it with --openssl",
            )
        })?;
        Ok(Self {
            program,
            process,
            output,
        })
    }

    /// Waits until `ready` gives something, or with `None` until the program has ended.
    pub(crate) fn wait_for<T>(&mut self, ready: impl Fn(&Self) -> Option<T>) -> Result<Option<T>> {
        let start = Instant::now();
        while start.elapsed() < TIME_LIMIT {
            let ended = self.status().is_some();
            match ready(self) {
                None if !ended => sleep(POLL_INTERVAL),
                found => return Ok(found),
            }
        }
        Err(Error::new(
            format!("{} did not answer in {TIME_LIMIT:?}", self.program),
            "see whether it, or a provider that it loads, waits for something",
        ))
    }

    /// Waits for the end, and returns the output.
    pub(crate) fn finish(mut self) -> Result<String> {
        self.wait_for(|_| None::<()>)?;
        Ok(self.output())
    }

    /// Both streams so far.
    pub(crate) fn output(&self) -> String {
        let mut bytes = Vec::new();
        let file = File::open(&self.output);
        let _ = file.and_then(|file| file.take(MAX_OUTPUT).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Neither can fail in a way that leaves anything to do.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
