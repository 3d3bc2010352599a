//! What differs between systems. Outside Unix a file's names cannot be counted, so no key signs.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

/// What tells one file from another, and how many names it has.
pub(crate) struct Inode {
    pub(super) id: (u64, u64),
    pub(super) links: u64,
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    use super::*;

    pub(crate) fn inode(metadata: &Metadata) -> io::Result<Inode> {
        Ok(Inode {
            id: (metadata.dev(), metadata.ino()),
            links: metadata.nlink(),
        })
    }

    pub(crate) fn with_mode(options: &mut OpenOptions, mode: u32) -> &mut OpenOptions {
        options.mode(mode)
    }

    /// So that a run by root does not take a file from its owner.
    pub(crate) fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
        let new = to.metadata()?;
        if new.uid() != from.uid() {
            return fchown(to, Some(from.uid()), Some(from.gid()));
        }
        if new.gid() == from.gid() {
            return Ok(());
        }
        // After `chown USER`, the group is one that the owner cannot give. It seldom matters.
        let matters = from.mode() >> 3 & 0o7 != from.mode() & 0o7;
        fchown(to, None, Some(from.gid())).or_else(|cause| match matters {
            true => Err(cause),
            false => Ok(()),
        })
    }

    pub(crate) fn copy_rights(from: &Path, to: &File) -> io::Result<()> {
        copy_acl(from, to)?;
        let mode = from.symlink_metadata()?.mode() & 0o777;
        // A file system without modes gives all files the same, and refuses to change it.
        if to.metadata()?.mode() & 0o777 == mode {
            return Ok(());
        }
        to.set_permissions(Permissions::from_mode(mode))
    }
}

#[cfg(not(unix))]
mod not_unix {
    use super::*;

    pub(crate) fn inode(_: &Metadata) -> io::Result<Inode> {
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "this needs a Unix system",
        ))
    }

    pub(crate) fn with_mode(options: &mut OpenOptions, _: u32) -> &mut OpenOptions {
        options
    }

    pub(crate) fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn copy_rights(from: &Path, to: &File) -> io::Result<()> {
        copy_acl(from, to)
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::AsRawFd;

    use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, XattrFlags};
    use rustix::io::Errno;

    use super::*;

    const OPEN_FILES: &str = "/proc/self/fd";
    const ACL: &str = "system.posix_acl_access";
    /// `XATTR_SIZE_MAX`.
    const MAX_ACL_LEN: usize = 64 << 10;

    /// `None` if no such file can be made there, or given a name later.
    pub(crate) fn create_unnamed(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?;
        Path::new(OPEN_FILES).is_dir().then(|| file.into())
    }

    /// As open(2) says under `O_TMPFILE`.
    pub(crate) fn link(file: &File, name: &Path) -> io::Result<()> {
        let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(fs::linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// With an ACL, the mode's group bits are its mask, which alone would let the group in.
    pub(crate) fn copy_acl(from: &Path, to: &File) -> io::Result<()> {
        let mut acl = vec![0; MAX_ACL_LEN];
        let copied = match fs::lgetxattr(from, ACL, &mut acl[..]) {
            Ok(len) => fs::fsetxattr(to, ACL, &acl[..len], XattrFlags::empty()),
            // The folder may have given the new file one.
            Err(Errno::NODATA) => fs::fremovexattr(to, ACL),
            Err(cause) => Err(cause),
        };
        match copied {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
            result => Ok(result?),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod not_linux {
    use super::*;

    pub(crate) fn create_unnamed(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub(crate) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn copy_acl(_: &Path, _: &File) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(target_os = "linux")]
pub(super) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(super) use not_linux::*;
#[cfg(not(unix))]
pub(super) use not_unix::*;
#[cfg(unix)]
pub(super) use unix::*;
