//! The suite's ML-DSA (FIPS 204), as a stand-in for that of OpenSSL 3.5 and later.
//!
//! Keys that OpenSSL reads from files stay in its own provider, which exports each to us once.

mod key;
mod operation;
#[cfg(test)]
mod tests;

use kemlane_suite::Signature;
pub(crate) use kemlane_suite::ml_dsa::{SETS, Set, forget_keys};
pub(crate) use operation::{Operation, Options};
use rustls_pki_types::SignatureVerificationAlgorithm;

/// The object identifier, in dotted form.
pub(crate) fn oid(row: &Signature) -> Option<String> {
    let oid = der::oid::ObjectIdentifier::from_bytes(row.signature_alg_id().get(2..)?);
    Some(oid.ok()?.to_string())
}

/// X.509's AlgorithmIdentifier, in DER.
fn algorithm_id(row: &Signature) -> Vec<u8> {
    let contents = row.signature_alg_id();
    [&[0x30, contents.len() as u8], &*contents].concat()
}
