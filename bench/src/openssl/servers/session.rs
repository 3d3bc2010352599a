//! A server and its client, which is paused while other cases have their turn.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use kemlane_kit::process::{Process, wait_for};

use super::clients::Client;
use crate::programs::cpu_time;

const WARM_UP_HANDSHAKES: u64 = 8;
/// For the last case's server to go idle, and for this one's caches to fill.
const SETTLING: Duration = Duration::from_millis(5);

pub struct Session {
    client: Client,
    server: Process,
    handshakes: u64,
    elapsed: Duration,
    server_cpu: Duration,
}

impl Session {
    pub fn warmed_up(mut client: Client, server: Process) -> Result<Self> {
        wait_for("the first handshakes", || {
            Ok((client.handshakes()? >= WARM_UP_HANDSHAKES).then_some(()))
        })?;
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
        let (cpu, before) = (cpu_time(&self.server)?, self.client.handshakes()?);
        let start = Instant::now();
        sleep(slice);
        self.server_cpu += cpu_time(&self.server)? - cpu;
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
