//! Taking turns at writing in a folder, and clearing up after a writer that was killed.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use crate::{Held, LOCK_WAIT};

/// Of the names that files have on their way in or out.
const SPARE_PREFIX: &str = ".kemlane-draft-";

/// The right to write in a folder. The lock is on the folder itself, so it leaves no file.
pub struct Turn {
    folder: PathBuf,
    _held: Option<Held>,
}

impl Turn {
    /// `None` if [`LOCK_WAIT`] passes first. The path has no symbolic link at its end.
    pub fn take(folder: &Path) -> io::Result<Option<Self>> {
        let lock = || Held::wait_for_folder(folder, Instant::now() + LOCK_WAIT);
        let _held = match cfg!(unix).then(lock).transpose()? {
            Some(None) => return Ok(None),
            held => held.flatten(),
        };
        // A spare name is in use only during a turn. Those that we may not remove are not ours.
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if (entry.file_name().to_string_lossy()).starts_with(SPARE_PREFIX) {
                _ = fs::remove_file(entry.path());
            }
        }
        let folder = folder.into();
        Ok(Some(Self { folder, _held }))
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the names that were given in this turn durable.
    pub fn sync(&self) -> io::Result<()> {
        sync_directory(&self.folder)
    }
}

/// A name for use during a [`Turn`]. It is random, so that nobody else who may write in the folder
/// can take it first.
pub fn spare_name(beside: &Path) -> io::Result<PathBuf> {
    let random = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(directory_of(beside).join(format!("{SPARE_PREFIX}{random:016x}")))
}

/// Frees a spare name of the caller's own, which a killed writer may have left a file under.
pub fn remove_leftover(spare: &Path) -> io::Result<()> {
    match fs::remove_file(spare) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The parent, which for a bare name is `.`.
pub fn directory_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// Makes the names in a directory durable.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(unix) {
        fs::File::open(directory)?.sync_all()?;
    }
    Ok(())
}
