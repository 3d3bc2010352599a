//! Who may read a secret that takes the place of another file.

use std::io;
use std::path::Path;

use kemlane_files::Draft;

use crate::Contents;
use crate::document::{ANYTHING, PRIVATE_KEYS};
use crate::error::Problem;

/// Gives `draft` the owner of the file at `old`, and its mode too if that was chosen for a secret.
pub(super) fn inherit_as_secret(draft: &Draft, old: &Path) -> Result<(), Problem> {
    if is_planted(draft, old).map_err(Problem::Write)? {
        return Err(Problem::Planted);
    }
    let documents = Contents::read(old).and_then(|it| it.parse_packed(|file| ANYTHING.all(file)));
    let was_secret = match documents {
        Ok(all) => all
            .iter()
            .any(|it| PRIVATE_KEYS.accepts(it.label).is_some()),
        // PKCS#12, a shared secret, or an empty file that was made to set the mode.
        Err(_) => !is_open_to_all(old).map_err(Problem::Write)?,
    };
    match was_secret {
        true => draft.inherit(old),
        false => draft.inherit_owner(old),
    }
    .map_err(Problem::Write)
}

/// A stranger's file in a folder such as /tmp. Linux's `protected_regular` has the same rule.
#[cfg(unix)]
fn is_planted(draft: &Draft, old: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    const STICKY_AND_OPEN: u32 = 0o1002;

    let folder = kemlane_files::directory_of(old).metadata()?;
    let trusted = [folder.uid(), draft.file().metadata()?.uid()];
    let is_shared = folder.mode() & STICKY_AND_OPEN == STICKY_AND_OPEN;
    Ok(is_shared && !trusted.contains(&old.symlink_metadata()?.uid()))
}

#[cfg(unix)]
fn is_open_to_all(file: &Path) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::mode(&file.symlink_metadata()?) & 0o007 != 0)
}

#[cfg(not(unix))]
fn is_planted(_: &Draft, _: &Path) -> io::Result<bool> {
    Ok(false)
}

#[cfg(not(unix))]
fn is_open_to_all(_: &Path) -> io::Result<bool> {
    Ok(true)
}
