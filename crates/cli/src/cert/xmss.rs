//! `kemlane cert xmss`.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Context;
use kemlane_xmss::KeyFile;

use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show a key's next index, and how many signatures are left
    Status {
        /// The XMSS private key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Mark indices as used, for good
    ///
    /// A key restored from a backup is safe only past every index that any copy of it has used.
    Skip {
        /// The XMSS private key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// How many indices to skip
        #[arg(long, value_name = "N")]
        count: NonZero<u64>,
    },
}

pub(super) fn run(command: Command) -> anyhow::Result<()> {
    let key = match &command {
        Command::Status { key } => KeyFile::open(key).with_context(|| name(key))?,
        Command::Skip { key, count } => KeyFile::open(key)
            .and_then(|file| file.skip(count.get()).map(|()| file))
            .with_context(|| name(key))?,
    };
    let (set, remaining) = (key.parameter_set(), key.remaining());
    let next = set.max_signatures() - remaining;
    terminal::print(&format!(
        "algorithm   {set}\nnext index  {next}\nremaining   {remaining}\n"
    ))
}

fn name(path: &Path) -> String {
    path.display().to_string()
}

pub(super) fn warn_of_copies() {
    terminal::warn(
        "an XMSS key changes with every signature. A copy of it, or one restored from a backup, \
         repeats indices, which can let anyone forge. Move it; never copy it. \
         See `kemlane cert xmss skip --help`.",
    );
}
