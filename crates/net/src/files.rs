//! Reading files again, some of which may be pipes.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use kemlane_pki::{Contents, Error};

/// For a pipe's writer to finish, in a reload. The start waits as long as it takes, as for a person
/// who types a passphrase.
const PIPE_WAIT: Duration = Duration::from_secs(2);
const PIPE_POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    File(&'a Path),
    Memory(&'a Contents),
}

impl<'a> Source<'a> {
    pub(crate) fn either(file: Option<&'a Path>, memory: Option<&'a Contents>) -> Option<Self> {
        file.map(Self::File).or(memory.map(Self::Memory))
    }

    pub(crate) fn all(files: &'a [PathBuf], memory: &'a [Contents]) -> Vec<Self> {
        let files = files.iter().map(|it| Self::File(it));
        files.chain(memory.iter().map(Self::Memory)).collect()
    }

    pub(crate) fn path(self) -> &'a Path {
        match self {
            Self::File(path) => path,
            Self::Memory(contents) => contents.path(),
        }
    }

    pub(crate) fn read(self, files: &mut Files) -> Result<Contents, Error> {
        match self {
            Self::File(path) => files.read(path),
            Self::Memory(contents) => Ok(contents.clone()),
        }
    }
}

/// What each pipe last gave. One that gives nothing more is taken to be unchanged.
#[derive(Clone, Default)]
pub(crate) struct Files {
    pipes: HashMap<PathBuf, Contents>,
    pub(crate) is_reload: bool,
}

impl Files {
    pub(crate) fn read(&mut self, path: &Path) -> Result<Contents, Error> {
        let read = match self.is_reload || self.pipes.contains_key(path) {
            true => Contents::read_with(path, Impatient::open),
            false => Contents::read(path),
        };
        let is_pipe = path.metadata().is_ok_and(|it| !it.is_file());
        match (read, self.pipes.get(path)) {
            (Err(error), Some(last)) if is_pipe && error.is_empty() => Ok(last.clone()),
            (Ok(contents), _) if is_pipe => {
                self.pipes.insert(path.into(), contents.clone());
                Ok(contents)
            }
            (read, _) => read,
        }
    }
}

/// A file that ends at once if it is a FIFO with no writer.
struct Impatient {
    file: File,
    deadline: Instant,
}

impl Impatient {
    fn open(path: &Path) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        Ok(Self {
            file: options.read(true).open(path)?,
            deadline: Instant::now() + PIPE_WAIT,
        })
    }
}

impl Read for Impatient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
            if Instant::now() >= self.deadline {
                let why =
                    format!("it is a pipe, and its writer did not finish within {PIPE_WAIT:?}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, why));
            }
            thread::sleep(PIPE_POLL);
        }
    }
}
