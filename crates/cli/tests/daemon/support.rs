//! A folder with a store, and daemons in it.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use kemlane_device::frame;
use kemlane_kit::assertions::Run;
use kemlane_kit::process::{self, Process};
use tempfile::TempDir;

use crate::host::{Host, PIN};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_kemlane");
/// Its hash is cheap, and its two keys are other users'.
pub(crate) const FIXTURE: &[u8] = include_bytes!("../../../hsm/tests/fixtures/store-v1");
/// Not every user may lock memory.
pub(crate) const RUN: &str = "hsm run --store keys --socket socket --allow-swap";

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn new() -> Self {
        let home = Self::empty();
        fs::create_dir(home.path("keys")).unwrap();
        fs::write(home.path("keys/store"), FIXTURE).unwrap();
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>, args: &str) -> Command {
        let mut command = process::command(&self.0, program, args);
        command.env("KEMLANE_PIN", str::from_utf8(PIN).unwrap());
        command
    }

    #[track_caller]
    pub(crate) fn fails(&self, args: &str, message: &str) {
        self.command(BINARY, args).fails(1, message);
    }

    pub(crate) fn start(&self) -> Process {
        start(&mut self.command(BINARY, RUN))
    }

    pub(crate) fn stream(&self) -> UnixStream {
        let stream = UnixStream::connect(self.path("socket")).unwrap();
        // Only a failing test waits this long.
        (stream.set_read_timeout(Some(Duration::from_secs(60)))).unwrap();
        stream
    }

    pub(crate) fn connect(&self) -> Host {
        let stream = self.stream();
        Host(Box::new(move |request| exchange(&stream, request).unwrap()))
    }
}

pub(crate) fn exchange(mut stream: &UnixStream, request: &[u8]) -> io::Result<Vec<u8>> {
    stream.write_all(request)?;
    receive(stream)
}

pub(crate) fn receive(mut stream: &UnixStream) -> io::Result<Vec<u8>> {
    let mut header = [0; frame::HEADER_LEN];
    stream.read_exact(&mut header)?;
    let mut rest = vec![0; frame::len(&header).unwrap() - header.len()];
    stream.read_exact(&mut rest)?;
    Ok([&header[..], &rest].concat())
}

#[track_caller]
pub(crate) fn start(command: &mut Command) -> Process {
    let daemon = Process::start(command).unwrap();
    assert_eq!(daemon.place().unwrap(), "socket");
    daemon
}
