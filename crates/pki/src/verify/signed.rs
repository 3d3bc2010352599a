//! Checking the signature on a certificate or a CRL.

use der::asn1::{AnyRef, BitStringRef, ObjectIdentifier};
use der::{Decode, Encode, SliceReader, Tag};
use kemlane_suite::Signature;
use rustls::pki_types::SignatureVerificationAlgorithm;

use crate::Certificate;
use crate::algorithm_id::oid_name;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// The algorithms that a policy accepts.
#[derive(Debug)]
pub(super) struct Algorithms(Vec<Algorithm>);

impl Algorithms {
    /// The table's post-quantum rows, and rustls's, which pair each classical key with every hash.
    pub(super) fn new(experimental: bool) -> Self {
        let stock = rustls::crypto::aws_lc_rs::default_provider().signature_verification_algorithms;
        let rows = Signature::all()
            .iter()
            .filter(|row| row.is_post_quantum() && (experimental || !row.is_experimental()));
        let rows = rows.map(|row| row as Algorithm);
        Self(stock.all.iter().copied().chain(rows).collect())
    }

    pub(super) fn as_slice(&self) -> &[Algorithm] {
        &self.0
    }
}

/// Why a signature does not hold.
#[derive(Clone, Debug)]
pub(super) enum Flaw {
    Invalid,
    /// The algorithm's name or OID.
    Unsupported(String),
    Experimental(&'static Signature),
}

impl From<der::Error> for Flaw {
    fn from(_: der::Error) -> Self {
        Self::Invalid
    }
}

/// The three fields that certificates, CRLs and requests share (RFC 5280, section 4.1.1).
pub(super) struct Signed<'a> {
    pub(super) body: AnyRef<'a>,
    pub(super) algorithm: AnyRef<'a>,
    signature: BitStringRef<'a>,
}

impl<'a> Signed<'a> {
    pub(super) fn split(der: &'a [u8]) -> der::Result<Self> {
        let [body, algorithm, signature] = Vec::<AnyRef<'a>>::from_der(der)?[..] else {
            return Err(Tag::Sequence.value_error().into());
        };
        Ok(Self {
            body,
            algorithm,
            signature: signature.decode_as()?,
        })
    }

    pub(super) fn verify(&self, signer: &Certificate, accepted: &Algorithms) -> Result<(), Flaw> {
        let id = self.algorithm.value();
        let rows = accepted.0.iter();
        let mut rows = rows.filter(|row| *row.signature_alg_id() == *id).peekable();
        if rows.peek().is_none() {
            let mut table = Signature::all().iter();
            return Err(match table.find(|row| *row.signature_alg_id() == *id) {
                Some(row) => Flaw::Experimental(row),
                None => {
                    let oid = ObjectIdentifier::decode(&mut SliceReader::new(id)?)?;
                    Flaw::Unsupported(oid_name(oid))
                }
            });
        }
        let key_id = signer.key_id();
        let row = rows.find(|row| *row.public_key_alg_id() == *key_id);
        let (row, signature) = row.zip(self.signature.as_bytes()).ok_or(Flaw::Invalid)?;
        row.verify_signature(signer.public_key(), &self.body.to_der()?, signature)
            .map_err(|_| Flaw::Invalid)
    }
}
