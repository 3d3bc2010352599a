//! Why an operation was refused.

use crate::BackendError;

/// Why an operation was refused. No variant but [`Error::TagMismatch`] depends on a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// FIPS 203 §7.2, the type check.
    #[error("the encapsulation key has {actual} bytes, but this parameter set needs {expected}")]
    EncapsulationKeyLength {
        /// The length of a key of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// FIPS 203 §7.3, the decapsulation key type check.
    #[error("the decapsulation key has {actual} bytes, but this parameter set needs {expected}")]
    DecapsulationKeyLength {
        /// The length of an expanded key of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// FIPS 203 §7.3, the ciphertext type check.
    #[error("the ciphertext has {actual} bytes, but this parameter set needs {expected}")]
    CiphertextLength {
        /// The length of a ciphertext of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// FIPS 203 §7.2, the modulus check. It also covers the encapsulation key inside an expanded key.
    #[error("the encapsulation key has a coefficient out of range (3329 or more)")]
    CoefficientOutOfRange,
    /// FIPS 203 §7.3, the hash check.
    #[error("the decapsulation key is damaged: its hash does not match its encapsulation key")]
    KeyHashMismatch,
    /// The experimental T_CH's key confirmation.
    #[error("the ciphertext was changed or made for another key; start again with a new key")]
    TagMismatch,
    /// The experimental multi-recipient KEM's limit.
    #[error("there are {actual} recipients, but at most {limit} can share a ciphertext")]
    TooManyRecipients {
        /// The most that one call takes.
        limit: usize,
        /// The number given.
        actual: usize,
    },
    /// The caller's generator returned an error.
    #[error("the random number generator failed")]
    Randomness,
    /// `KEMLANE_BACKEND` cannot be honoured.
    #[error(transparent)]
    Backend(#[from] BackendError),
}
