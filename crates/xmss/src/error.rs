//! Why a public key or a signature was refused.

use crate::{BackendError, Family};

/// Why a public key or a signature was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The public key is shorter than the id that must lead it.
    #[error("the XMSS public key is too short to hold a parameter id")]
    MissingParameterId,
    /// The public key's id names no set of its family.
    #[error("the {family} public key has the unknown parameter id {id:#010x}")]
    UnknownParameterId {
        /// The family in which the id was looked up.
        family: Family,
        /// The first four bytes of the key.
        id: u32,
    },
    /// The public key does not have its set's length.
    #[error("the XMSS public key has {actual} bytes, but its parameter set needs {expected}")]
    PublicKeyLength {
        /// The length of a key of this set, with its id.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// The signature does not have the length of the key's set.
    #[error("the XMSS signature has {actual} bytes, but the key's parameter set needs {expected}")]
    SignatureLength {
        /// The length of a signature of this set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// The signature names a leaf that the key does not have.
    #[error("the XMSS signature's index is beyond the key's last one")]
    IndexOutOfRange,
    /// The signature does not lead to the key's root.
    #[error("the XMSS signature is damaged, or is for another message or key")]
    InvalidSignature,
    /// `KEMLANE_BACKEND` cannot be honoured.
    #[error(transparent)]
    Backend(#[from] BackendError),
}
