//! The ways to sign: a kind of key with a hash and a padding.

use std::fmt;
use std::sync::LazyLock;

use aws_lc_rs::signature::RsaEncoding;
use rustls_pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

use super::{Signature, Verify, table};
use crate::Scheme;

/// One way in which an algorithm's keys sign. RSA and ECDSA have several, and the others one.
#[derive(Clone, Copy)]
pub struct Method {
    pub(super) row: &'static Signature,
    pub(super) signature_id: AlgorithmIdentifier,
    pub(super) scheme: Option<Scheme>,
    pub(super) verifier: &'static dyn Verify,
    /// RSA's.
    pub(super) padding: Option<&'static dyn RsaEncoding>,
}

impl Method {
    /// Every method, in the order in which a hello lists their schemes. Of those that share a scheme,
    /// the first is TLS 1.3's.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Method>> = LazyLock::new(|| {
            let rows = Signature::all().iter().filter(|row| row.is_post_quantum());
            let classical = table::CLASSICAL_METHODS.iter().copied();
            classical.chain(rows.map(Method::of)).collect()
        });
        &ALL
    }

    /// Those that a verifier accepts, with or without the experimental algorithms.
    pub fn accepted(experimental: bool) -> impl Iterator<Item = &'static Self> + Clone {
        (Self::all().iter()).filter(move |method| experimental || !method.row.is_experimental())
    }

    pub(super) const fn of(row: &'static Signature) -> Self {
        Self {
            row,
            signature_id: row.signature_id,
            scheme: row.scheme,
            verifier: row.adapter,
            padding: None,
        }
    }

    /// The algorithm of its keys. Any RSA is `RSA-2048` here.
    pub fn algorithm(&self) -> &'static Signature {
        self.row
    }

    /// The scheme that stands for it in a handshake.
    pub fn scheme(&self) -> Option<Scheme> {
        self.scheme
    }

    /// Whether our keys sign by it in TLS. Only TLS 1.2 and certificates let an ECDSA scheme stray
    /// from its curve (RFC 8446, section 4.2.3).
    pub fn signs(&self) -> bool {
        (self.scheme.zip(self.row.scheme)).is_some_and(|(ours, keys)| ours.curve == keys.curve)
    }
}

impl SignatureVerificationAlgorithm for Method {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        (self.row).verdict(self.verifier.verify(public_key, message, signature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.row.key_id
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature_id
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.scheme.map_or(self.row.name, |scheme| scheme.name))
    }
}
