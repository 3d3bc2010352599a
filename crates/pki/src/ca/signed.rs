//! The envelope that certificates, requests and revocation lists share.

use der::asn1::{Any, BitString};
use der::pem::LineEnding;
use der::{Encode, EncodeValue, Sequence};
use kemlane_suite::Signature;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

use super::error::Fault;

/// `SIGNED{}` of X.509. The body keeps its bytes, which are what was signed.
#[derive(Sequence)]
pub(super) struct Signed {
    pub(super) body: Any,
    pub(super) algorithm: AlgorithmIdentifier,
    pub(super) signature: BitString,
}

impl Signed {
    /// Whether `key` made the signature. An algorithm that is not accepted is an error.
    pub(super) fn is_by(&self, key: &SubjectPublicKeyInfo) -> Result<bool, Fault> {
        let (key_id, signature_id) = (contents(&key.algorithm)?, contents(&self.algorithm)?);
        // rustls adds RSA-PSS, and the other hashes that RSA and ECDSA sign with.
        let stock = default_provider().signature_verification_algorithms.all;
        let rows = Signature::all().iter();
        let verifier = (rows.map(|row| row as &dyn SignatureVerificationAlgorithm))
            .chain(stock.iter().copied())
            .find(|row| {
                *row.public_key_alg_id() == *key_id && *row.signature_alg_id() == *signature_id
            })
            .ok_or(Fault::SignatureAlgorithm(self.algorithm.oid))?;
        let body = self.body.to_der()?;
        let parts = (key.subject_public_key.as_bytes()).zip(self.signature.as_bytes());
        Ok(parts.is_some_and(|(key, proof)| verifier.verify_signature(key, &body, proof).is_ok()))
    }
}

/// An identifier without its SEQUENCE header, as the table has it.
pub(super) fn contents(identifier: &AlgorithmIdentifier) -> der::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    identifier.encode_value(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn pem(label: &str, der: &[u8]) -> der::Result<String> {
    Ok(der::pem::encode_string(label, LineEnding::LF, der)?)
}
