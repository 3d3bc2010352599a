//! What a certificate's key must be, and what it may be used for.
//!
//! The rules are those of RFC 9935 (ML-KEM), 9881 (ML-DSA), 9909 (SLH-DSA) and 9802 (XMSS).

use kemlane_suite::{Kem, Signature};
use rustls_pki_types::SignatureVerificationAlgorithm;
use x509_cert::ext::pkix::KeyUsages::{
    CRLSign, DigitalSignature, KeyCertSign, KeyEncipherment, NonRepudiation,
};

use super::chain::shorten;
use super::refusal::Reason;
use crate::Certificate;
use crate::algorithm_id::has_odd_modulus;

enum PostQuantum {
    Kem(&'static Kem),
    Signer(&'static Signature),
}

/// Requires that a post-quantum key is well-formed, and that its key usage suits it.
pub(super) fn check(certificate: &Certificate, experimental: bool) -> Result<(), Reason> {
    let usage = certificate.extensions().usage;
    let signing = DigitalSignature | NonRepudiation | KeyCertSign | CRLSign;
    match post_quantum(certificate)? {
        Some(PostQuantum::Kem(kem)) => match usage {
            _ if kem.is_experimental() && !experimental => Err(Reason::Experimental(kem.name())),
            Some(bits) if !(bits & signing).is_empty() => Err(Reason::KemSigns(kem)),
            Some(bits) if bits != KeyEncipherment => Err(Reason::KemUsage(kem)),
            _ => Ok(()),
        },
        Some(PostQuantum::Signer(row)) => match usage {
            _ if row.is_experimental() && !experimental => Err(Reason::Experimental(row.name())),
            Some(bits) if bits.is_empty() || !signing.contains(bits) => {
                Err(Reason::SignerUsage(row))
            }
            Some(bits) if bits.contains(KeyCertSign) && is_for_cas(row) && !certificate.is_ca() => {
                Err(Reason::ForCasOnly(row))
            }
            _ => Ok(()),
        },
        None => Ok(()),
    }
}

/// What is wrong with the form of a post-quantum key.
pub(super) fn defect(certificate: &Certificate) -> Option<Reason> {
    post_quantum(certificate).err()
}

/// A peer proves itself by signing (RFC 8446, section 4.4.2.2), or by decapsulating.
pub(super) fn as_peer(certificate: &Certificate) -> Result<(), Reason> {
    match certificate.signer() {
        None if certificate.kem().is_some() => Ok(()),
        None => Err(unsupported(certificate)),
        Some(_) if has_odd_modulus(certificate.key_info()) => Err(unsupported(certificate)),
        Some(row) if is_for_cas(row) => Err(Reason::ForCasOnly(row)),
        Some(_) if !certificate.allows(DigitalSignature) => Err(Reason::MayNotSign),
        Some(_) => Ok(()),
    }
}

pub(super) fn unsupported(certificate: &Certificate) -> Reason {
    Reason::UnsupportedKey(shorten(certificate.key_algorithm()))
}

fn is_for_cas(row: &Signature) -> bool {
    row.code_point().is_none()
}

/// It goes by the object identifier alone, so that parameters cannot hide the algorithm.
fn post_quantum(certificate: &Certificate) -> Result<Option<PostQuantum>, Reason> {
    let (info, key) = (certificate.key_info(), certificate.public_key());
    let has_its_oid = |row: &&Signature| {
        let (id, oid) = (row.public_key_alg_id(), info.algorithm.oid.as_bytes());
        id.get(2..2 + usize::from(id[1])) == Some(oid)
    };
    let (found, name, verdict) = match Signature::all().iter().find(has_its_oid) {
        Some(row) if !row.is_post_quantum() => return Ok(None),
        Some(row) => (PostQuantum::Signer(row), row.name(), row.check_len(key)),
        None => match certificate.kem() {
            Some(kem) => (PostQuantum::Kem(kem), kem.name(), kem.check(key)),
            None => return Ok(None),
        },
    };
    let fault = match verdict {
        _ if info.algorithm.parameters.is_some() => "its algorithm must have no parameters".into(),
        _ if info.subject_public_key.has_unused_bits() => "it is not whole bytes".into(),
        Err(error) => error.to_string(),
        Ok(()) => return Ok(Some(found)),
    };
    Err(Reason::BadKey(name, fault))
}
