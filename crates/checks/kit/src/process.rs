//! Other programs, run with a deadline and with their output kept for error messages.

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

use crate::output::Capture;
pub use crate::output::{Output, Stream};
use crate::waiting::poll;
pub use crate::waiting::{PATIENCE, wait_for, wait_until};

/// Far above what any step takes, Chromium's first start on a busy machine included.
pub(crate) const DEADLINE: Duration = Duration::from_secs(90);

/// A program that works in `dir`, so that its arguments are plain words.
pub fn command(dir: impl AsRef<Path>, program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).current_dir(dir);
    command
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Output> {
    Process::start(command)?.succeed()
}

/// Runs a command that must succeed on this input.
pub fn run_on(command: &mut Command, input: &str) -> Result<Output> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    Process::start_with(command, |it| it.stdin(file))?.succeed()
}

/// Runs a command that must succeed, and that takes its time in the user's sight.
pub fn show(command: &mut Command) -> Result<()> {
    let status = (command.status()).with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{status} from {command:?}");
    Ok(())
}

/// Runs a command that must exit with `code`.
pub fn fails(command: &mut Command, code: i32) -> Result<Output> {
    Process::start(command)?.exit_with(code)
}

/// For a process that is no [`Process`], such as a server that has detached.
pub fn signal(id: u32, signal: Signal) -> Result<()> {
    let pid = Pid::from_raw(id.try_into()?).context("no process has the id 0")?;
    Ok(kill_process(pid, signal)?)
}

/// A running program. Dropping it kills it.
pub struct Process {
    command: String,
    child: Mutex<Child>,
    limit: Duration,
    /// By [`Stream`].
    captures: [Capture; 2],
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        Self::start_with(command, |command| command)
    }

    /// `redirect` may give it an input, or send an output elsewhere.
    pub fn start_with(
        command: &mut Command,
        redirect: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let (stdout, stderr) = (Capture::new()?, Capture::new()?);
        command.stdin(Stdio::null());
        command.stdout(stdout.writer()?).stderr(stderr.writer()?);
        let child = (redirect(command).spawn())
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self {
            command: format!("{command:?}"),
            child: child.into(),
            limit: DEADLINE,
            captures: [stdout, stderr],
        })
    }

    /// Replaces the usual deadline of each wait.
    pub fn within(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// It has the pipes that a redirection asked for.
    pub fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().expect("no holder has panicked")
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// Once it has ended, its id may be another's, so nothing is sent.
    pub fn signal(&self, which: Signal) -> Result<()> {
        let mut child = self.child();
        match child.try_wait()? {
            Some(_) => Ok(()),
            None => signal(child.id(), which),
        }
    }

    /// Returns once it is gone.
    pub fn kill(&self) {
        let mut child = self.child();
        // Neither can fail in a way that leaves anything to do.
        let _ = child.kill();
        let _ = child.wait();
    }

    /// `None` while it runs.
    pub fn status(&self) -> Result<Option<ExitStatus>> {
        Ok(self.child().try_wait()?)
    }

    pub fn require_running(&self) -> Result<()> {
        match self.status()? {
            Some(status) => bail!("{status} from {}", self.output()?),
            None => Ok(()),
        }
    }

    /// Waits for the program to exit, well or badly.
    pub fn finish(&self) -> Result<(ExitStatus, Output)> {
        Ok((self.watch("exit", Ok)?, self.output()?))
    }

    pub fn succeed(&self) -> Result<Output> {
        self.exit_with(0)
    }

    pub fn exit_with(&self, code: i32) -> Result<Output> {
        let (status, output) = self.finish()?;
        let is_expected = status.code() == Some(code);
        ensure!(is_expected, "{status}, not {code}, from {output}");
        Ok(output)
    }

    /// What it has printed so far.
    pub fn output(&self) -> Result<Output> {
        Output::read(&self.command, &self.captures)
    }

    /// Waits until `find` finds something in a line of either stream, however long ago it came.
    pub fn wait_for_line<T>(&self, what: &str, find: impl Fn(&str) -> Option<T>) -> Result<T> {
        self.watch(&format!("print {what}"), |_| {
            Ok(self.output()?.lines().find_map(&find))
        })
    }

    /// Returns the first line that has `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<String> {
        self.wait_for_line(text, |line| line.contains(text).then(|| line.into()))
    }

    /// Reads on from where the last call stopped, up to a line that has one of `texts`.
    pub fn next_line(&self, stream: Stream, texts: &[&str]) -> Result<String> {
        let has_one = |line: &str| texts.iter().any(|text| line.contains(text));
        self.watch(&format!("print one of {texts:?}"), |_| {
            self.captures[stream as usize].next_line(has_one)
        })
    }

    /// Reads the first line of a `kemlane`, and returns where it listens.
    pub fn place(&self) -> Result<String> {
        let banner = self.next_line(Stream::Stdout, &[""])?;
        let rest = banner.strip_prefix("Listening on ");
        let place = rest.and_then(|rest| rest.split(',').next().map(Into::into));
        place.with_context(|| format!("{banner:?} names no place"))
    }

    /// [`Self::place`], for `serve` and `tunnel`.
    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.place()?.parse()?)
    }

    /// The address that `s_server` prints, and our Go program too.
    pub fn accepting(&self) -> Result<SocketAddr> {
        self.wait_for_line("its address", |line| {
            line.strip_prefix("ACCEPT ")?.parse().ok()
        })
    }

    /// A figure in one of its files in `/proc`, such as `VmHWM` in `status`.
    pub fn kib(&self, file: &str, name: &str) -> Result<usize> {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.id()))?;
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        let field = fields.find(|field| field.0 == name);
        let (_, value) = field.with_context(|| format!("{file} has no {name}"))?;
        Ok(value.trim_end_matches("kB").trim().parse()?)
    }

    /// Looks until the goal is reached, the program has ended or the time is up.
    fn watch<T>(
        &self,
        goal: &str,
        reached: impl Fn(Option<ExitStatus>) -> Result<Option<T>>,
    ) -> Result<T> {
        let limit = self.limit;
        let found = poll(limit, || {
            // Asked first, so that the look sees all that an ended program has printed.
            let status = self.status()?;
            match (reached(status)?, status) {
                (None, Some(status)) => {
                    bail!("{status}, and it did not {goal}: {}", self.output()?)
                }
                (found, _) => Ok(found),
            }
        })?;
        match found {
            Some(found) => Ok(found),
            None => bail!("it did not {goal} in {limit:?}: {}", self.output()?),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
