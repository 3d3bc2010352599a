//! A server's log, counted as it comes, since a million lines would take 300 MB.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

const COUNTED_FIELDS: [&str; 4] = ["engine=", "protocol=", "resumed=", "outcome="];
pub(super) const CANNOT_ACCEPT: &str = "cannot accept";
pub(super) const RELOADED: &str = "reloaded the certificates";
pub(super) const RELOAD_FAILED: &str = "reload failed";
/// tokio catches a task's panic, so the process outlives it and only the log tells.
pub(super) const PANICKED: &str = "panicked";
const KEPT_LINES: usize = 8;

#[derive(Default)]
pub(super) struct Log {
    counts: BTreeMap<String, usize>,
    /// The last lines that tell of anything but a connection that ended well.
    last_notable: VecDeque<String>,
}

impl Log {
    pub(super) fn add(&mut self, line: String) {
        let is_counted = |word: &&str| COUNTED_FIELDS.iter().any(|field| word.starts_with(field));
        let mut keys: Vec<_> = line.split(' ').filter(is_counted).collect();
        if keys.is_empty() {
            keys.extend([CANNOT_ACCEPT, RELOADED, RELOAD_FAILED, PANICKED]);
            keys.retain(|event| line.contains(event));
        }
        for &key in &keys {
            *self.counts.entry(key.into()).or_default() += 1;
        }
        if !keys.contains(&"outcome=ok") {
            if self.last_notable.len() == KEPT_LINES {
                self.last_notable.pop_front();
            }
            self.last_notable.push_back(line);
        }
    }

    /// The lines with a field, such as `outcome=ok`, or with one of this module's events.
    pub(super) fn count(&self, key: &str) -> usize {
        self.counts.get(key).copied().unwrap_or(0)
    }

    /// Takes the recent lines that tell of anything but a connection that ended well.
    pub(super) fn take_notable(&mut self) -> Vec<String> {
        self.last_notable.drain(..).collect()
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its log counts {:?}", self.counts)?;
        let mut lines = self.last_notable.iter();
        lines.try_for_each(|line| write!(f, "\n{line}"))
    }
}
