//! The signed envelope of a certificate, a CRL or a request.

use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier};
use der::{Decode, Encode, SliceReader, Tag};
use kemlane_suite::{Method, Signature};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

use crate::algorithm_id::{contents, oid_name};

/// The algorithms that a policy accepts.
#[derive(Debug)]
pub(crate) struct Algorithms<'a>(Vec<&'a dyn SignatureVerificationAlgorithm>);

impl<'a> Algorithms<'a> {
    pub(crate) fn new(experimental: bool) -> Self {
        Self(Method::accepted(experimental).map(|it| it as _).collect())
    }

    /// The same, with `stand_ins` in place of the algorithms that have their identifiers.
    pub(crate) fn preferring(&self, stand_ins: &'a [impl SignatureVerificationAlgorithm]) -> Self {
        let stand_ins = stand_ins.iter().map(|it| it as _);
        Self(stand_ins.chain(self.0.iter().copied()).collect())
    }

    pub(crate) fn as_slice(&self) -> &[&'a dyn SignatureVerificationAlgorithm] {
        &self.0
    }
}

/// Why a signature does not hold.
#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    Invalid,
    /// The algorithm's name or OID.
    Unsupported(String),
    Experimental(&'static Signature),
    /// What kept the algorithm from running.
    Unchecked(String),
}

impl From<der::Error> for Flaw {
    fn from(_: der::Error) -> Self {
        Self::Invalid
    }
}

/// The three fields that certificates, CRLs and requests share (RFC 5280, section 4.1.1).
pub(crate) struct Signed<'a> {
    pub(crate) body: AnyRef<'a>,
    pub(crate) algorithm: AnyRef<'a>,
    pub(crate) signature: BitStringRef<'a>,
}

impl<'a> Signed<'a> {
    pub(crate) fn split(der: &'a [u8]) -> der::Result<Self> {
        let [body, algorithm, signature] = Vec::<AnyRef<'a>>::from_der(der)?[..] else {
            return Err(Tag::Sequence.value_error().into());
        };
        Ok(Self {
            body,
            algorithm,
            signature: signature.decode_as()?,
        })
    }

    pub(crate) fn join(
        body: &[u8],
        algorithm: &AlgorithmIdentifier,
        signature: &[u8],
    ) -> der::Result<Vec<u8>> {
        let signature = BitStringRef::from_bytes(signature)?.to_der()?;
        let fields = [body, &algorithm.to_der()?, &signature].concat();
        AnyRef::new(Tag::Sequence, &fields)?.to_der()
    }

    pub(crate) fn verify(
        &self,
        signer: &SubjectPublicKeyInfo,
        accepted: &Algorithms,
    ) -> Result<(), Flaw> {
        let id = self.algorithm.value();
        let rows = accepted.as_slice().iter();
        let mut rows = rows.filter(|row| *row.signature_alg_id() == *id).peekable();
        let in_table = || (Signature::all().iter()).find(|row| *row.signature_alg_id() == *id);
        if rows.peek().is_none() {
            return Err(match in_table() {
                Some(row) => Flaw::Experimental(row),
                None => {
                    let oid = ObjectIdentifier::decode(&mut SliceReader::new(id)?)?;
                    Flaw::Unsupported(oid_name(oid))
                }
            });
        }
        let key_id = contents(&signer.algorithm);
        let row = rows.find(|row| *row.public_key_alg_id() == *key_id);
        let (row, signature) = row.zip(self.signature.as_bytes()).ok_or(Flaw::Invalid)?;
        row.verify_signature(
            signer.subject_public_key.raw_bytes(),
            &self.body.to_der()?,
            signature,
        )
        .map_err(|_| match in_table().and_then(Signature::obstacle) {
            Some(obstacle) => Flaw::Unchecked(obstacle.to_string()),
            None => Flaw::Invalid,
        })
    }
}
