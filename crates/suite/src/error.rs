use kemlane_mlkem::Error as MlKemError;

/// Why an operation failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] Cause);

impl Error {
    /// Whether the fault lies with the bytes passed in, such as a peer's key share.
    ///
    /// TLS answers that with `illegal_parameter`, and any other failure with `internal_error`.
    pub fn is_invalid_input(&self) -> bool {
        match &self.0 {
            Cause::Length { .. } | Cause::InvalidPoint(_) | Cause::InvalidScalar(_) => true,
            Cause::Randomness(_) | Cause::CurveKeyGeneration(_) | Cause::SingleUse(_) => false,
            Cause::Forked => false,
            Cause::Signature(fault) => fault.is_invalid_input(),
            #[cfg(any(feature = "hqc", feature = "legacy-kems"))]
            Cause::InvalidKey { .. } => true,
            #[cfg(feature = "hqc")]
            Cause::Hqc(_) => true,
            #[cfg(all(feature = "faults", debug_assertions))]
            Cause::Planted(_) => false,
            Cause::MlKem(error) => matches!(
                error,
                MlKemError::EncapsulationKeyLength { .. }
                    | MlKemError::DecapsulationKeyLength { .. }
                    | MlKemError::CiphertextLength { .. }
                    | MlKemError::CoefficientOutOfRange
                    | MlKemError::KeyHashMismatch
            ),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("the {algorithm} {what} has {actual} bytes, but must have {expected}")]
    Length {
        algorithm: &'static str,
        what: &'static str,
        expected: usize,
        actual: usize,
    },
    #[cfg(any(feature = "hqc", feature = "legacy-kems"))]
    #[error("the {algorithm} key is malformed: {fault}")]
    InvalidKey {
        algorithm: &'static str,
        fault: &'static str,
    },
    #[error("the key share does not hold a valid {0} public key")]
    InvalidPoint(&'static str),
    #[error("the private key does not hold a valid {0} scalar")]
    InvalidScalar(&'static str),
    #[error("an {0} key decapsulates once, so it cannot be stored or made from a seed")]
    SingleUse(&'static str),
    #[error("the operating system gave no random bytes: {0}")]
    Randomness(getrandom::Error),
    #[error("AWS-LC could not generate a key on {0}")]
    CurveKeyGeneration(&'static str),
    #[error("a single-use key serves only the process that made it, and this is a fork")]
    Forked,
    #[error(transparent)]
    Signature(crate::signature::Fault),
    #[error(transparent)]
    MlKem(#[from] MlKemError),
    #[cfg(feature = "hqc")]
    #[error(transparent)]
    Hqc(#[from] hqc_kem::Error),
    #[cfg(all(feature = "faults", debug_assertions))]
    #[error("planted fault: {0}")]
    Planted(String),
}

pub(crate) fn check_len(
    algorithm: &'static str,
    what: &'static str,
    expected: usize,
    bytes: &[u8],
) -> Result<(), Cause> {
    match bytes.len() {
        actual if actual == expected => Ok(()),
        actual => Err(Cause::Length {
            algorithm,
            what,
            expected,
            actual,
        }),
    }
}

#[cfg(test)]
mod tests {
    use kemlane_mlkem::BackendError;

    use super::*;

    #[test]
    fn our_own_failures_are_not_blamed_on_the_input() {
        for cause in [
            Cause::Randomness(getrandom::Error::UNSUPPORTED),
            Cause::CurveKeyGeneration("P-256"),
            Cause::MlKem(MlKemError::Randomness),
            Cause::MlKem(BackendError::Unknown.into()),
        ] {
            assert!(!Error(cause).is_invalid_input());
        }
    }
}
