//! Errors, as OpenSSL's queue holds them: a numbered reason, and a line of detail.

use std::ffi::CStr;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Applications can match on the numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    Internal = 1,
    Setting = 2,
    Parameter = 3,
    Input = 4,
    MissingKey = 5,
    BufferTooSmall = 6,
    KeySpent = 7,
    NotAllowed = 8,
}

impl Reason {
    pub(crate) const STRINGS: [(Self, &CStr); 8] = [
        (Self::Internal, c"internal error"),
        (Self::Setting, c"unusable setting"),
        (Self::Parameter, c"invalid parameter"),
        (Self::Input, c"invalid key or key share"),
        (Self::MissingKey, c"missing key"),
        (Self::BufferTooSmall, c"buffer too small"),
        (Self::KeySpent, c"key already used"),
        (Self::NotAllowed, c"operation not allowed"),
    ];

    pub(crate) fn because(self, detail: impl ToString) -> Error {
        Error {
            reason: self,
            detail: detail.to_string(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) reason: Reason,
    pub(crate) detail: String,
}

impl From<kemlane_suite::Error> for Error {
    fn from(error: kemlane_suite::Error) -> Self {
        match error.is_invalid_input() {
            true => Reason::Input.because(error),
            false => Reason::Internal.because(error),
        }
    }
}

/// The backend was checked when the provider loaded, and each length when it was given.
impl From<kemlane_mldsa::Error> for Error {
    fn from(error: kemlane_mldsa::Error) -> Self {
        Reason::Internal.because(error)
    }
}

/// Only our own encodings are made with it.
impl From<der::Error> for Error {
    fn from(error: der::Error) -> Self {
        Reason::Internal.because(error)
    }
}

impl From<getrandom::Error> for Error {
    fn from(error: getrandom::Error) -> Self {
        Reason::Internal.because(format_args!(
            "the operating system gave no random bytes: {error}"
        ))
    }
}
