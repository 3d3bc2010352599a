//! Goes on after a check that fails, so that one run tells of them all.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};

#[derive(Default)]
pub(crate) struct Report {
    failures: AtomicUsize,
}

impl Report {
    pub(crate) fn check(&self, what: &str, result: Result<()>) {
        self.print(what, result.map(|()| what.into()));
    }

    /// For a check that returns a few words on what it saw.
    pub(crate) fn tell(&self, what: &str, result: Result<String>) {
        self.print(what, result.map(|seen| format!("{what}: {seen}")));
    }

    fn print(&self, what: &str, result: Result<String>) {
        match result {
            Ok(line) => println!("ok      {line}"),
            Err(error) => {
                println!("FAILED  {what}: {error:#}");
                self.failures.fetch_add(1, Relaxed);
            }
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        let failures = self.failures.into_inner();
        ensure!(failures == 0, "{failures} of the checks failed");
        Ok(())
    }
}
