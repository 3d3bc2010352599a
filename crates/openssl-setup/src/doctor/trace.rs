//! The provider's own record of what it did.

use std::fs;
use std::process::Command;

use tempfile::NamedTempFile;

use crate::TRACE_VARIABLE;
use crate::error::{Error, Result};

pub(super) struct Trace(NamedTempFile);

impl Trace {
    pub(super) fn of(command: &mut Command) -> Result<Self> {
        let file = NamedTempFile::new().map_err(Error::scratch)?;
        command.env(TRACE_VARIABLE, file.path());
        Ok(Self(file))
    }

    /// The backend, if the provider loaded.
    pub(super) fn backend(&self) -> Option<String> {
        self.values("load", "backend").pop()
    }

    pub(super) fn withheld_groups(&self) -> bool {
        !self.values("no-groups", "pid").is_empty()
    }

    pub(super) fn has(&self, event: &str, algorithm: &str) -> bool {
        let algorithms = self.values(event, "algorithm");
        algorithms.iter().any(|found| found == algorithm)
    }

    fn values(&self, event: &str, key: &str) -> Vec<String> {
        fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
            let mut fields = line.split(' ');
            fields.find_map(|field| field.strip_prefix(key)?.strip_prefix('='))
        }
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        let lines = text
            .lines()
            .filter(|line| field(line, "event") == Some(event));
        lines
            .filter_map(|line| field(line, key).map(Into::into))
            .collect()
    }
}

/// The first reason in what `openssl` printed, without the source file and line.
pub(super) fn complaint(output: &str) -> Option<String> {
    // THREAD:error:CODE:LIBRARY:FUNCTION:REASON:FILE:LINE:DATA
    let reason = |line: &str| match line.splitn(9, ':').collect::<Vec<_>>()[..] {
        [_, "error", _, _, _, reason, _, _, ""] => Some(reason.into()),
        [_, "error", _, _, _, reason, _, _, data] => Some(format!("{reason}: {data:.400}")),
        _ => None,
    };
    output.lines().find_map(reason)
}
