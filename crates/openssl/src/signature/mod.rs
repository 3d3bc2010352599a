//! The suite's post-quantum signatures.
//!
//! Where OpenSSL has an algorithm too, ours stands in for it, and keys that OpenSSL reads from
//! files stay in its own provider, which exports each to us once. For the rest, `file` serves.

pub(crate) mod file;
mod key;
mod operation;
mod options;
#[cfg(test)]
mod tests;

use std::ffi::CStr;
use std::sync::LazyLock;

use der::Decode;
use der::asn1::ObjectIdentifier;
pub(crate) use kemlane_suite::ml_dsa::forget_keys;
use kemlane_suite::{Family, Signature};
pub(crate) use operation::Operation;
pub(crate) use options::Options;
use rustls_pki_types::SignatureVerificationAlgorithm;

pub(crate) static SIGNERS: LazyLock<Vec<Signer>> =
    LazyLock::new(|| Signature::all().iter().filter_map(Signer::new).collect());

/// A signature algorithm with its parameter set.
pub(crate) struct Signer {
    pub(crate) row: &'static Signature,
    pub(crate) family: Family,
}

impl Signer {
    fn new(row: &'static Signature) -> Option<Self> {
        row.family().map(|family| Self { row, family })
    }

    /// The name that OpenSSL prints: its own, or for Falcon oqs-provider's.
    pub(crate) fn title(&self) -> &'static str {
        match (self.family, self.row.scheme()) {
            (Family::Falcon { .. }, Some(scheme)) => scheme.name,
            _ => self.row.name(),
        }
    }

    /// The name under which an XMSS key finds our operation, which is the same for all algorithms.
    ///
    /// `openssl speed` signs with each signature that is listed, and stops at one that cannot.
    pub(crate) fn borrowed_signature(&self) -> Option<&'static CStr> {
        matches!(self.family, Family::Xmss(_)).then_some(c"falcon512")
    }

    /// The object identifier of its keys and its signatures.
    pub(crate) fn oid(&self) -> Option<ObjectIdentifier> {
        ObjectIdentifier::from_der(&self.row.signature_alg_id()).ok()
    }
}
