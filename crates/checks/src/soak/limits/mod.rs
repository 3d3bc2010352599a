//! Input just past each stated limit and far past it, which must be refused at once, by its cause,
//! by a process under a memory cap.

mod arguments;
mod chains;
mod files;
mod forger;
mod hsm;
mod peers;
mod records;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::daemon::Daemon;
use super::site::{Site, Stack};
use crate::process::Process;

/// On the heap, the stacks and every other private writable mapping: 128 MiB.
const MEMORY_CAP: &str = "--data=134217728";
/// Below every timeout, so that no refusal can be one of those.
const PROMPT: Duration = Duration::from_secs(4);

pub(super) async fn run(site: &Site, stacks: &[Stack]) -> Result<String> {
    let mut trial = Trial {
        site,
        cases: 0,
        slowest: Duration::ZERO,
        failures: Vec::new(),
    };
    files::check(&mut trial)?;
    chains::check(&mut trial)?;
    arguments::check(&mut trial)?;
    hsm::check(&mut trial).await?;
    for &stack in stacks {
        peers::check(&mut trial, stack).await?;
        records::check(&mut trial, stack).await?;
    }
    let (cases, slowest, failures) = (trial.cases, trial.slowest, trial.failures);
    ensure!(
        failures.is_empty(),
        "{} of {cases} cases:\n{}",
        failures.len(),
        failures.join("\n")
    );
    Ok(format!("{cases} cases; the slowest took {slowest:.0?}"))
}

/// Goes on after a case that fails, so that one run tells of them all.
struct Trial<'a> {
    site: &'a Site,
    cases: usize,
    slowest: Duration,
    failures: Vec<String>,
}

impl Trial<'_> {
    /// The command must end with an error, and no signal or panic, that has `cause`.
    fn refuses(&mut self, arguments: &str, cause: &str) {
        self.exits(arguments, &[1, 2], cause);
    }

    /// For input at a limit, which must fit the cap too.
    fn accepts(&mut self, arguments: &str) {
        self.exits(arguments, &[0], "");
    }

    fn exits(&mut self, arguments: &str, codes: &[i32], cause: &str) {
        let start = Instant::now();
        let process = Process::start(&mut self.site.command(Some(MEMORY_CAP), arguments));
        let said = process.and_then(|process| {
            let (status, output) = process.within(PROMPT).finish()?;
            let is_expected = status.code().is_some_and(|code| codes.contains(&code));
            ensure!(is_expected, "{status}: {:.300}", output.stderr);
            Ok(output.stderr + &output.stdout)
        });
        self.judge(&format!("kemlane {arguments:.120}"), start, said, cause);
    }

    fn daemon(&self, arguments: &str) -> Result<Daemon> {
        Daemon::start(self.site.command(Some(MEMORY_CAP), arguments))
    }

    /// `offend` sends the input, and returns what keeps its connection open. The daemon must then
    /// log a line with `cause`.
    async fn logs<T>(
        &mut self,
        daemon: &Daemon,
        case: &str,
        cause: &str,
        offend: impl Future<Output = Result<T>>,
    ) {
        daemon.log().take_notable();
        let start = Instant::now();
        let said = async {
            let _connection = offend.await?;
            let mut lines = String::new();
            while !lines.contains(cause) {
                if start.elapsed() > PROMPT {
                    bail!("expected {cause:?} within {PROMPT:?}, but the log has {lines:?}");
                }
                tokio::time::sleep(Duration::from_millis(2)).await;
                lines.extend(daemon.log().take_notable());
            }
            Ok(lines)
        };
        self.judge(case, start, said.await, cause);
    }

    fn judge(&mut self, case: &str, start: Instant, said: Result<String>, cause: &str) {
        self.cases += 1;
        self.slowest = self.slowest.max(start.elapsed());
        let failure = match said {
            Ok(_) if start.elapsed() > PROMPT => format!("it took {:?}", start.elapsed()),
            Ok(said) if said.contains(cause) => return,
            Ok(said) => format!("expected {cause:?} in {:.300}", said.trim()),
            Err(error) => format!("{error:#}"),
        };
        self.failures.push(format!("    {case}: {failure}"));
    }
}
