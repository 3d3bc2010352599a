//! The suite's ML-DSA (FIPS 204), as a stand-in for that of OpenSSL 3.5 and later.
//!
//! Keys that OpenSSL reads from files stay in its own provider, which exports each to us once.

mod key;
mod operation;
#[cfg(test)]
mod tests;

use kemlane_keccak::{Backend, Function, Sponge};
use kemlane_suite::Signature;
pub(crate) use kemlane_suite::external_mu::{SETS, Set};
pub(crate) use operation::{Operation, Options};
use rustls_pki_types::SignatureVerificationAlgorithm;

use crate::error::{Reason, Result};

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

/// FIPS 204's H, of a message that begins with `start`.
fn hash_of(start: &[u8]) -> Result<Sponge> {
    let backend = Backend::selected().map_err(|error| Reason::Setting.because(error))?;
    let mut hash = Sponge::new(backend, Function::Shake256);
    hash.absorb(start);
    Ok(hash)
}
