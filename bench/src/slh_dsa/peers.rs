//! PQClean's SPHINCS+, RustCrypto's SLH-DSA and OpenSSL's.

use anyhow::{Context, Result};
use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use pqcrypto_traits::sign::{DetachedSignature, VerificationError};
use slh_dsa::signature::{Keypair, RandomizedSigner, Verifier};
use slh_dsa::{ParameterSet, Signature, SigningKey, VerifyingKey};

use super::Key;
use crate::openssl::libssl::KeyPair;

type Verify<Public, Sig> = fn(&Sig, &[u8], &Public) -> Result<(), VerificationError>;

struct PqClean<Public, Private, Sig> {
    pair: (Public, Private),
    sign: fn(&[u8], &Private) -> Sig,
    verify: Verify<Public, Sig>,
}

pub(super) fn pqcrypto<Public: 'static, Private: 'static, Sig: DetachedSignature + 'static>(
    pair: (Public, Private),
    sign: fn(&[u8], &Private) -> Sig,
    verify: Verify<Public, Sig>,
) -> Result<Box<dyn Key>> {
    Ok(Box::new(PqClean { pair, sign, verify }))
}

impl<Public, Private, Sig: DetachedSignature> Key for PqClean<Public, Private, Sig> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok((self.sign)(message, &self.pair.1).as_bytes().into())
    }

    fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        Sig::from_bytes(signature).is_ok_and(|it| (self.verify)(&it, message, &self.pair.0).is_ok())
    }

    /// FIPS 205 reads FORS's indices in another order.
    fn standard_public_key(&self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

pub(super) fn rustcrypto<P: ParameterSet + 'static>() -> Result<Box<dyn Key>> {
    Ok(Box::new(SigningKey::<P>::new(&mut UnwrapErr(SysRng))))
}

pub(super) fn rustcrypto_verifies<P: ParameterSet>(
    public_key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let verdict = VerifyingKey::<P>::try_from(public_key)
        .and_then(|key| key.verify(message, &Signature::try_from(signature)?));
    verdict.is_ok()
}

impl<P: ParameterSet> Key for SigningKey<P> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(self.try_sign_with_rng(&mut SysRng, message)?.to_vec())
    }

    fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        rustcrypto_verifies::<P>(&self.verifying_key().to_bytes(), message, signature)
    }

    fn standard_public_key(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.verifying_key().to_vec()))
    }
}

pub(super) fn openssl(name: &str) -> Result<Box<dyn Key>> {
    let key = KeyPair::generate(name).context("for SLH-DSA, name 3.5 or later with --prefix")?;
    Ok(Box::new(key))
}

impl Key for KeyPair {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        self.sign(message)
    }

    fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.verifies(message, signature)
    }

    fn standard_public_key(&self) -> Result<Option<Vec<u8>>> {
        self.public_key().map(Some)
    }
}
