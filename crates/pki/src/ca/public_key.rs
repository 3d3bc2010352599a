//! A public key that may be certified.

use std::path::Path;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use der::asn1::{OctetString, UintRef};
use der::oid::db::rfc5912::{ID_RSASSA_PSS, RSA_ENCRYPTION};
use der::{Decode, Encode};
use kemlane_suite::{Kem, LeftOut, Signature};
use x509_cert::SubjectPublicKeyInfo;

use super::KeyAlgorithm;
use super::error::{Error, Fault, Usage, read};
use crate::algorithm_id::contents;
use crate::document::PUBLIC_KEYS;
use crate::error::Problem;
use crate::kem::KemPublicKey;

/// A public key of a known algorithm.
#[derive(Clone, Debug)]
pub struct PublicKey {
    pub(super) info: SubjectPublicKeyInfo,
    algorithm: KeyAlgorithm,
    hash: Vec<u8>,
    /// The identifier by which what it has signed already points to it.
    id: Option<Vec<u8>>,
}

impl PublicKey {
    /// Reads and checks a KEM's key. Any other comes in a [`Request`](super::Request), which proves
    /// that its sender holds the private half.
    pub fn read_kem(path: &Path) -> Result<Self, Error> {
        read(path, |file| {
            let der = PUBLIC_KEYS.one(file)?.der;
            let key = Self::new(SubjectPublicKeyInfo::from_der(&der).map_err(Problem::from)?)?;
            if key.algorithm.signs() {
                return Err(Fault::NeedsRequest);
            }
            KemPublicKey::from_spki(&der)?;
            Ok(key)
        })
    }

    pub(super) fn new(info: SubjectPublicKeyInfo) -> Result<Self, Fault> {
        let (oid, bytes) = (info.algorithm.oid, info.subject_public_key.raw_bytes());
        if [RSA_ENCRYPTION, ID_RSASSA_PSS].contains(&oid)
            && let [modulus, _] = Vec::<UintRef<'_>>::from_der(bytes)?[..]
            && let bits @ (..2048 | 8193..) = 8 * modulus.as_bytes().len()
        {
            return Err(Fault::RsaSize(bits));
        }
        if let Some(row) = LeftOut::by_oid(&oid.to_string()) {
            return Err(Usage::LeftOut(row).into());
        }
        let algorithm = match Signature::of_public_key(&contents(&info.algorithm), bytes) {
            // An XMSS key names its own parameter set.
            #[cfg(feature = "xmss")]
            Some(row) if let Some(family) = row.xmss_family() => {
                let set = kemlane_xmss::ParameterSet::of_public_key(family, bytes)?;
                Some(KeyAlgorithm::Xmss(set))
            }
            Some(row) => Some(KeyAlgorithm::Signature(row)),
            None => Kem::by_oid(&oid.to_string()).map(KeyAlgorithm::Kem),
        };
        Ok(Self {
            algorithm: algorithm.ok_or(Fault::UnknownKey(oid))?,
            hash: digest(&SHA256, &info.to_der()?).as_ref().into(),
            id: None,
            info,
        })
    }

    pub(super) fn known_as(self, id: Option<&[u8]>) -> Self {
        let id = id.filter(|id| !id.is_empty()).map(Vec::from);
        Self { id, ..self }
    }

    /// Its algorithm.
    pub fn algorithm(&self) -> KeyAlgorithm {
        self.algorithm
    }

    /// The SHA-256 of its SubjectPublicKeyInfo, in hexadecimal.
    pub fn fingerprint(&self) -> String {
        hex::encode(&self.hash)
    }

    /// Unless it has one, that of RFC 5280's first method (section 4.2.1.2). OpenSSL derives the same,
    /// so either can certify the other's CA from a bare request. Nothing is trusted for its identifier.
    pub(super) fn id(&self) -> der::Result<OctetString> {
        let key = self.info.subject_public_key.raw_bytes();
        let derived = digest(&SHA1_FOR_LEGACY_USE_ONLY, key);
        OctetString::new(self.id.as_deref().unwrap_or(derived.as_ref()))
    }
}
