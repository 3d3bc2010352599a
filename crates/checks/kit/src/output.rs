//! What a program prints. It goes to files, which never fill up and need no thread to read them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::sync::Mutex;
use std::{fmt, io};

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub(crate) struct Capture {
    file: NamedTempFile,
    /// Where the next line starts.
    position: Mutex<u64>,
}

impl Capture {
    pub(crate) fn new() -> io::Result<Self> {
        let (file, position) = (NamedTempFile::new()?, 0.into());
        Ok(Self { file, position })
    }

    pub(crate) fn writer(&self) -> io::Result<File> {
        self.file.reopen()
    }

    /// Passes over finished lines, and stops after one that is wanted.
    pub(crate) fn next_line(&self, wanted: impl Fn(&str) -> bool) -> Result<Option<String>> {
        let mut position = self.position.lock().expect("no reader has panicked");
        let mut reader = BufReader::new(self.file.as_file());
        reader.seek(SeekFrom::Start(*position))?;
        loop {
            let mut bytes = Vec::new();
            let len = reader.read_until(b'\n', &mut bytes)?;
            if bytes.pop() != Some(b'\n') {
                return Ok(None);
            }
            *position += len as u64;
            let line = String::from_utf8(bytes)?;
            if wanted(&line) {
                return Ok(Some(line));
            }
        }
    }
}

/// What a program has printed.
#[derive(Clone)]
pub struct Output {
    command: String,
    pub stdout: String,
    pub stderr: String,
    /// Whether no byte had to be replaced.
    pub(crate) is_utf8: bool,
}

impl Output {
    pub(crate) fn read(command: &str, [stdout, stderr]: &[Capture; 2]) -> Result<Self> {
        let (stdout, stderr) = (fs::read(&stdout.file)?, fs::read(&stderr.file)?);
        Ok(Self {
            command: command.into(),
            stdout: String::from_utf8_lossy(&stdout).into(),
            stderr: String::from_utf8_lossy(&stderr).into(),
            is_utf8: str::from_utf8(&stdout).and(str::from_utf8(&stderr)).is_ok(),
        })
    }

    /// The finished lines of both streams.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        [&self.stdout, &self.stderr]
            .into_iter()
            .flat_map(|text| text.split_inclusive('\n'))
            .filter_map(|line| line.strip_suffix('\n'))
    }

    /// Fails unless one of the streams has `text`.
    pub fn require(&self, text: &str) -> Result<()> {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        ensure!(found, "expected {text:?} from {self}");
        Ok(())
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}{}", self.command, self.stdout, self.stderr)
    }
}
