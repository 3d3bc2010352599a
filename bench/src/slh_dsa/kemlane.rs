//! Kemlane. `hazmat` serves only to name the backend, which a key then remembers.

use anyhow::Result;
use getrandom::SysRng;
use kemlane_slhdsa::{Backend, ParameterSet, SigningKey, hazmat};

use super::Key;

pub(super) fn generate<P: ParameterSet>(backend: Backend) -> Result<Box<dyn Key>> {
    let mut seed = vec![0; P::SEED_LEN];
    getrandom::fill(&mut seed)?;
    Ok(Box::new(hazmat::signing_key_from_seed::<P>(
        backend, &seed,
    )?))
}

impl<P: ParameterSet> Key for SigningKey<P> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(self.sign(message, &mut SysRng)?.to_vec())
    }

    fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.verifying_key().verify(message, signature).is_ok()
    }

    fn standard_public_key(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.verifying_key().as_bytes().as_ref().into()))
    }
}
