//! Writing files so that a reader, or a crash, sees all of one or none of it.

mod access;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use kemlane_files::{Draft, LOCK_WAIT, Turn, directory_of, spare_name};

use crate::error::{Error, Problem};
use crate::operator::{TOKEN_SCHEME, names_token};

/// A file to write.
pub struct Output<'a> {
    path: &'a Path,
    contents: &'a [u8],
    is_secret: bool,
}

/// What to do when a file is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, and leave it alone.
    Keep,
    /// Replace it, and keep its owner and mode.
    Replace,
}

/// Writes `outputs`, none of which may be another of them or one of `inputs`.
///
/// All are checked and on disk before the first takes its name, so a mistake changes nothing.
/// Writers in a folder take turns. If the first output is a secret, the others belong to it, and
/// old ones are never seen beside the new secret, even after a kill.
pub fn write_files(
    outputs: &[Output<'_>],
    inputs: &[&Path],
    existing: Existing,
) -> Result<(), Error> {
    let paths: Vec<_> = outputs.iter().map(|output| output.path).collect();
    let turns = take_turns(&paths)?;
    claim_all(&paths, inputs, existing)?;
    let drafts = outputs
        .iter()
        .map(|it| it.draft().map_err(|problem| problem.at(it.path)));
    let drafts = drafts.collect::<Result<Vec<_>, _>>()?;
    commit(outputs, drafts, existing)?;
    let sync = |turn: &Turn| {
        turn.sync()
            .map_err(|it| Problem::Write(it).at(turn.folder()))
    };
    turns.iter().try_for_each(sync)
}

/// Makes the checks of [`write_files`] alone, ahead of work that is slow or cannot be undone.
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path], existing: Existing) -> Result<(), Error> {
    let _turns = take_turns(outputs)?;
    claim_all(outputs, inputs, existing)?;
    for path in outputs {
        let trial = Output::public(path, &[]).draft();
        trial.map_err(|problem| problem.at(path))?;
    }
    Ok(())
}

/// All writers lock in one order, so none waits for one that waits for it.
fn take_turns(paths: &[&Path]) -> Result<Vec<Turn>, Error> {
    if paths.iter().any(|path| names_token(path)) {
        return Err(Problem::TokenAsOutput.at(Path::new(TOKEN_SCHEME)));
    }
    let folders = paths
        .iter()
        .map(|path| folder_of(path).map_err(|problem| problem.at(path)));
    let folders = folders.collect::<Result<BTreeSet<_>, _>>()?;
    let take = |folder: &PathBuf| {
        let turn = Turn::take(folder).map_err(|cause| Problem::Write(cause).at(folder))?;
        turn.ok_or_else(|| Problem::FolderLocked(LOCK_WAIT.as_secs()).at(folder))
    };
    folders.iter().map(take).collect()
}

fn commit(outputs: &[Output<'_>], drafts: Vec<Draft>, existing: Existing) -> Result<(), Error> {
    let failed = |path, cause| Problem::Write(cause).at(path);
    let is_in_the_way = |path: &Path| existing == Existing::Replace && path.exists();
    let mut undo = Undo::default();
    if let [first, others @ ..] = outputs
        && first.is_secret
    {
        for Output { path, .. } in others.iter().filter(|it| is_in_the_way(it.path)) {
            let aside = spare_name(path).and_then(|spare| fs::rename(path, &spare).map(|()| spare));
            undo.aside
                .push((aside.map_err(|it| failed(path, it))?, path));
        }
    }
    for (Output { path, .. }, draft) in outputs.iter().zip(drafts) {
        if is_in_the_way(path) {
            draft.replace(path).map_err(|cause| failed(path, cause))?;
            undo.give_up();
        } else {
            draft.create(path).map_err(|cause| failed(path, cause))?;
            undo.created.push(path);
        }
    }
    undo.give_up();
    Ok(())
}

/// When dropped, it takes back what a failed write has done.
#[derive(Default)]
struct Undo<'a> {
    created: Vec<&'a Path>,
    /// Old files under their spare names, and their own names.
    aside: Vec<(PathBuf, &'a Path)>,
}

impl Undo<'_> {
    /// What has been done stays done.
    fn give_up(&mut self) {
        self.created.clear();
        for (spare, _) in self.aside.drain(..) {
            _ = fs::remove_file(spare);
        }
    }
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        for path in &self.created {
            _ = fs::remove_file(path);
        }
        for (spare, path) in &self.aside {
            _ = fs::rename(spare, path);
        }
    }
}

fn claim_all(outputs: &[&Path], inputs: &[&Path], existing: Existing) -> Result<(), Error> {
    let mut taken: Vec<_> = inputs.iter().flat_map(fs::canonicalize).collect();
    for path in outputs {
        claim(path, &mut taken, existing).map_err(|problem| problem.at(path))?;
    }
    Ok(())
}

fn claim(path: &Path, taken: &mut Vec<PathBuf>, existing: Existing) -> Result<(), Problem> {
    let present = match fs::symlink_metadata(path) {
        Ok(present) => Some(present),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => None,
        Err(cause) => return Err(Problem::Write(cause)),
    };
    // A rename would replace the link or the device itself, such as /dev/stdout.
    let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    if is_folder || present.as_ref().is_some_and(|present| !present.is_file()) {
        return Err(Problem::NotOrdinary);
    }
    let place = folder_of(path)?.join(path.file_name().ok_or(Problem::NotOrdinary)?);
    if taken.contains(&place) {
        return Err(Problem::NamedTwice);
    }
    // Only its own state says which indices are spent.
    if present.is_some() && crate::xmss_file::is_one(path) {
        return Err(Problem::StatefulKey);
    }
    if present.is_some() && existing == Existing::Keep {
        return Err(Problem::Exists);
    }
    taken.push(place);
    Ok(())
}

fn folder_of(path: &Path) -> Result<PathBuf, Problem> {
    directory_of(path).canonicalize().map_err(Problem::Write)
}

impl<'a> Output<'a> {
    /// A file that only its owner may read (mode 0600), unless it replaces a secret.
    pub fn secret(path: &'a Path, contents: &'a [u8]) -> Self {
        Self {
            path,
            contents,
            is_secret: true,
        }
    }

    /// A file that anyone may read (mode 0644, less the umask), unless it replaces one.
    pub fn public(path: &'a Path, contents: &'a [u8]) -> Self {
        Self {
            path,
            contents,
            is_secret: false,
        }
    }

    fn draft(&self) -> Result<Draft, Problem> {
        let mode = if self.is_secret { 0o600 } else { 0o644 };
        let draft = Draft::beside(self.path, mode).map_err(Problem::Write)?;
        match (self.path.exists(), self.is_secret) {
            (true, true) => access::inherit_as_secret(&draft, self.path)?,
            (true, false) => draft.inherit(self.path).map_err(Problem::Write)?,
            (false, _) => {}
        }
        draft.fill(self.contents).map_err(Problem::Write)?;
        Ok(draft)
    }
}
