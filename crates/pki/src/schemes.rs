//! The numbers by which a handshake names a certificate's key, and the signatures that go with them.

use kemlane_crypto::{PeerKey, Scheme};
use kemlane_suite::Kem;

use crate::Certificate;
use crate::signed::{Algorithm, Algorithms, Signed};

/// The schemes that a verifier accepts.
#[derive(Debug)]
pub(crate) struct Schemes {
    all: Vec<Scheme>,
    /// Those that may sign a handshake.
    signatures: Vec<(Scheme, Algorithm)>,
}

impl Schemes {
    /// The KEMs, then rustls's signatures in its order, then the table's others.
    pub(crate) fn new(experimental: bool) -> Self {
        // rustls lists first the curve that TLS 1.3 binds to an ECDSA scheme (RFC 8446, 4.2.3).
        let mapping = Algorithms::new(experimental).0.mapping.iter();
        let mapping = mapping.filter_map(|&(scheme, rows)| Some((scheme.into(), *rows.first()?)));

        let kems = Kem::all().iter();
        let kems = kems.filter(|kem| experimental || !kem.is_experimental());
        let mut all: Vec<_> = kems.filter_map(Kem::scheme).collect();
        let mut signatures = Vec::new();
        for (code_point, algorithm) in mapping {
            let scheme = Scheme(code_point);
            if !all.contains(&scheme) {
                all.push(scheme);
                signatures.extend(scheme.signs_handshakes().then_some((scheme, algorithm)));
            }
        }
        Self { all, signatures }
    }

    pub(crate) fn all(&self) -> &[Scheme] {
        &self.all
    }

    /// Those with which `certificate`'s holder may prove itself.
    pub(crate) fn of_key(&self, certificate: &Certificate) -> Vec<Scheme> {
        if let Some(scheme) = certificate.kem().and_then(Kem::scheme) {
            return Vec::from_iter(self.all.contains(&scheme).then_some(scheme));
        }
        let key_id = certificate.key_id();
        let rows = self.signatures.iter();
        let rows = rows.filter(|(_, algorithm)| *algorithm.public_key_alg_id() == *key_id);
        rows.map(|&(scheme, _)| scheme).collect()
    }

    /// Those by which a peer may ask for the signature that `certificate` bears.
    pub(crate) fn of_signature(certificate: &Certificate) -> Vec<Scheme> {
        let id = Signed::split(certificate.der()).map(|signed| signed.algorithm.value());
        let is_it = |row: &Algorithm| id.as_ref().is_ok_and(|id| *row.signature_alg_id() == **id);
        let mapping = Algorithms::new(true).0.mapping.iter();
        let named = mapping.filter(|(_, rows)| rows.iter().any(is_it));
        named.map(|&(scheme, _)| Scheme(scheme.into())).collect()
    }

    pub(crate) fn verify(
        &self,
        key: &PeerKey,
        scheme: Scheme,
        content: &[u8],
        signature: &[u8],
    ) -> bool {
        let row = self.signatures.iter().find(|(known, _)| *known == scheme);
        let row = row.filter(|_| key.schemes.contains(&scheme));
        row.is_some_and(|(_, row)| row.verify_signature(&key.bytes, content, signature).is_ok())
    }
}
