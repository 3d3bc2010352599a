//! A lock file that remembers how far the file that it guards has counted.

use std::fs::OpenOptions;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::{Held, os};

/// With the format's version. The line goes on with whose count it is, and the count.
const START: &str = "kemlane-tally 1 ";
/// Over twice the longest line.
const MAX_LEN: u64 = 1024;

/// The lock on `FILE.lock`. Its count shows when `FILE` alone has been lost, or put back to an
/// older state.
///
/// The count is a second witness, written after `FILE` and never ahead of it. So one that cannot be
/// read or written stops nothing.
pub struct Tally {
    held: Held,
    guarded: PathBuf,
}

impl Tally {
    /// The name of the lock file for `guarded`.
    pub fn path(guarded: &Path) -> PathBuf {
        guarded.with_added_extension("lock")
    }

    /// `None` if the deadline passes first. A new lock file has mode 0600.
    pub fn lock(guarded: &Path, deadline: Instant) -> io::Result<Option<Self>> {
        let mut options = OpenOptions::new();
        os::with_mode(options.read(true).write(true).create(true), 0o600);
        let Some(held) = Held::wait(&Self::path(guarded), &options, deadline)? else {
            return Ok(None);
        };
        let guarded = guarded.into();
        let tally = Self { held, guarded };
        tally.follow_owner();
        Ok(Some(tally))
    }

    /// What was last recorded for `whose`, which is one word.
    pub fn count(&self, whose: &str) -> Option<u128> {
        let line = self.line()?;
        let rest = line.strip_prefix(START)?.strip_suffix('\n')?;
        let (_, count) = rest.split_once(' ').filter(|(found, _)| *found == whose)?;
        count.parse().ok()
    }

    /// Replaces the count.
    pub fn record(&self, whose: &str, count: u128) {
        if self.line().is_some() {
            let (mut file, line) = (self.held.file(), format!("{START}{whose} {count}\n"));
            _ = (file.rewind())
                .and_then(|()| file.write_all(line.as_bytes()))
                .and_then(|()| file.set_len(line.len() as u64));
        }
    }

    /// A lock file that root made would shut the owner out. Others cannot give it away.
    fn follow_owner(&self) {
        if let (Ok(guarded), Some(_)) = (self.guarded.metadata(), self.line()) {
            _ = os::copy_owner(&guarded, self.held.file());
        }
    }

    /// `None` if the file has another name or another use, and so must be left as it is.
    fn line(&self) -> Option<String> {
        let (mut file, mut line) = (self.held.file(), String::new());
        file.rewind().ok()?;
        file.take(MAX_LEN).read_to_string(&mut line).ok()?;
        let is_ours = line.starts_with(START) || START.starts_with(&line);
        (is_ours && self.held.links().ok()? == 1).then_some(line)
    }
}
