//! An exclusive lock on whichever file has a given name.

use std::fs::{File, Metadata, OpenOptions, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::os;

/// How long a writer waits for another: enough for an XMSS signer to grow a tree of height 12.
pub const LOCK_WAIT: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(2);

/// An open file, locked until it is dropped or its process dies.
pub struct Held(File);

impl Held {
    /// `None` if the deadline passes first.
    pub fn wait(path: &Path, options: &OpenOptions, deadline: Instant) -> io::Result<Option<Self>> {
        Self::wait_for(path, options, (Metadata::is_file, "regular file"), deadline)
    }

    /// The same for a folder, whose path has no symbolic link at its end.
    pub(crate) fn wait_for_folder(path: &Path, deadline: Instant) -> io::Result<Option<Self>> {
        let kind = (Metadata::is_dir as _, "folder");
        Self::wait_for(path, File::options().read(true), kind, deadline)
    }

    fn wait_for(
        path: &Path,
        options: &OpenOptions,
        (is_right, kind): (fn(&Metadata) -> bool, &str),
        deadline: Instant,
    ) -> io::Result<Option<Self>> {
        loop {
            if path.symlink_metadata().is_ok_and(|found| !is_right(&found)) {
                return Err(io::Error::other(format!("it is not a {kind}")));
            }
            let file = options.open(path)?;
            match file.try_lock() {
                Ok(()) => {
                    let held = Self(file);
                    // The last holder may have replaced the file since we opened it.
                    if held.is_at(path)? {
                        return Ok(Some(held));
                    }
                }
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error),
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
            thread::sleep(RETRY);
        }
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.0
    }

    /// Whether `path` still names it.
    pub fn is_at(&self, path: &Path) -> io::Result<bool> {
        Ok(os::inode(&self.0.metadata()?)?.id == os::inode(&path.symlink_metadata()?)?.id)
    }

    /// How many names it has.
    pub fn links(&self) -> io::Result<u64> {
        Ok(os::inode(&self.0.metadata()?)?.links)
    }
}

impl Drop for Held {
    /// Closing is not enough while a forked child shares the descriptor.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
