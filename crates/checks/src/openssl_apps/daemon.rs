//! A server that detaches, known by the file in which it leaves its number.

use std::collections::BTreeSet;
use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use anyhow::{Result, ensure};

use super::site::Site;
use crate::process::{self, Signal, wait_until};

/// Two workers share connections by a hash, so one is left out of this many once in 2^39 runs.
const MAX_CONNECTIONS: usize = 40;

/// Dropping it stops it.
pub(super) struct Daemon {
    pub(super) pid: u32,
}

impl Daemon {
    pub(super) fn start(site: &Site, command: &mut Command) -> Result<Self> {
        site.write("pid", "")?;
        process::run(command)?;
        Self::after(site, 0)
    }

    /// Waits for a number other than `earlier` in the file `pid`.
    pub(super) fn after(site: &Site, earlier: u32) -> Result<Self> {
        let mut pid = earlier;
        wait_until("the server's number", || {
            pid = site.read("pid").trim().parse().unwrap_or(earlier);
            pid != earlier
        })?;
        Ok(Self { pid })
    }

    pub(super) fn signal(&self, signal: Signal) -> Result<()> {
        process::signal(self.pid, signal)
    }

    /// Waits for `count` workers, none of them among `earlier`.
    pub(super) fn workers(&self, count: usize, earlier: &BTreeSet<u32>) -> Result<BTreeSet<u32>> {
        let mut workers = BTreeSet::new();
        wait_until("new workers", || {
            let pids = fs::read_dir("/proc").into_iter().flatten().flatten();
            let pids = pids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            workers = pids
                .filter(|&pid| living_parent(pid) == Some(self.pid))
                .collect();
            workers.len() == count && workers.is_disjoint(earlier)
        })?;
        Ok(workers)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if self.signal(Signal::TERM).is_ok() {
            let _ = wait_until("its end", || living_parent(self.pid).is_none());
        }
    }
}

fn living_parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}

/// Connects until the trace shows Kemlane in each of `workers`, and requires it in no other.
pub(super) fn require_hybrid_in(
    site: &Site,
    address: SocketAddr,
    workers: &BTreeSet<u32>,
) -> Result<()> {
    site.write("trace", "")?;
    for _ in 0..MAX_CONNECTIONS {
        ensure!(site.peer_fetches(address, "")?, "the group is classical");
        if site.traced("encapsulate").is_superset(workers) {
            break;
        }
    }
    let traced = site.traced("encapsulate");
    ensure!(
        traced == *workers,
        "Kemlane ran in {traced:?}, not in {workers:?}"
    );
    Ok(())
}

pub(super) fn require_loaded(site: &Site, daemon: &Daemon, workers: &BTreeSet<u32>) -> Result<()> {
    let output = process::run(&mut site.doctor_pid(daemon.pid))?;
    for pid in workers.iter().chain([&daemon.pid]) {
        let says =
            |line: &str| line.starts_with(&format!("{pid} ")) && line.contains("has loaded /");
        ensure!(
            output.stdout.lines().any(says),
            "expected {pid} in {output}"
        );
    }
    Ok(())
}
