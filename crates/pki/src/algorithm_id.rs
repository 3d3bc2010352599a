//! Naming the algorithms that X.509 identifies.

use der::asn1::{ObjectIdentifier, UintRef};
use der::oid::db::rfc5912::RSA_ENCRYPTION;
use der::{Decode, EncodeValue};
use kemlane_suite::{Kem, Signature};
use kemlane_xmss::{Family, ParameterSet};
use rustls::pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

pub(crate) fn key_name(key: &SubjectPublicKeyInfo) -> String {
    let bytes = key.subject_public_key.raw_bytes();
    let modulus = Vec::<UintRef<'_>>::from_der(bytes).ok();
    match modulus.as_deref() {
        // The table has rows for three sizes only.
        Some([modulus, _]) if key.algorithm.oid == RSA_ENCRYPTION => {
            format!("RSA-{}", 8 * modulus.as_bytes().len())
        }
        _ => match Signature::of_public_key(&contents(&key.algorithm), bytes) {
            Some(row) => xmss_set(row, bytes)
                .map_or(row.name(), ParameterSet::name)
                .into(),
            None => oid_name(key.algorithm.oid),
        },
    }
}

/// The name of the table's row for a family, which has its identifiers and verifies all its sets.
pub(crate) fn xmss_row(family: Family) -> &'static str {
    match family {
        Family::Xmss => "XMSS",
        Family::XmssMt => "XMSSMT",
    }
}

pub(crate) fn xmss_family(row: &Signature) -> Option<Family> {
    let mut families = [Family::Xmss, Family::XmssMt].into_iter();
    families.find(|&family| xmss_row(family) == row.name())
}

/// One row stands for a whole family, and the key names its own set.
fn xmss_set(row: &Signature, key: &[u8]) -> Option<ParameterSet> {
    ParameterSet::of_public_key(xmss_family(row)?, key).ok()
}

/// A classical signature's OID does not tell the key's size, so it gets its name from the RFCs.
pub(crate) fn oid_name(oid: ObjectIdentifier) -> String {
    let is_its_row = |row: &&Signature| {
        let id = row.signature_alg_id();
        id.get(2..) == Some(oid.as_bytes()) && id == row.public_key_alg_id()
    };
    let row = Signature::all().iter().find(is_its_row);
    let name = (row.map(Signature::name))
        .or_else(|| Kem::by_oid(&oid.to_string()).map(Kem::name))
        .or_else(|| der::oid::db::DB.by_oid(&oid));
    name.map_or_else(|| oid.to_string(), Into::into)
}

pub(crate) fn contents(algorithm: &AlgorithmIdentifier) -> Vec<u8> {
    let mut bytes = Vec::new();
    // What was decoded can be encoded, and no algorithm matches an identifier cut short.
    algorithm.encode_value(&mut bytes).ok();
    bytes
}
