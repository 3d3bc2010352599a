//! Why a key file could not be used.

use std::io;

use crate::BackendError;

/// Why a key file could not be used. No signature has left. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFileError {
    /// The operating system refused a step.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// The step.
        action: &'static str,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A new key would take the place of something else.
    #[error("the file exists, and an XMSS key never replaces one; choose another name")]
    AlreadyExists,
    /// It is no regular file, or does not start as a key file does.
    #[error("this is not an XMSS key file; name the file that key generation wrote")]
    NotAKeyFile,
    /// The format's version or the parameter set is unknown.
    #[error("this version of Kemlane cannot read the XMSS key file; use the one that wrote it")]
    Unsupported,
    /// The checksum, the length or an index is wrong.
    #[error(
        "the XMSS key file is damaged and will not sign; make a new key, since a backup would repeat indices"
    )]
    Damaged,
    /// Every index is used.
    #[error("the XMSS key has made its last signature; make a new key")]
    Exhausted,
    /// A skip would pass the end of the key. Nothing was skipped.
    #[error("the XMSS key has only {remaining} signatures left; skip fewer, or make a new key")]
    #[non_exhaustive]
    SkipTooFar {
        /// The most that can be skipped.
        remaining: u64,
    },
    /// Another signer held the lock for the whole wait.
    #[error("another signer is using the XMSS key; try again when it has finished")]
    Busy,
    /// The file has a second name, under which the old index would live on.
    #[error(
        "the XMSS key file has another hard link, which would repeat indices; remove it, or use a symbolic link"
    )]
    HardLinked,
    /// The file is the next state that an interrupted signer left behind.
    #[error("this file is left from an interrupted write; use the XMSS key file beside it")]
    Leftover,
    /// Since it was opened, another file has taken its place.
    #[error("the XMSS key file was replaced while it was in use; open it again")]
    Replaced,
    /// Since it was opened, the file's index has gone back.
    #[error(
        "the XMSS key file went back to an older state; make a new key, or reopen it and skip every index that was used"
    )]
    RolledBack,
    /// The file is an old copy: a signature or the lock file shows its next index to be used.
    #[error(
        "the XMSS key file is an old copy, and would repeat an index: its next is {next_index}, but index {used} has been used; find the newest copy, or make a new key"
    )]
    #[non_exhaustive]
    Spent {
        /// The index that the file would sign with.
        next_index: u64,
        /// The highest that is known to be used. Other copies may have gone further.
        used: u64,
    },
    /// The new signature did not verify, and was withheld.
    #[error(
        "the new XMSS signature did not verify and was withheld; check this machine's memory, and make a new key"
    )]
    SelfCheck,
    /// The operating system's generator returned an error.
    #[error("the random number generator failed")]
    Randomness,
    /// `KEMLANE_BACKEND` cannot be honoured.
    #[error(transparent)]
    Backend(#[from] BackendError),
}

/// For `map_err`.
pub(super) fn cannot(action: &'static str) -> impl Fn(io::Error) -> KeyFileError {
    move |cause| KeyFileError::Io { action, cause }
}
