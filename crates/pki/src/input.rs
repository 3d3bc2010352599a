//! Reading a file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::{Error, Problem};

/// A system's whole CA bundle, with comments and in UTF-16, is under 2 MiB.
pub(crate) const MAX_FILE_MIB: u64 = 16;
const MAX_FILE_LEN: u64 = MAX_FILE_MIB << 20;

/// Room for any private key, so that growing the buffer leaves no copy of one behind.
const INITIAL_CAPACITY: usize = 64 << 10;

/// Reads the file or pipe at `path` and parses it, naming the file in any error.
pub(crate) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, Problem>,
) -> Result<T, Error> {
    contents(path)
        .and_then(|bytes| parse(&bytes))
        .map_err(|problem| problem.at(path))
}

fn contents(path: &Path) -> Result<Zeroizing<Vec<u8>>, Problem> {
    if path.is_dir() {
        return Err(Problem::Directory);
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(INITIAL_CAPACITY));
    let len = File::open(path)
        .and_then(|file| file.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes))
        .map_err(Problem::Read)?;
    match len as u64 {
        0 => Err(Problem::Empty),
        1..=MAX_FILE_LEN => Ok(bytes),
        _ => Err(Problem::TooLarge),
    }
}
