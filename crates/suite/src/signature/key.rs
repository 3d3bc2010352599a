//! Private keys, whatever the algorithm.

use std::fmt;

use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::der::{self, Decode, Encode, Tag};
use pkcs8::spki::SubjectPublicKeyInfoRef;
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};

use super::{Fault, Key, Signature};
use crate::error::Cause;
use crate::{Error, Secret};

/// A stateless private key whose halves are known to match.
pub struct SigningKey {
    algorithm: &'static Signature,
    pkcs8: Secret,
    spki: Vec<u8>,
    key: Box<dyn Key>,
}

impl SigningKey {
    /// Makes a new key.
    pub fn generate(algorithm: &'static Signature) -> Result<Self, Error> {
        let pkcs8 = algorithm.adapter.generate(algorithm)?;
        Self::from_pkcs8(pkcs8.expose_secret())
    }

    /// Reads and checks a key in DER. An ML-DSA key may hold its seed, its expansion or both.
    pub fn from_pkcs8(der: &[u8]) -> Result<Self, Error> {
        Ok(Self::load(der)?)
    }

    fn load(der: &[u8]) -> Result<Self, Fault> {
        let info = PrivateKeyInfoRef::from_der(der)?;
        let unknown = || Fault::UnknownAlgorithm(info.algorithm.oid.to_string());
        let row = Signature::of_private_key(der).ok_or_else(unknown)?;
        let key = row.adapter.load(der, &info)?;
        let public = key.public_key();
        if info
            .public_key
            .is_some_and(|stated| stated.as_bytes() != Some(public))
        {
            return Err(Fault::Damaged("the public key in it is not its own"));
        }
        let spki = SubjectPublicKeyInfoRef {
            algorithm: info.algorithm,
            subject_public_key: BitStringRef::from_bytes(public)?,
        };
        Ok(Self {
            algorithm: Signature::of_public_key(&row.key_id, public).unwrap_or(row),
            pkcs8: Secret::new(der.into()),
            spki: spki.to_der()?,
            key,
        })
    }

    /// Its algorithm.
    pub fn algorithm(&self) -> &'static Signature {
        self.algorithm
    }

    /// The key in DER, as it was read. A new ML-DSA key holds its seed alone.
    pub fn pkcs8(&self) -> &Secret {
        &self.pkcs8
    }

    /// The public half, as a SubjectPublicKeyInfo in DER.
    pub fn spki(&self) -> &[u8] {
        &self.spki
    }

    /// The public half, as the contents of that structure's BIT STRING.
    pub fn public_key(&self) -> &[u8] {
        self.key.public_key()
    }

    /// Signs with fresh randomness, where the algorithm takes any.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.key.sign(message)?)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey")
            .field("algorithm", self.algorithm)
            .finish_non_exhaustive()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Cause::Signature(fault).into()
    }
}

/// Wraps a private key of `row`'s algorithm in PKCS#8.
pub(super) fn to_pkcs8(row: &Signature, private_key: &[u8]) -> der::Result<Secret> {
    let algorithm: AlgorithmIdentifierRef = AnyRef::new(Tag::Sequence, &row.key_id)?.decode_as()?;
    let info = PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(private_key)?);
    info.to_der().map(Secret::new)
}
