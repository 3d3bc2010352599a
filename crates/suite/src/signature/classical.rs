//! The adapters for RSA, ECDSA and Ed25519, on AWS-LC.
//!
//! It would also take a whole SubjectPublicKeyInfo for a public key, so each checks the form first.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{
    ED25519, ED25519_PUBLIC_KEY_LEN, EcdsaKeyPair, EcdsaSigningAlgorithm,
    EcdsaVerificationAlgorithm, Ed25519KeyPair, KeyPair, RSA_PKCS1_2048_8192_SHA256,
    RSA_PKCS1_SHA256, RsaEncoding, RsaKeyPair, RsaParameters, VerificationAlgorithm,
};
use der::asn1::AnyRef;
use der::{Decode, Tag, Tagged};

use super::{Adapter, Envelope, Fault, Key, Method, Signature, Verify};
use crate::Secret;

/// It generates keys of this size, and takes any from 2048 to 8192 bits.
pub(super) struct Rsa(pub(super) KeySize);

impl Verify for Rsa {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        RSA_PKCS1_2048_8192_SHA256.verify(public_key, message, signature)
    }
}

impl Verify for RsaParameters {
    /// The key is two integers (RFC 8017, appendix A.1.1).
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let fields = Vec::<AnyRef>::from_der(public_key);
        fields.is_ok_and(|fields| fields.iter().all(|field| field.tag() == Tag::Integer))
            && self.verify_sig(public_key, message, signature).is_ok()
    }
}

impl Adapter for Rsa {
    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = RsaKeyPair::generate(self.0)?.as_der()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(RsaKeyPair::from_der(envelope.private_key)?))
    }
}

impl Key for RsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        sign_padded(self, &RSA_PKCS1_SHA256, message)
    }

    fn sign_by(&self, method: &Method, message: &[u8]) -> Result<Vec<u8>, Fault> {
        sign_padded(self, method.padding.ok_or(Fault::Library)?, message)
    }
}

pub(super) fn sign_padded(
    key: &RsaKeyPair,
    padding: &'static dyn RsaEncoding,
    message: &[u8],
) -> Result<Vec<u8>, Fault> {
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(padding, &SystemRandom::new(), message, &mut signature)?;
    Ok(signature)
}

pub(super) struct Ecdsa(pub(super) &'static EcdsaSigningAlgorithm);

impl Verify for Ecdsa {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        EcdsaVerificationAlgorithm::verify(self.0, public_key, message, signature)
    }
}

impl Verify for EcdsaVerificationAlgorithm {
    /// The key is a point, compressed or not (RFC 5480, section 2.2).
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        matches!(public_key, [2..=4, ..]) && self.verify_sig(public_key, message, signature).is_ok()
    }
}

impl Adapter for Ecdsa {
    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = EcdsaKeyPair::generate(self.0)?.to_pkcs8v1()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(EcdsaKeyPair::from_private_key_der(
            self.0,
            envelope.whole,
        )?))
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

impl Verify for Ed25519 {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        public_key.len() == ED25519_PUBLIC_KEY_LEN
            && ED25519.verify_sig(public_key, message, signature).is_ok()
    }
}

impl Adapter for Ed25519 {
    /// OpenSSL 3.0 reads only the first version of PKCS#8.
    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        let der = Ed25519KeyPair::generate()?.to_pkcs8v1()?;
        Ok(Secret::new(der.as_ref().into()))
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        Ok(Box::new(Ed25519KeyPair::from_pkcs8(envelope.whole)?))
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
