//! These need trees small enough to exhaust, and hooks in the write, so they are unit tests.

mod damage;
pub(super) mod faults;
#[cfg(unix)]
mod names;
#[cfg(unix)]
mod processes;
mod signing;
mod spent;

use std::path::PathBuf;
use std::{string::String, vec::Vec};

use tempfile::TempDir;

use crate::{KeyFile, ParameterSet, verify};

/// 64 signatures, from three layers of trees with four leaves.
const TINY: &str = "tiny-6/3";

macro_rules! assert_refused {
    ($result:expr, $error:pat) => {
        match $result {
            Err($error) => {}
            other => panic!("expected {}, got {other:?}", stringify!($error)),
        }
    };
}
use assert_refused;

/// A new key in a folder of its own.
struct Key {
    folder: TempDir,
    path: PathBuf,
    file: KeyFile,
}

impl Key {
    fn new(set: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("ca.key");
        let file = KeyFile::create(&path, ParameterSet::by_name(set).unwrap(), |_, _| ()).unwrap();
        Self { folder, path, file }
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn reopen(&self) -> KeyFile {
        KeyFile::open(&self.path).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = self.folder.path().read_dir().unwrap();
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = entries.map(name).collect();
        names.sort();
        names
    }
}

/// Verifies a signature, and returns its index.
fn index_of(key: &KeyFile, message: &[u8], signature: &[u8]) -> u64 {
    let set = key.parameter_set();
    verify(set.family(), key.public_key(), message, signature).unwrap();
    let index = signature[..set.0.index_len()].iter();
    index.fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Signs, verifies, and returns the index.
fn sign(key: &KeyFile) -> u64 {
    index_of(key, b"message", &key.sign(b"message").unwrap())
}
