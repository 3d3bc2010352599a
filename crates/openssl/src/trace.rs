//! Proof that our code ran, which a group's name cannot give: counters, and a file if asked.

use std::ffi::CStr;
use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, process};

use crate::error::{Reason, Result};

/// An operation that succeeded.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    Keygen,
    Encapsulate,
    Decapsulate,
    Sign,
    Verify,
}

/// Each event's name in the file, and its counter's name among the provider's parameters.
pub(crate) const NAMES: [(&str, &CStr); 5] = [
    ("keygen", c"kemlane-keygen"),
    ("encapsulate", c"kemlane-encapsulate"),
    ("decapsulate", c"kemlane-decapsulate"),
    ("sign", c"kemlane-sign"),
    ("verify", c"kemlane-verify"),
];

static COUNTS: [AtomicU64; NAMES.len()] = [const { AtomicU64::new(0) }; _];

/// The process's count of the event whose counter has this name.
pub(crate) fn count(counter: &CStr) -> Option<u64> {
    let event = NAMES.iter().position(|(_, name)| *name == counter)?;
    Some(COUNTS[event].load(Relaxed))
}

#[derive(Default)]
pub(crate) struct Trace(Option<(File, FileId)>);

/// A device and an inode.
type FileId = (u64, u64);

impl Trace {
    /// The file stays open, since workers drop the right to open it.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut options = File::options();
            options.append(true).create(true);
            // A pipe that nobody reads must not stall a server.
            let file = options.custom_flags(libc::O_NONBLOCK).open(path)?;
            let id = identify(&file)?;
            io::Result::Ok(Self(Some((file, id))))
        };
        open().map_err(|error| {
            Reason::Setting.because(format_args!(
                "cannot append to {path:?}, which KEMLANE_OPENSSL_TRACE names: {error}"
            ))
        })
    }

    pub(crate) fn record(&self, event: Event, algorithm: &str) {
        COUNTS[event as usize].fetch_add(1, Relaxed);
        let (name, _) = NAMES[event as usize];
        self.write(format_args!("event={name} algorithm={algorithm}"));
    }

    /// One write per line, so that workers' lines do not mix. A full disk fails no handshake.
    pub(crate) fn write(&self, fields: Arguments) {
        if let Some(mut file) = self.file() {
            let _ = file.write(format!("pid={} {fields}\n", process::id()).as_bytes());
        }
    }

    /// A daemon may close every descriptor, and then reuse our number for a file of its own.
    fn file(&self) -> Option<&File> {
        let (file, id) = self.0.as_ref()?;
        identify(file).is_ok_and(|now| now == *id).then_some(file)
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if self.file().is_none() {
            mem::forget(self.0.take());
        }
    }
}

fn identify(file: &File) -> io::Result<FileId> {
    file.metadata().map(|status| (status.dev(), status.ino()))
}
