//! The signed envelope of a certificate, a CRL or a request.

use der::asn1::{AnyRef, BitStringRef};
use der::oid::db::rfc5912::ID_RSASSA_PSS;
use der::{Decode, Encode, Reader, SliceReader, Tag, Tagged};
use kemlane_suite::{Method, Signature};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

use crate::algorithm_id::{contents, has_odd_modulus, is_rsa, key_name, oid_name};
use crate::x509::Oid;

/// The algorithms that a policy accepts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Algorithms {
    experimental: bool,
}

impl Algorithms {
    pub(crate) fn new(experimental: bool) -> Self {
        Self { experimental }
    }
}

/// Why a signature does not hold.
#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    Invalid,
    /// The algorithm's name or OID, and the key if that is the obstacle.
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
    /// The same in DER, which is what was signed.
    pub(crate) message: &'a [u8],
    pub(crate) algorithm: AnyRef<'a>,
    pub(crate) signature: BitStringRef<'a>,
}

impl<'a> Signed<'a> {
    pub(crate) fn split(der: &'a [u8]) -> der::Result<Self> {
        AnyRef::from_der(der)?
            .sequence(|reader| {
                let message = reader.tlv_bytes()?;
                Ok(Self {
                    body: AnyRef::from_der(message)?,
                    message,
                    algorithm: reader.decode()?,
                    signature: reader.decode()?,
                })
            })
            .and_then(|signed: Self| signed.algorithm_oid().map(|_| signed))
    }

    fn algorithm_oid(&self) -> der::Result<Oid<&'a [u8]>> {
        self.algorithm.tag().assert_eq(Tag::Sequence)?;
        SliceReader::new(self.algorithm.value())?.decode()
    }

    /// The name of the signature's algorithm, or the OID of an unknown one.
    pub(crate) fn algorithm_name(&self) -> String {
        let name = |oid: Oid<_>| oid.small().map_or_else(|| oid.to_string(), oid_name);
        self.algorithm_oid().map(name).unwrap_or_default()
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
        let (id, key_id) = (self.algorithm.value(), contents(&signer.algorithm));
        let Some(method) = Method::find(&key_id, id) else {
            return Err(self.misfit(signer));
        };
        let row = method.algorithm();
        if row.is_experimental() && !accepted.experimental {
            return Err(Flaw::Experimental(row));
        }
        let key = signer.subject_public_key.raw_bytes();
        let signature = self.signature.as_bytes().ok_or(Flaw::Invalid)?;
        let verdict = method.verify_signature(key, self.message, signature);
        verdict.map_err(|_| match row.obstacle() {
            Some(obstacle) => Flaw::Unchecked(obstacle.to_string()),
            None if has_odd_modulus(signer) => self.unsupported_with(signer),
            None => Flaw::Invalid,
        })
    }

    /// Why no method takes both this signature and this key.
    fn misfit(&self, signer: &SubjectPublicKeyInfo) -> Flaw {
        let is_pss = self.algorithm_oid().is_ok_and(|oid| oid.is(ID_RSASSA_PSS));
        let is_its_id = |it: &&Method| *it.signature_alg_id() == *self.algorithm.value();
        let mut methods = Method::all().iter().filter(is_its_id).peekable();
        let takes_its_kind = |method: &Method| {
            let kind = SliceReader::new(&method.public_key_alg_id()).and_then(|mut it| it.decode());
            kind == Ok(signer.algorithm.oid)
        };
        if is_pss && is_rsa(signer) {
            Flaw::Unsupported(format!("{} under these parameters", self.algorithm_name()))
        } else if !is_pss && methods.peek().is_none() {
            Flaw::Unsupported(self.algorithm_name())
        } else if methods.any(takes_its_kind) {
            self.unsupported_with(signer)
        } else {
            // A key of this kind makes no such signature.
            Flaw::Invalid
        }
    }

    fn unsupported_with(&self, signer: &SubjectPublicKeyInfo) -> Flaw {
        let key = key_name(signer);
        Flaw::Unsupported(format!("{} by a key of {key}", self.algorithm_name()))
    }
}
