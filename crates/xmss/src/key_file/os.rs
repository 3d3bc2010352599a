//! What the key file needs from Unix. Elsewhere it cannot count a file's names, and refuses to write.

use std::fs::{File, Metadata, OpenOptions};
use std::io;

/// What tells one file from another, and how many names it has.
pub(crate) struct Inode {
    pub(super) id: (u64, u64),
    pub(super) links: u64,
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    use super::*;

    pub(crate) fn inode(metadata: &Metadata) -> io::Result<Inode> {
        Ok(Inode {
            id: (metadata.dev(), metadata.ino()),
            links: metadata.nlink(),
        })
    }

    pub(crate) fn private(options: &mut OpenOptions) -> &mut OpenOptions {
        options.mode(0o600)
    }

    /// So that a signature made by root does not take the key from its owner.
    pub(crate) fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
        if to.metadata()?.uid() == from.uid() {
            return Ok(());
        }
        fchown(to, Some(from.uid()), Some(from.gid()))
    }
}

#[cfg(not(unix))]
mod other {
    use super::*;

    pub(crate) fn inode(_: &Metadata) -> io::Result<Inode> {
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "XMSS signing needs a Unix system",
        ))
    }

    pub(crate) fn private(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    pub(crate) fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;
