//! A server and its client, which is paused while other cases have their turn.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::clients::Client;

const PATIENCE: Duration = Duration::from_secs(20);
const WARM_UP_HANDSHAKES: u64 = 8;
/// For the last case's server to go idle, and for this one's caches to fill.
const SETTLING: Duration = Duration::from_millis(5);

pub struct Session {
    client: Client,
    server: Program,
    handshakes: u64,
    elapsed: Duration,
    server_cpu: Duration,
}

impl Session {
    pub fn warmed_up(mut client: Client, server: Program) -> Result<Self> {
        wait_until(|| Ok(client.handshakes()? >= WARM_UP_HANDSHAKES))?;
        client.set_paused(true)?;
        Ok(Self {
            client,
            server,
            handshakes: 0,
            elapsed: Duration::ZERO,
            server_cpu: Duration::ZERO,
        })
    }

    pub fn run_for(&mut self, slice: Duration) -> Result<()> {
        self.client.set_paused(false)?;
        sleep(SETTLING);
        let (cpu, before) = (self.server.cpu_time()?, self.client.handshakes()?);
        let start = Instant::now();
        sleep(slice);
        self.server_cpu += self.server.cpu_time()? - cpu;
        self.handshakes += self.client.handshakes()? - before;
        self.elapsed += start.elapsed();
        self.client.set_paused(true)
    }

    /// The elapsed time, and the server's CPU time.
    pub fn per_handshake(self) -> Result<[Duration; 2]> {
        let handshakes = u32::try_from(self.handshakes)?;
        ensure!(handshakes > 0, "no handshake ended; raise --milliseconds");
        Ok([self.elapsed, self.server_cpu].map(|time| time / handshakes))
    }
}

pub fn wait_until(mut ready: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !ready()? {
        ensure!(start.elapsed() < PATIENCE, "no progress in {PATIENCE:?}");
        sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// A running program, whose output goes to files. Dropping it kills it.
pub struct Program {
    child: Child,
    pub stdout: PathBuf,
    stderr: PathBuf,
}

impl Program {
    pub fn start(mut command: Command, stdout: PathBuf) -> Result<Self> {
        let stderr = stdout.with_added_extension("log");
        let child = command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self {
            child,
            stdout,
            stderr,
        })
    }

    pub fn require_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("{status}: {}", fs::read_to_string(&self.stderr)?),
            None => Ok(()),
        }
    }

    #[allow(unsafe_code)]
    pub fn set_paused(&mut self, paused: bool) -> Result<()> {
        self.require_running()?;
        let signal = if paused { libc::SIGSTOP } else { libc::SIGCONT };
        // SAFETY: it takes no pointer. Nobody has waited for the child, so the id is still its own.
        ensure!(unsafe { libc::kill(self.child.id().try_into()?, signal) } == 0);
        Ok(())
    }

    fn cpu_time(&self) -> Result<Duration> {
        let mut total = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.child.id()))? {
            let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
            total += figures
                .split(' ')
                .next()
                .unwrap_or_default()
                .parse::<u64>()?;
        }
        Ok(Duration::from_nanos(total))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Neither can fail in a way that leaves anything to do.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
