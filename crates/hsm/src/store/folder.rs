//! The store's folder: one user at a time, and a file that is always whole.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use kemlane_files::{Draft, remove_leftover, sync_directory};
use rustix::fs::{Mode, OFlags};

use crate::daemon::Error;

pub(super) const CURRENT: &str = "store";
/// It has one name, so that the next start can remove what a crash has left.
pub(super) const NEXT: &str = "store.new";
pub(super) const TRIES: &str = "tries";

pub(super) struct Folder {
    path: PathBuf,
    locked: File,
}

impl Folder {
    /// One that has no store yet.
    pub(super) fn create(path: &Path) -> Result<Self, Error> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
        made.map_err(Error::at(path))?;
        // Without leave to read the parent, its entry is as durable as the system makes it.
        let _ = sync_directory(&path.join(".."));
        let folder = Self::open(path);
        match fs::symlink_metadata(path.join(CURRENT)) {
            Ok(_) => Err(Error::StoreExists(path.into())),
            Err(error) if error.kind() == ErrorKind::NotFound => folder,
            Err(error) => Err(Error::at(path)(error)),
        }
    }

    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        // The dot makes sure that it is a folder: opening a pipe would block.
        let locked = File::open(path.join(".")).map_err(|cause| unreadable(path, cause))?;
        locked.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => Error::StoreInUse(path.into()),
            TryLockError::Error(cause) => Error::at(path)(cause),
        })?;
        let path = path.into();
        Ok(Self { path, locked })
    }

    /// At most `limit` bytes of the file.
    pub(super) fn read(&self, limit: usize) -> Result<Vec<u8>, Error> {
        let (path, mut bytes) = (self.path.join(CURRENT), Vec::new());
        let metadata = fs::metadata(&path).map_err(|cause| unreadable(&self.path, cause))?;
        if !metadata.is_file() {
            return Err(Error::Damaged(self.path.clone()));
        }
        let read = File::open(&path).and_then(|it| it.take(limit as u64).read_to_end(&mut bytes));
        read.map_err(Error::at(&path))?;
        Ok(bytes)
    }

    /// A crash before the rename leaves the old file, and one after it the new.
    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.draft()?;
        match self.path.join(CURRENT).canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            old => draft.inherit(&old?)?,
        }
        draft.fill(bytes)?;
        draft.replace(&self.path.join(CURRENT))?;
        self.locked.sync_all()
    }

    fn draft(&self) -> io::Result<Draft> {
        self.remove_unfinished()?;
        Draft::new(self.path.join(NEXT), 0o600)
    }

    pub(super) fn remove_unfinished(&self) -> io::Result<()> {
        remove_leftover(&self.path.join(NEXT))
    }

    /// At most `limit` bytes, and none if there is no such file yet.
    pub(super) fn read_tries(&self, limit: usize) -> Result<Vec<u8>, Error> {
        let (file, mut bytes) = (self.open_tries(OFlags::RDONLY), Vec::new());
        match file.and_then(|it| it.take(limit as u64).read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::File(self.path.join(TRIES), cause))
            }
            _ => Ok(bytes),
        }
    }

    /// In place, so that a full disk takes it.
    pub(super) fn write_tries(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = match self.open_tries(OFlags::WRONLY) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.create_tries()?,
            file => file?,
        };
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_data()
    }

    fn create_tries(&self) -> io::Result<File> {
        let draft = self.draft()?;
        // If root runs the daemon once, the store's own user must still be able to. Any other user
        // may be unable to give it away, and then keeps it.
        let _ = draft.inherit_owner(&self.path.join(CURRENT).canonicalize()?);
        draft.create(&self.path.join(TRIES))?;
        self.locked.sync_all()?;
        self.open_tries(OFlags::WRONLY)
    }

    fn open_tries(&self, access: OFlags) -> io::Result<File> {
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.locked, TRIES, flags, Mode::empty())?.into())
    }
}

fn unreadable(folder: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::NotFound => Error::NoStore(folder.into()),
        _ => Error::at(folder)(cause),
    }
}
