//! The adapters for RSA, ECDSA and Ed25519, on AWS-LC.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{
    ED25519, EcdsaKeyPair, EcdsaSigningAlgorithm, Ed25519KeyPair, KeyPair,
    RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, RsaKeyPair, VerificationAlgorithm,
};
use pkcs8::PrivateKeyInfoRef;

use super::{Adapter, Fault, Key, Signature};
use crate::Secret;

/// It generates keys of this size, and takes any from 2048 to 8192 bits.
pub(super) struct Rsa(pub(super) KeySize);

impl Adapter for Rsa {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let verified = RSA_PKCS1_2048_8192_SHA256.verify_sig(public_key, message, signature);
        verified.is_ok()
    }

    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = RsaKeyPair::generate(self.0)?.as_der()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, der: &[u8], _: &PrivateKeyInfoRef) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(RsaKeyPair::from_pkcs8(der)?))
    }
}

impl Key for RsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut signature = vec![0; self.public_modulus_len()];
        self.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            message,
            &mut signature,
        )?;
        Ok(signature)
    }
}

pub(super) struct Ecdsa(pub(super) &'static EcdsaSigningAlgorithm);

impl Adapter for Ecdsa {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        self.0.verify_sig(public_key, message, signature).is_ok()
    }

    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = EcdsaKeyPair::generate(self.0)?.to_pkcs8v1()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, der: &[u8], _: &PrivateKeyInfoRef) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(EcdsaKeyPair::from_pkcs8(self.0, der)?))
    }
}

impl Key for EcdsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        Ok(self.sign(&SystemRandom::new(), message)?.as_ref().into())
    }
}

pub(super) struct Ed25519;

impl Adapter for Ed25519 {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        ED25519.verify_sig(public_key, message, signature).is_ok()
    }

    /// OpenSSL 3.0 reads only the first version of PKCS#8.
    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = Ed25519KeyPair::generate()?.to_pkcs8v1()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, der: &[u8], _: &PrivateKeyInfoRef) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(Ed25519KeyPair::from_pkcs8(der)?))
    }
}

impl Key for Ed25519KeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        Ok(self.try_sign(message)?.as_ref().into())
    }
}
