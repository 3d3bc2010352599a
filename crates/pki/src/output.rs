//! Writing files so that a reader, or a crash, sees all of one or none of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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
    let mut taken: Vec<_> = inputs.iter().flat_map(fs::canonicalize).collect();
    let mut staged = Vec::new();
    for output in outputs {
        let file = output
            .claim(&mut taken, existing)
            .and_then(|()| output.stage().map_err(Problem::Write));
        staged.push(file.map_err(|problem| problem.at(output.path))?);
    }
    for (output, file) in outputs.iter().zip(staged) {
        output
            .commit(file, existing)
            .map_err(|cause| Problem::Write(cause).at(output.path))?;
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

    fn claim(&self, taken: &mut Vec<PathBuf>, existing: Existing) -> Result<(), Problem> {
        let present = fs::symlink_metadata(self.path).ok();
        // A rename would replace the link or the device itself, such as /dev/stdout.
        if present.as_ref().is_some_and(|present| !present.is_file()) {
            return Err(Problem::NotOrdinary);
        }
        let name = self.path.file_name().ok_or(Problem::NotOrdinary)?;
        let directory = self.directory().canonicalize().map_err(Problem::Write)?;
        let place = directory.join(name);
        if taken.contains(&place) {
            return Err(Problem::NamedTwice);
        }
        if present.is_some() && existing == Existing::Keep {
            return Err(Problem::Exists);
        }
        taken.push(place);
        Ok(())
    }

    fn stage(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(self.mode));
        let mut file = builder.tempfile_in(self.directory())?;
        file.write_all(self.contents)?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    fn commit(&self, file: NamedTempFile, existing: Existing) -> io::Result<()> {
        match existing {
            Existing::Keep => file.persist_noclobber(self.path)?,
            Existing::Replace => file.persist(self.path)?,
        };
        #[cfg(unix)]
        fs::File::open(self.directory())?.sync_all()?;
        Ok(())
    }

    fn directory(&self) -> &Path {
        let parent = self.path.parent().filter(|path| *path != Path::new(""));
        parent.unwrap_or(Path::new("."))
    }
}
