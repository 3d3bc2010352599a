//! Locking a key file, and replacing it durably.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{vec, vec::Vec};

use kemlane_files::{Draft, Held, Tally, directory_of, remove_leftover, sync_directory};
use zeroize::Zeroizing;

use super::error::cannot;
use super::{KeyFileError, format};

/// Of the name that the next state has until it is renamed.
const NEXT_SUFFIX: &str = ".xmss-next";

/// The moments of a write. Tests stop or fail it at each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Create,
    Write,
    SyncFile,
    Rename,
    SyncFolder,
    Release,
}

#[cfg(test)]
use super::tests::faults::before;
#[cfg(not(test))]
fn before(_: Step) -> io::Result<()> {
    Ok(())
}

/// The path of an existing key file with no symbolic link in it, so that all its names share a lock.
pub(super) fn resolve(path: &Path) -> Result<PathBuf, KeyFileError> {
    let path = path
        .canonicalize()
        .map_err(cannot("find the XMSS key file"))?;
    // Opening a pipe could block for ever.
    if !path.is_file() {
        return Err(KeyFileError::NotAKeyFile);
    }
    refuse_leftover(&path)?;
    Ok(path)
}

/// The same for a file that must not exist yet.
pub(super) fn resolve_new(path: &Path) -> Result<PathBuf, KeyFileError> {
    refuse_existing(path)?;
    refuse_leftover(path)?;
    let resolve = || {
        let path = std::path::absolute(path)?;
        let (folder, name) = path
            .parent()
            .zip(path.file_name())
            .ok_or(ErrorKind::NotFound)?;
        Ok(folder.canonicalize()?.join(name))
    };
    resolve().map_err(cannot("find the folder for the XMSS key file"))
}

fn refuse_existing(path: &Path) -> Result<(), KeyFileError> {
    match path.symlink_metadata() {
        Ok(_) => Err(KeyFileError::AlreadyExists),
        Err(_) => Ok(()),
    }
}

fn refuse_leftover(path: &Path) -> Result<(), KeyFileError> {
    match path
        .as_os_str()
        .as_encoded_bytes()
        .ends_with(NEXT_SUFFIX.as_bytes())
    {
        true => Err(KeyFileError::Leftover),
        false => Ok(()),
    }
}

/// Reads a whole key file, or enough of a longer file to refuse it.
pub(super) fn read(mut file: &File) -> Result<Zeroizing<Vec<u8>>, KeyFileError> {
    let mut read = || {
        let len = file.metadata()?.len().min(format::MAX_LEN as u64);
        let mut bytes = Zeroizing::new(vec![0; len as usize]);
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(cannot("read the XMSS key file"))
}

/// The right to write one key file. The operating system ends it when its holder dies.
pub(super) struct Lock {
    path: PathBuf,
    deadline: Instant,
    tally: Tally,
}

impl Lock {
    /// `path` is resolved. Each write replaces that file, so the lock is on another, which stays.
    pub(super) fn acquire(path: PathBuf, wait: Duration) -> Result<Self, KeyFileError> {
        let deadline = Instant::now() + wait;
        let tally = Tally::lock(&path, deadline)
            .map_err(cannot("open the lock file beside the XMSS key"))?
            .ok_or(KeyFileError::Busy)?;
        Ok(Self {
            path,
            deadline,
            tally,
        })
    }

    /// Writes the first state. Nothing is ever overwritten.
    pub(super) fn create(self, bytes: &[u8]) -> Result<(), KeyFileError> {
        refuse_existing(&self.path)?;
        self.remove_leftover()?;
        let write = || {
            let next = self.write_next(bytes, false)?;
            before(Step::Rename)?;
            next.create(&self.path)?;
            self.sync_folder()?;
            before(Step::Release)
        };
        write().map_err(cannot("write the XMSS key file"))
    }

    /// Opens the present state, to read and then to replace.
    pub(super) fn open(self) -> Result<Update, KeyFileError> {
        // Locking this too keeps signers apart even if somebody deletes the lock file.
        let old = Held::wait(
            &self.path,
            OpenOptions::new().read(true).write(true),
            self.deadline,
        )
        .map_err(cannot("open the XMSS key file to advance its index"))?
        .ok_or(KeyFileError::Busy)?;
        self.remove_leftover()?;
        let update = Update { old, lock: self };
        update.check_names()?;
        Ok(update)
    }

    /// No signature was released on the strength of a next state that was never renamed.
    fn remove_leftover(&self) -> Result<(), KeyFileError> {
        remove_leftover(&self.next_path()).map_err(cannot("clean up beside the XMSS key file"))
    }

    fn next_path(&self) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(NEXT_SUFFIX);
        name.into()
    }

    fn write_next(&self, bytes: &[u8], replaces: bool) -> io::Result<Draft> {
        before(Step::Create)?;
        let next = Draft::new(self.next_path(), 0o600)?;
        if replaces {
            next.inherit(&self.path)?;
        }
        before(Step::Write)?;
        next.file().write_all(bytes)?;
        before(Step::SyncFile)?;
        next.file().sync_all()?;
        Ok(next)
    }

    fn sync_folder(&self) -> io::Result<()> {
        before(Step::SyncFolder)?;
        sync_directory(directory_of(&self.path))
    }
}

/// A locked key file.
pub(super) struct Update {
    old: Held,
    lock: Lock,
}

impl Update {
    pub(super) fn read(&self) -> Result<Zeroizing<Vec<u8>>, KeyFileError> {
        read(self.old.file())
    }

    pub(super) fn tally(&self) -> &Tally {
        &self.lock.tally
    }

    /// Once this succeeds, the old state is gone under every name, even if the power fails.
    pub(super) fn commit(&self, bytes: &[u8]) -> Result<(), KeyFileError> {
        let Self { old, lock } = self;
        let failed = cannot("record the XMSS key's next index");
        // Growing a tree leaves time for somebody to move the file, or to put another in its place.
        self.check_names()?;
        let next = lock.write_next(bytes, true).map_err(&failed)?;
        self.check_names()?;
        let replace = || {
            before(Step::Rename)?;
            next.replace(&lock.path)?;
            let synced = lock.sync_folder();
            // It gained a name since the check. Left whole, it would be a second key.
            if old.links()? > 0 {
                old.file().set_len(format::MAGIC.len() as u64)?;
                old.file().sync_all()?;
            }
            synced?;
            before(Step::Release)
        };
        replace().map_err(failed)
    }

    fn check_names(&self) -> Result<(), KeyFileError> {
        let failed = cannot("find the XMSS key file");
        if !self.old.is_at(&self.lock.path).map_err(&failed)? {
            return Err(KeyFileError::Replaced);
        }
        if self.old.links().map_err(failed)? > 1 {
            return Err(KeyFileError::HardLinked);
        }
        Ok(())
    }
}
