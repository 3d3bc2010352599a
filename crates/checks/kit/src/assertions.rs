//! For `#[test]` functions, which panic where a check returns an error.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::process::{Output, Process};

/// A debug build makes hash-based keys, while other tests run beside it.
const DEADLINE: Duration = Duration::from_mins(10);

pub trait Run {
    /// Requires this exit status, and nothing but UTF-8.
    #[track_caller]
    fn exits(&mut self, code: i32) -> Output;

    /// Requires success, and returns stdout.
    #[track_caller]
    fn succeeds(&mut self) -> String {
        self.exits(0).stdout
    }

    /// Requires this exit status, `message` on stderr and nothing on stdout.
    #[track_caller]
    fn fails(&mut self, code: i32, message: &str) {
        let output = self.exits(code);
        assert_has(&output.stderr, &[message]);
        assert_eq!(output.stdout, "");
    }
}

impl Run for Process {
    fn exits(&mut self, code: i32) -> Output {
        let output = self.exit_with(code).unwrap();
        assert!(output.is_utf8, "{output}");
        output
    }
}

impl Run for Command {
    fn exits(&mut self, code: i32) -> Output {
        Process::start(self).unwrap().within(DEADLINE).exits(code)
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A file's permissions.
#[track_caller]
pub fn mode(file: impl AsRef<Path>) -> u32 {
    file.as_ref().metadata().unwrap().mode() & 0o777
}
