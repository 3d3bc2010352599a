//! What holds on a busy machine too: round trips, and what an ordinary user can do.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::paper;
use crate::lab::row::{Row, lab};
use crate::process;

/// What each run shows, and its flags.
const RUNS: [(&str, &str); 4] = [
    (
        "the paper's rows",
        "--all --protocols tls13 --profiles KDDD,KDFF --links fast",
    ),
    (
        "the other protocols",
        "--all --levels 5 --profiles KKDD --links fast",
    ),
    (
        "the link's settings",
        "--profiles KSfSfSf --links slow,fast:mtu=576,fast:initcwnd=2,fast:initcwnd=40",
    ),
    (
        "a flight beyond the usual receive window, and a slow client",
        "--profiles KSfSfSf --levels 3 --links fast:initcwnd=100 --cpu-factor 2",
    ),
];

pub(super) fn check(kemlane: &Path) -> Result<()> {
    let user = User::new(kemlane)?;
    for (what, words) in RUNS {
        let modelled = Row::all_in(&lab(&mut user.kemlane(), words)?, "modelled")?;
        let measured = user.measure(&format!("{words} --samples 3"))?;
        ensure!(measured.len() == modelled.len(), "rows are missing");
        for (row, model) in measured.iter().zip(&modelled) {
            let in_paper = paper::figures(row).map(|(_, round_trips)| round_trips);
            for expected in in_paper.into_iter().chain([model.round_trips]) {
                let took = row.round_trips;
                ensure!(
                    took == expected,
                    "{row}: {took} round trips, not {expected}"
                );
            }
        }
        println!("ok: {what} ({} rows)", measured.len());
    }

    // Without loss it takes five round trips. With it about half take over eight, which is too
    // few to judge by the median.
    let lossy = user.measure("--profiles KSfSfSf --links fast:loss=10% --samples 15")?;
    let slowest = lossy[0].percentiles.as_ref().map_or(0.0, |it| it.p99_ms);
    ensure!(
        slowest > 8.0 * 30.9,
        "under loss, the slowest took {slowest} ms"
    );
    println!("ok: loss");
    refusal(&user)
}

/// The limits are those of a user namespace that is made for this.
fn refusal(user: &User) -> Result<()> {
    let script = "for kind in user net; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done; \
                  exec ./kemlane lab --measure --json";
    let mut command = user.command("unshare");
    command.args(["--map-root-user", "sh", "-ec", script]);
    process::fails(&mut command, 1)?.require("needs root, or user namespaces")?;
    println!("ok: without namespaces, it says what it needs");
    Ok(())
}

/// Somebody without privileges, and a folder with their copy of `kemlane`.
struct User {
    home: TempDir,
    is_root: bool,
}

impl User {
    fn new(kemlane: &Path) -> Result<Self> {
        let home = TempDir::new()?;
        fs::copy(kemlane, home.path().join("kemlane"))?;
        let id = crate::process::run(Command::new("id").arg("-u"))?;
        let is_root = id.stdout.trim() == "0";
        if is_root {
            crate::process::run(Command::new("chown").arg("nobody").arg(home.path()))?;
        }
        Ok(Self { home, is_root })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new("setpriv");
        if self.is_root {
            command.args(["--reuid=nobody", "--regid=65534", "--clear-groups"]);
        }
        command.args(["--no-new-privs", program]);
        command.current_dir(&self.home);
        command.envs([
            ("KEMLANE_LAB_CACHE", self.home.path()),
            ("TMPDIR", self.home.path()),
        ]);
        command
    }

    fn kemlane(&self) -> Command {
        self.command("./kemlane")
    }

    fn measure(&self, words: &str) -> Result<Vec<Row>> {
        let json = lab(&mut self.kemlane(), &format!("--measure {words}"))?;
        Row::all_in(&json, "measured")
    }
}
