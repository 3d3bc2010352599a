//! Taking turns at writing in a folder, and clearing up after a writer that was killed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kemlane_xmss::disk::Held;

use crate::error::{Error, Problem};

pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(60);
/// Of the names that files have on their way in or out.
const SPARE_PREFIX: &str = ".kemlane-draft-";

/// The right to write in a folder. The lock is on the folder itself, so it leaves no file.
pub(super) struct Turn {
    folder: PathBuf,
    _held: Option<Held>,
}

impl Turn {
    pub(super) fn take(folder: PathBuf) -> Result<Self, Error> {
        let lock = || {
            let held = Held::wait_for_folder(&folder, Instant::now() + LOCK_WAIT);
            (held.map_err(Problem::Write)?).ok_or(Problem::FolderLocked(LOCK_WAIT.as_secs()))
        };
        let held = cfg!(unix).then(lock).transpose();
        let _held = held.map_err(|problem| problem.at(&folder))?;
        // A spare name is in use only during a turn. Those that we may not remove are not ours.
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if (entry.file_name().to_string_lossy()).starts_with(SPARE_PREFIX) {
                _ = fs::remove_file(entry.path());
            }
        }
        Ok(Self { folder, _held })
    }

    pub(super) fn sync(&self) -> Result<(), Error> {
        sync_directory(&self.folder).map_err(|cause| Problem::Write(cause).at(&self.folder))
    }
}

/// It is random, so that nobody else who may write in the folder can take it first.
pub(super) fn spare_name(beside: &Path) -> io::Result<PathBuf> {
    let random = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(directory_of(beside).join(format!("{SPARE_PREFIX}{random:016x}")))
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// Makes the names in a directory durable.
pub(crate) fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(unix) {
        fs::File::open(directory)?.sync_all()?;
    }
    Ok(())
}
