//! XMSS key files, which have a format of their own.

use std::path::Path;

#[cfg(feature = "xmss")]
use kemlane_xmss::KeyFile;

use crate::error::{Error, Problem};

#[cfg(feature = "xmss")]
pub(crate) fn is_one(path: &Path) -> bool {
    KeyFile::is_key_file(path)
}

/// A build without XMSS must still not replace one.
#[cfg(not(feature = "xmss"))]
pub(crate) fn is_one(path: &Path) -> bool {
    use std::io::Read;
    let mut start = [0; 16];
    let read = |mut file: std::fs::File| file.read_exact(&mut start);
    path.is_file()
        && std::fs::File::open(path).and_then(read).is_ok()
        && start == *b"KEMLANE-XMSS-KEY"
}

/// Opens `path` if it is one.
#[cfg(feature = "xmss")]
pub(crate) fn open(path: &Path) -> Result<Option<KeyFile>, Error> {
    let file = is_one(path).then(|| KeyFile::open(path)).transpose();
    file.map_err(|cause| Problem::UnusableKey(cause.to_string()).at(path))
}

#[cfg(not(feature = "xmss"))]
pub(crate) fn refuse(path: &Path) -> Result<(), Error> {
    match is_one(path) {
        true => Err(Problem::UnusableKey(LEFT_OUT.to_string()).at(path)),
        false => Ok(()),
    }
}

/// The suite may have the rows all the same, for another of its users.
#[cfg(not(feature = "xmss"))]
pub(crate) const LEFT_OUT: kemlane_suite::LeftOut = kemlane_suite::LeftOut {
    name: "XMSS",
    features: "xmss",
    oid: None,
};
