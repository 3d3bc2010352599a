//! Writing files so that a reader, or a crash, sees all of one or none of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kemlane_xmss::KeyFile;
use tempfile::NamedTempFile;

use crate::error::{Error, Problem};

/// A file to write.
pub struct Output<'a> {
    path: &'a Path,
    contents: &'a [u8],
    mode: u32,
}

/// What to do when a file is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, and leave it alone.
    Keep,
    /// Replace it.
    Replace,
}

/// Writes `outputs`, none of which may be another of them or one of `inputs`.
///
/// All are checked and on disk before the first takes its name, so a mistake changes nothing.
pub fn write_files(
    outputs: &[Output<'_>],
    inputs: &[&Path],
    existing: Existing,
) -> Result<(), Error> {
    let paths: Vec<_> = outputs.iter().map(|output| output.path).collect();
    check_outputs(&paths, inputs, existing)?;
    let mut staged = Vec::new();
    for output in outputs {
        let file = output.stage().map_err(Problem::Write);
        staged.push(file.map_err(|problem| problem.at(output.path))?);
    }
    for (output, file) in outputs.iter().zip(staged) {
        output
            .commit(file, existing)
            .map_err(|cause| Problem::Write(cause).at(output.path))?;
    }
    Ok(())
}

/// Makes the checks of [`write_files`] alone, ahead of work that is slow or cannot be undone.
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path], existing: Existing) -> Result<(), Error> {
    let mut taken: Vec<_> = inputs.iter().flat_map(fs::canonicalize).collect();
    for path in outputs {
        claim(path, &mut taken, existing).map_err(|problem| problem.at(path))?;
    }
    Ok(())
}

fn claim(path: &Path, taken: &mut Vec<PathBuf>, existing: Existing) -> Result<(), Problem> {
    let present = fs::symlink_metadata(path).ok();
    // A rename would replace the link or the device itself, such as /dev/stdout.
    if present.as_ref().is_some_and(|present| !present.is_file()) {
        return Err(Problem::NotOrdinary);
    }
    let name = path.file_name().ok_or(Problem::NotOrdinary)?;
    let directory = directory_of(path).canonicalize().map_err(Problem::Write)?;
    let place = directory.join(name);
    if taken.contains(&place) {
        return Err(Problem::NamedTwice);
    }
    // Only its own state says which indices are spent.
    if present.is_some() && KeyFile::is_key_file(path) {
        return Err(Problem::StatefulKey);
    }
    if present.is_some() && existing == Existing::Keep {
        return Err(Problem::Exists);
    }
    taken.push(place);
    Ok(())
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

impl<'a> Output<'a> {
    /// A file that only its owner may read (mode 0600).
    pub fn secret(path: &'a Path, contents: &'a [u8]) -> Self {
        Self {
            path,
            contents,
            mode: 0o600,
        }
    }

    /// A file that anyone may read (mode 0644, less the umask).
    pub fn public(path: &'a Path, contents: &'a [u8]) -> Self {
        Self {
            path,
            contents,
            mode: 0o644,
        }
    }

    fn stage(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(self.mode));
        let mut file = builder.tempfile_in(directory_of(self.path))?;
        file.write_all(self.contents)?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    fn commit(&self, file: NamedTempFile, existing: Existing) -> io::Result<()> {
        match existing {
            Existing::Keep => file.persist_noclobber(self.path)?,
            Existing::Replace => file.persist(self.path)?,
        };
        sync_directory(directory_of(self.path))
    }
}
