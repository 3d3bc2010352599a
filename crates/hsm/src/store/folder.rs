//! The store's folder: one user at a time, and a file that is always whole.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::daemon::Error;

pub(super) const CURRENT: &str = "store";
/// It has one name, so that the next start can remove what a crash has left.
pub(super) const NEXT: &str = "store.new";
pub(super) const TRIES: &str = "tries";

pub(super) type WriteStep = fn(&Folder, &[u8]) -> io::Result<()>;

/// A crash before the rename leaves the old file, and one after it the new.
pub(super) const WRITE_STEPS: [WriteStep; 4] = [
    |folder, _| folder.remove_unfinished(),
    |folder, bytes| (folder.write_unnamed(bytes)).or_else(|_| folder.write_named(bytes)),
    |folder, _| fs::rename(folder.path.join(NEXT), folder.path.join(CURRENT)),
    |folder, _| folder.locked.sync_all(),
];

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
        let _ = File::open(path.join("..")).and_then(|parent| parent.sync_all());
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

    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let written = WRITE_STEPS.iter().try_for_each(|step| step(self, bytes));
        written.inspect_err(|_| drop(self.remove_unfinished()))
    }

    pub(super) fn remove_unfinished(&self) -> io::Result<()> {
        match fs::remove_file(self.path.join(NEXT)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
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
        let mut file = self.open_tries(OFlags::WRONLY | OFlags::CREATE)?;
        if file.metadata()?.len() == 0 {
            // If root runs the daemon once, the store's own user must still be able to.
            let _ = self.make_like_store(&file);
            self.locked.sync_all()?;
        }
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_data()
    }

    fn open_tries(&self, access: OFlags) -> io::Result<File> {
        let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.locked, TRIES, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    /// The file has no name until it is whole and synced, so a kill meanwhile leaves nothing.
    #[cfg(target_os = "linux")]
    fn write_unnamed(&self, bytes: &[u8]) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, linkat, openat};

        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(openat(&self.locked, ".", flags, Mode::RUSR | Mode::WUSR)?);
        self.fill(&file, bytes)?;
        let link = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(linkat(
            CWD,
            link,
            &self.locked,
            NEXT,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    #[cfg(not(target_os = "linux"))]
    fn write_unnamed(&self, _: &[u8]) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    /// For a file system that has no files without a name.
    fn write_named(&self, bytes: &[u8]) -> io::Result<()> {
        let mut options = File::options();
        let options = options.write(true).create_new(true).mode(0o600);
        self.fill(&options.open(self.path.join(NEXT))?, bytes)
    }

    fn fill(&self, mut file: &File, bytes: &[u8]) -> io::Result<()> {
        self.make_like_store(file)?;
        file.write_all(bytes).and_then(|()| file.sync_all())
    }

    /// Gives `file` the owner, group and mode of the store, if there is one yet.
    fn make_like_store(&self, file: &File) -> io::Result<()> {
        let store = match fs::metadata(self.path.join(CURRENT)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            store => store?,
        };
        fchown(file, Some(store.uid()), Some(store.gid())).map_err(|cause| {
            io::Error::other(format!(
                "cannot keep its owner and group: {cause}; give it to the daemon's user and group"
            ))
        })?;
        file.set_permissions(store.permissions())
    }
}

fn unreadable(folder: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::NotFound => Error::NoStore(folder.into()),
        _ => Error::at(folder)(cause),
    }
}
