//! The private key of a KEM certificate.

use std::fmt;

use crate::kem::Decapsulator;
use crate::{Error, Kem, Secret, faults};

/// A KEM's private key, kept in the form that decapsulates fastest. It is wiped when dropped.
pub struct StaticKey {
    kem: &'static Kem,
    decapsulator: Decapsulator,
}

impl StaticKey {
    /// Checks and parses an expanded decapsulation key.
    pub fn new(kem: &'static Kem, decapsulation_key: &[u8]) -> Result<Self, Error> {
        let decapsulator = kem.storage()?.parse(decapsulation_key)?;
        Ok(Self { kem, decapsulator })
    }

    /// The ciphertext's secret, as [`Kem::decapsulate`] gives it.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Result<Secret, Error> {
        faults::check("decapsulate", self.kem.name)?;
        Ok((self.decapsulator)(ciphertext)?)
    }
}

impl fmt::Debug for StaticKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StaticKey")
            .field("kem", self.kem)
            .finish_non_exhaustive()
    }
}
