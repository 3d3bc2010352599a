//! The numbers in TLS's `signature_algorithms`.

use crate::{Kem, Method};

/// A signature scheme, or the KEM of a certificate's key, as a handshake names it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scheme {
    /// Its number.
    pub code_point: u16,
    /// IANA's name, oqs-provider's for Falcon, and one in their style for a KEM.
    pub name: &'static str,
    /// The kind of key as TLS 1.2 numbers it, if that version has the scheme.
    pub tls12_key: Option<u8>,
    /// The group of an ECDSA scheme's curve.
    pub curve: Option<u16>,
}

impl Scheme {
    pub(crate) const fn new(code_point: u16, name: &'static str) -> Self {
        Self {
            code_point,
            name,
            tls12_key: None,
            curve: None,
        }
    }

    /// Finds a signature's or a KEM's.
    pub fn by_code_point(code_point: u16) -> Option<Self> {
        let signatures = Method::all().iter().filter_map(Method::scheme);
        let mut all = signatures.chain(Kem::all().iter().filter_map(|kem| kem.scheme));
        all.find(|scheme| scheme.code_point == code_point)
    }
}
