//! What is wrong, and what to do about it.

use std::io;

/// A cause and its cure.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; {cure}")]
pub struct Error {
    cause: String,
    cure: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            cure: cure.into(),
        }
    }

    pub(crate) fn scratch(cause: io::Error) -> Self {
        Self::new(
            format!("cannot use a temporary file: {cause}"),
            "set TMPDIR to a folder that you can write to",
        )
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What to do about it.
    pub fn cure(&self) -> &str {
        &self.cure
    }
}
