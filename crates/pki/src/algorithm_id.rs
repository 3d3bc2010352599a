//! Naming the algorithms that X.509 identifies.

use std::ops::RangeInclusive;

use der::asn1::{ObjectIdentifier, UintRef};
use der::oid::db::rfc5912::{ID_EC_PUBLIC_KEY, ID_RSASSA_PSS, RSA_ENCRYPTION};
use der::{Decode, EncodeValue};
use kemlane_suite::{Kem, LeftOut, Signature};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

/// The bits of the RSA moduli that the suite verifies with.
const RSA_BITS: RangeInclusive<usize> = 2048..=8192;

pub(crate) fn key_name(key: &SubjectPublicKeyInfo) -> String {
    let (algorithm, bytes) = (&key.algorithm, key.subject_public_key.raw_bytes());
    let row = Signature::of_public_key(&contents(algorithm), bytes);
    let curve = (algorithm.parameters.as_ref()).filter(|_| algorithm.oid == ID_EC_PUBLIC_KEY);
    match (rsa_bits(key), row, curve.map(|it| it.decode_as())) {
        // The table has rows for three sizes only.
        (Some(bits), ..) if algorithm.oid == RSA_ENCRYPTION => format!("RSA-{bits}"),
        (Some(bits), ..) if !RSA_BITS.contains(&bits) => format!("RSA-PSS-{bits}"),
        (Some(_), None, _) => "RSA-PSS with restrictions".into(),
        (_, Some(row), _) => set_name(row, bytes).into(),
        (.., Some(Ok(curve))) => oid_name(curve),
        (.., Some(Err(_))) => "ECDSA with explicit curve parameters".into(),
        (.., None) => oid_name(algorithm.oid),
    }
}

pub(crate) fn is_rsa(key: &SubjectPublicKeyInfo) -> bool {
    [RSA_ENCRYPTION, ID_RSASSA_PSS].contains(&key.algorithm.oid)
}

/// Whether it is an RSA key of a size that is not supported.
pub(crate) fn has_odd_modulus(key: &SubjectPublicKeyInfo) -> bool {
    rsa_bits(key).is_some_and(|bits| !RSA_BITS.contains(&bits))
}

fn rsa_bits(key: &SubjectPublicKeyInfo) -> Option<usize> {
    let numbers = is_rsa(key).then(|| key.subject_public_key.raw_bytes())?;
    let numbers = Vec::<UintRef<'_>>::from_der(numbers).ok()?;
    let modulus = numbers.first()?.as_bytes();
    Some(8 * modulus.len() - modulus.first()?.leading_zeros() as usize)
}

/// Whether the two are one key. A point may be compressed in either (RFC 5480, section 2.2).
pub(crate) fn is_same_key(a: &SubjectPublicKeyInfo, b: &SubjectPublicKeyInfo) -> bool {
    let [own, other] = [a, b].map(|key| key.subject_public_key.raw_bytes());
    let compresses = |whole: &[u8], short: &[u8]| match (whole, short) {
        ([4, xy @ ..], [sign, x @ ..]) if xy.len() == 2 * x.len() => {
            xy.starts_with(x) && xy.last().is_some_and(|y| *sign == 2 | (y & 1))
        }
        _ => false,
    };
    let is_point = a.algorithm.oid == ID_EC_PUBLIC_KEY && a.algorithm == b.algorithm;
    a == b || (is_point && (compresses(own, other) || compresses(other, own)))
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
