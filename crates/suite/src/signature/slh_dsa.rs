//! The adapter for SLH-DSA (FIPS 205), on RustCrypto's crate. Keys are as in RFC 9909.

use std::marker::PhantomData;

use pkcs8::PrivateKeyInfoRef;
use slh_dsa::signature::{Keypair, Verifier};
use slh_dsa::{ParameterSet, SigningKey, VerifyingKey};
use zeroize::Zeroizing;

use super::key::to_pkcs8;
use super::{Adapter, Fault, Key, Signature};
use crate::Secret;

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

impl<P: ParameterSet + 'static> Adapter for SlhDsa<P>
where
    SigningKey<P>: Send + Sync,
{
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        match (
            VerifyingKey::<P>::try_from(public_key),
            signature.try_into(),
        ) {
            (Ok(key), Ok(signature)) => key.verify(message, &signature).is_ok(),
            _ => false,
        }
    }

    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let key = self.expand(Secret::random(3 * self.n)?.expose_secret());
        Ok(to_pkcs8(row, &Zeroizing::new(key.to_bytes()))?)
    }

    fn load(&self, _: &[u8], info: &PrivateKeyInfoRef) -> Result<Box<dyn Key>, Fault> {
        let bytes = info.private_key.as_bytes();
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
        let signature =
            self.private
                .try_sign_with_context(message, &[], Some(hedge.expose_secret()));
        Ok(signature.map_err(|_| Fault::Library)?.to_vec())
    }
}
