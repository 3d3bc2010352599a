//! Why an operation was refused.

use kemlane_signing::Refusal;

use crate::BackendError;
use crate::fips205::Set;

/// Why an operation was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A public key has the wrong length.
    #[error("the verifying key has {actual} bytes, but this parameter set needs {expected}")]
    VerifyingKeyLength {
        /// The length of a key of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// A private key has the wrong length.
    #[error("the signing key has {actual} bytes, but this parameter set needs {expected}")]
    SigningKeyLength {
        /// The length of a private key of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// A key's seed, or a signature's randomness, has the wrong length.
    #[error("the seed has {actual} bytes, but this parameter set needs {expected}")]
    SeedLength {
        /// The length that this parameter set takes.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// FIPS 205, algorithm 20, line 1.
    #[error("the signature has {actual} bytes, but this parameter set needs {expected}")]
    SignatureLength {
        /// The length of a signature of this parameter set.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// A pre-hashed message is not a digest of the function named.
    #[error("the digest has {actual} bytes, but its hash function gives {expected}")]
    DigestLength {
        /// The length of that function's digests.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// FIPS 205, algorithm 22, line 1.
    #[error("the context has {actual} bytes, but may have at most 255")]
    ContextLength {
        /// The length given.
        actual: usize,
    },
    /// In a private key, PK.root does not follow from the seeds.
    #[error("the signing key is damaged: its private half does not match its public half")]
    InconsistentKey,
    /// The key did not make this signature on this message.
    #[error("the signature is not valid")]
    InvalidSignature,
    /// The caller's generator returned an error.
    #[error("the random number generator failed")]
    Randomness,
    /// `KEMLANE_BACKEND` cannot be honoured.
    #[error(transparent)]
    Backend(#[from] BackendError),
}

#[doc(hidden)]
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::ContextLength { actual } => Self::ContextLength { actual },
            Refusal::DigestLength { expected, actual } => Self::DigestLength { expected, actual },
        }
    }
}

/// Returns the error named unless `$bytes` have the length expected.
macro_rules! check_len {
    ($error:ident, $expected:expr, $bytes:expr) => {
        let (expected, actual) = ($expected, $bytes.len());
        if expected != actual {
            return Err($crate::Error::$error { expected, actual });
        }
    };
}
pub(crate) use check_len;

impl Error {
    pub(crate) fn check_signature(set: &Set, signature: &[u8]) -> Result<(), Self> {
        check_len!(SignatureLength, set.signature_len(), signature);
        Ok(())
    }
}
