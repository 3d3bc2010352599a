//! The adapter for SLH-DSA (FIPS 205). Keys are as in RFC 9909.

use std::marker::PhantomData;

use getrandom::SysRng;
use kemlane_slhdsa::{Error, Message, ParameterSet, SigningKey};

use super::envelope::to_pkcs8;
use super::{Adapter, Envelope, Family, Fault, Key, Signature, Verify};
use crate::Secret;

pub(super) struct SlhDsa<P>(pub(super) PhantomData<P>);

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::SigningKeyLength { .. } => Self::Damaged("it has the wrong length"),
            Error::InconsistentKey => {
                Self::Damaged("its private half does not match its public half")
            }
            _ => Self::SlhDsa(error),
        }
    }
}

impl<P: ParameterSet> Verify for SlhDsa<P> {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        self.verify_slh_dsa(public_key, message.into(), signature)
    }

    fn verify_slh_dsa(&self, public_key: &[u8], message: Message, signature: &[u8]) -> bool {
        P::verify(public_key, message, signature).is_ok()
    }
}

impl<P: ParameterSet> Adapter for SlhDsa<P> {
    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let key = SigningKey::<P>::generate(&mut SysRng)?;
        Ok(to_pkcs8(row, key.expose_secret())?)
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(SigningKey::<P>::from_bytes(envelope.private_key)?))
    }

    fn has_backends(&self) -> bool {
        true
    }

    fn family(&self) -> Option<Family> {
        Some(Family::SlhDsa { n: P::SEED_LEN / 3 })
    }

    fn derive(&self, seeds: &[u8]) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(SigningKey::<P>::from_seed(seeds)?))
    }
}

impl<P: ParameterSet> Key for SigningKey<P> {
    fn public_key(&self) -> &[u8] {
        self.verifying_key().as_bytes().as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        Ok(self.sign(message, &mut SysRng)?.to_vec())
    }

    #[cfg(feature = "hazmat")]
    fn sign_slh_dsa(&self, message: Message, hedge: Option<&[u8]>) -> Result<Vec<u8>, Fault> {
        let signature = match hedge {
            Some(hedge) => kemlane_slhdsa::hazmat::sign(self, message, hedge),
            None => self.sign_deterministic(message),
        };
        Ok(signature?.to_vec())
    }
}
