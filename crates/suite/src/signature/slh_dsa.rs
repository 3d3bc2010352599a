//! The adapter for SLH-DSA (FIPS 205), on RustCrypto's crate. Keys are as in RFC 9909.

use std::marker::PhantomData;

use slh_dsa::signature::Keypair;
use slh_dsa::{ParameterSet, SigningKey, VerifyingKey};
use zeroize::Zeroizing;

use super::envelope::to_pkcs8;
use super::{Adapter, Envelope, Family, Fault, Key, Signature, Verify};
use crate::Secret;

/// What leads M′ for a whole message and an empty context (FIPS 205, algorithm 22).
const NO_CONTEXT: &[u8] = &[0, 0];

pub(super) struct SlhDsa<P> {
    /// The bytes in a hash, and in each quarter of a private key.
    pub(super) n: usize,
    pub(super) set: PhantomData<fn() -> P>,
}

impl<P: ParameterSet> SlhDsa<P> {
    /// Takes SK.seed ‖ SK.prf ‖ PK.seed, and computes PK.root.
    fn expand(&self, seeds: &[u8]) -> SigningKey<P> {
        let part = |index: usize| &seeds[index * self.n..][..self.n];
        SigningKey::slh_keygen_internal(part(0), part(1), part(2))
    }
}

impl<P: ParameterSet> Verify for SlhDsa<P> {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        self.verify_internal(public_key, &[NO_CONTEXT, message], signature)
    }

    fn verify_internal(&self, public_key: &[u8], encoded: &[&[u8]], signature: &[u8]) -> bool {
        match (
            VerifyingKey::<P>::try_from(public_key),
            signature.try_into(),
        ) {
            (Ok(key), Ok(signature)) => key.slh_verify_internal(encoded, &signature).is_ok(),
            _ => false,
        }
    }
}

impl<P: ParameterSet + 'static> Adapter for SlhDsa<P>
where
    SigningKey<P>: Send + Sync,
{
    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let key = self.expand(Secret::random(3 * self.n)?.expose_secret());
        Ok(to_pkcs8(row, &Zeroizing::new(key.to_bytes()))?)
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        let bytes = envelope.private_key;
        if bytes.len() != 4 * self.n {
            return Err(Fault::Damaged("it has the wrong length"));
        }
        let private = self.expand(bytes);
        let public = private.verifying_key().to_bytes().to_vec();
        if public != bytes[2 * self.n..] {
            return Err(Fault::Damaged(
                "its private half does not match its public half",
            ));
        }
        Ok(Box::new(Pair { private, public }))
    }

    fn family(&self) -> Option<Family> {
        Some(Family::SlhDsa { n: self.n })
    }

    fn derive(&self, seeds: &[u8]) -> Result<Box<dyn Key>, Fault> {
        let private = self.expand(seeds);
        let public = private.verifying_key().to_bytes().to_vec();
        Ok(Box::new(Pair { private, public }))
    }
}

struct Pair<P: ParameterSet> {
    private: SigningKey<P>,
    public: Vec<u8>,
}

impl<P: ParameterSet> Key for Pair<P>
where
    SigningKey<P>: Send + Sync,
{
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let hedge = Secret::random(self.public.len() / 2)?;
        let signature = self.sign_internal(&[NO_CONTEXT, message], Some(hedge.expose_secret()));
        signature.ok_or(Fault::Library)
    }

    fn sign_internal(&self, encoded: &[&[u8]], hedge: Option<&[u8]>) -> Option<Vec<u8>> {
        let fits = hedge.is_none_or(|hedge| hedge.len() == self.public.len() / 2);
        fits.then(|| self.private.slh_sign_internal(encoded, hedge).to_vec())
    }
}
