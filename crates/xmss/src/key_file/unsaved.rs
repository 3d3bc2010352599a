//! A new key that is in no file yet.

use std::{fmt, vec, vec::Vec};

use zeroize::Zeroizing;

use super::KeyFileError;
use super::format::State;
use crate::signer::Signer;
use crate::{Backend, ParameterSet};

/// It goes with its process. If it is to be kept, it is encoded once, after its last signature.
pub struct UnsavedKey(pub(super) State);

impl UnsavedKey {
    /// As [`KeyFile::create`](super::KeyFile::create), without the file.
    pub fn generate(
        set: ParameterSet,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Self, KeyFileError> {
        let backend = Backend::selected()?;
        let mut seeds = Zeroizing::new(vec![0; 3 * set.0.n]);
        getrandom::fill(&mut seeds).map_err(|_| KeyFileError::Randomness)?;
        Ok(Self(State {
            next_index: 0,
            signer: Signer::generate(backend, set, &seeds, progress),
        }))
    }

    /// The public key, led by its four-byte parameter id.
    pub fn public_key(&self) -> &[u8] {
        &self.0.signer.public_key
    }

    /// Signs with the next index.
    pub fn sign(&mut self, message: &[u8]) -> Result<Vec<u8>, KeyFileError> {
        if self.0.remaining() == 0 {
            return Err(KeyFileError::Exhausted);
        }
        let signature = self.0.sign(Backend::selected()?, message)?;
        self.0.next_index += 1;
        Ok(signature.to_vec())
    }

    /// The bytes of its key file.
    pub fn encode(&self) -> Zeroizing<Vec<u8>> {
        self.0.encode()
    }
}

impl fmt::Debug for UnsavedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsavedKey").finish_non_exhaustive()
    }
}
