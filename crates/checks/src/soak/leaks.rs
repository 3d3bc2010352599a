//! The verdict on a process that does the same work round after round.

use std::fmt;

use anyhow::{Result, ensure};

use super::daemon::Daemon;

/// Room for the allocator's fragments. One leaked allocation for each handshake, of malloc's
/// smallest size, takes 7 MB in the shortest run of `handshakes`.
pub(super) const SLACK_KIB: usize = 4096;

/// A process's memory in KiB after each round. The first fills its caches and its heap.
#[derive(Default)]
pub(super) struct Leaks(Vec<usize>);

impl Leaks {
    /// Call it when a round's clients have all gone.
    pub(super) async fn check(&mut self, daemon: &Daemon) -> Result<()> {
        daemon.require_no_leaked_descriptor().await?;
        self.add(daemon.memory()?)
    }

    fn add(&mut self, kib: usize) -> Result<()> {
        self.0.push(kib);
        ensure!(
            kib <= self.0[0] + SLACK_KIB,
            "memory grows by more than {SLACK_KIB} KiB: after each round it was {:?}",
            self.0
        );
        Ok(())
    }
}

impl fmt::Display for Leaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(first), Some(last)) = (self.0.first(), self.0.last()) else {
            return f.write_str("not measured");
        };
        let most = self.0.iter().max().unwrap_or(last);
        write!(f, "{first} to {last} KiB, at most {most}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_counts_from_the_first_round_however_slow_it_is() {
        let mut leaks = Leaks::default();
        for kib in [5000, 6000, 7000, 5000 + SLACK_KIB] {
            leaks.add(kib).unwrap();
        }
        assert!(leaks.add(5001 + SLACK_KIB).is_err());
    }
}
