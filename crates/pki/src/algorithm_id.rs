//! Naming the algorithms that X.509 identifies.

use der::asn1::{ObjectIdentifier, UintRef};
use der::oid::db::rfc5912::RSA_ENCRYPTION;
use der::{Decode, EncodeValue};
use kemlane_suite::{Kem, LeftOut, Signature};
use rustls_pki_types::SignatureVerificationAlgorithm;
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
            Some(row) => set_name(row, bytes).into(),
            None => oid_name(key.algorithm.oid),
        },
    }
}

/// For XMSS one row stands for a whole family, and the key names its own set.
fn set_name(row: &Signature, _key: &[u8]) -> &'static str {
    #[cfg(feature = "xmss")]
    if let Some(family) = row.xmss_family()
        && let Ok(set) = kemlane_xmss::ParameterSet::of_public_key(family, _key)
    {
        return set.name();
    }
    row.name()
}

/// A classical signature's OID does not tell the key's size, so it gets its name from the RFCs.
pub(crate) fn oid_name(oid: ObjectIdentifier) -> String {
    if let Some(LeftOut { name, features, .. }) = LeftOut::by_oid(&oid.to_string()) {
        return format!("{name} (it needs a build with `--features {features}`)");
    }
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
