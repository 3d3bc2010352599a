//! Other programs, run with a deadline and with their output kept for error messages.

use std::fmt;
use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// Far above what any step takes, Chromium's first start on a busy machine included.
const DEADLINE: Duration = Duration::from_secs(90);
/// For one step of a program that is running, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Output> {
    Process::start(command)?.succeed()
}

/// Takes a signal's name, such as `HUP`.
pub fn signal(child: &Child, name: &str) -> Result<()> {
    run(Command::new("kill").args(["-s", name, &child.id().to_string()])).map(drop)
}

/// Looks again and again, for as long as [`PATIENCE`] lasts.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        sleep(POLL_INTERVAL);
    }
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) -> Result<()> {
    wait_for(what, || Ok(done().then_some(())))
}

/// A running program. Dropping it kills it.
pub struct Process {
    command: String,
    child: Child,
    limit: Duration,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        Self::start_with_input(command, Stdio::null())
    }

    pub fn start_with_input(command: &mut Command, input: impl Into<Stdio>) -> Result<Self> {
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let child = command
            .stdin(input)
            .stdout(stdout.reopen()?)
            .stderr(stderr.reopen()?)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self {
            command: format!("{command:?}"),
            child,
            limit: DEADLINE,
            stdout,
            stderr,
        })
    }

    /// Gives a slow program longer than the usual deadline.
    pub fn within(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// Takes a signal's name, such as `HUP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        signal(&self.child, name)
    }

    /// Waits for the program to exit, well or badly.
    pub fn finish(mut self) -> Result<(ExitStatus, Output)> {
        self.poll("exit", |status, output| Some((status?, output.clone())))
    }

    pub fn succeed(self) -> Result<Output> {
        let (status, output) = self.finish()?;
        ensure!(status.success(), "{status} from {output}");
        Ok(output)
    }

    /// Waits for a line, on either stream, in which `find` finds something.
    pub fn wait_for_line<T>(&mut self, what: &str, find: impl Fn(&str) -> Option<T>) -> Result<T> {
        self.poll(&format!("print {what}"), |_, output| {
            output.lines().find_map(&find)
        })
    }

    fn poll<T>(
        &mut self,
        goal: &str,
        reached: impl Fn(Option<ExitStatus>, &Output) -> Option<T>,
    ) -> Result<T> {
        let (start, limit) = (Instant::now(), self.limit);
        loop {
            let status = self.child.try_wait()?;
            let output = self.output()?;
            match (reached(status, &output), status) {
                (Some(result), _) => return Ok(result),
                (None, Some(status)) => bail!("{status}, and it did not {goal}: {output}"),
                (None, None) => ensure!(
                    start.elapsed() < limit,
                    "it did not {goal} in {limit:?}: {output}"
                ),
            }
            sleep(POLL_INTERVAL);
        }
    }

    pub fn output(&self) -> Result<Output> {
        let read = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Output {
            command: self.command.clone(),
            stdout: read(&self.stdout)?,
            stderr: read(&self.stderr)?,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Neither can fail in a way that leaves anything to do.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What a program has printed.
#[derive(Clone)]
pub struct Output {
    command: String,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The finished lines of both streams.
    fn lines(&self) -> impl Iterator<Item = &str> {
        [&self.stdout, &self.stderr]
            .into_iter()
            .flat_map(|text| text.split_inclusive('\n'))
            .filter_map(|line| line.strip_suffix('\n'))
    }

    /// Fails unless one of the streams has `text`.
    pub fn require(&self, text: &str) -> Result<()> {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        ensure!(found, "expected {text:?} from {self}");
        Ok(())
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}{}", self.command, self.stdout, self.stderr)
    }
}
