//! A file that takes its name only when it is whole.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{os, spare_name};

/// On Linux it has no name while it is written, so it goes with its process, however that ends.
/// Where the file system cannot do that, it has its spare name. It is removed when dropped.
pub struct Draft {
    file: File,
    spare: PathBuf,
    name: Option<TempPath>,
}

impl Draft {
    /// `spare` is a free name in the folder that the file is for. Whoever writes there next must
    /// remove a file of that name. The umask applies to `mode`.
    pub fn new(spare: PathBuf, mode: u32) -> io::Result<Self> {
        let folder = spare.parent().ok_or(io::ErrorKind::NotFound)?;
        let (file, name) = match os::create_unnamed(folder, mode) {
            Some(file) => (file, None),
            None => {
                let mut options = OpenOptions::new();
                let file =
                    os::with_mode(options.write(true).create_new(true), mode).open(&spare)?;
                (file, Some(TempPath::try_from_path(&spare)?))
            }
        };
        Ok(Self { file, spare, name })
    }

    /// A draft for `path`, in a folder where the caller has the [`Turn`](crate::Turn).
    pub fn beside(path: &Path, mode: u32) -> io::Result<Self> {
        Self::new(spare_name(path)?, mode)
    }

    /// Writes `bytes`, and waits until they are on the disk.
    pub fn fill(&self, bytes: &[u8]) -> io::Result<()> {
        self.file().write_all(bytes)?;
        self.file.sync_all()
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives it the owner, group, mode and ACL of the file at `old`.
    pub fn inherit(&self, old: &Path) -> io::Result<()> {
        self.inherit_owner(old)?;
        os::copy_rights(old, &self.file)
    }

    /// Gives it only the owner and group.
    pub fn inherit_owner(&self, old: &Path) -> io::Result<()> {
        os::copy_owner(&old.symlink_metadata()?, &self.file).map_err(|cause| {
            let remedy = "run as its owner or as root";
            let why = format!("its owner and group cannot be kept ({cause}); {remedy}");
            io::Error::new(cause.kind(), why)
        })
    }

    /// Takes the name `path`, unless something has it.
    pub fn create(self, path: &Path) -> io::Result<()> {
        match self.name {
            Some(name) => Ok(name.persist_noclobber(path)?),
            None => os::link(&self.file, path),
        }
    }

    /// Takes the name `path` from the file that has it. Only a rename does that atomically, so for
    /// the time between two system calls it has its spare name.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        let name = match self.name {
            Some(name) => name,
            None => {
                os::link(&self.file, &self.spare)?;
                TempPath::try_from_path(&self.spare)?
            }
        };
        Ok(name.persist(path)?)
    }
}
