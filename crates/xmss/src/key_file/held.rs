//! An exclusive lock on whichever file has a given name.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::os;

const RETRY: Duration = Duration::from_millis(2);

/// An open file, locked until it is dropped or its process dies.
pub(super) struct Held(File);

impl Held {
    /// `None` if the deadline passes first.
    pub(super) fn wait(
        path: &Path,
        options: &OpenOptions,
        deadline: Instant,
    ) -> io::Result<Option<Self>> {
        loop {
            if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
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

    pub(super) fn file(&self) -> &File {
        &self.0
    }

    pub(super) fn is_at(&self, path: &Path) -> io::Result<bool> {
        Ok(os::inode(&self.0.metadata()?)?.id == os::inode(&path.symlink_metadata()?)?.id)
    }

    /// How many names it has.
    pub(super) fn links(&self) -> io::Result<u64> {
        Ok(os::inode(&self.0.metadata()?)?.links)
    }
}

impl Drop for Held {
    /// Closing is not enough while a forked child shares the descriptor.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
