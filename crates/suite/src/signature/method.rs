//! The ways to sign: a kind of key with a hash and a padding.

use std::fmt;
use std::sync::LazyLock;

use aws_lc_rs::signature::RsaEncoding;
use rustls_pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

use super::pss::Pss;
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
    /// A certificate's own choice of hash and salt, which takes the verifier's place.
    pub(super) pss: Option<Pss>,
}

impl Method {
    /// Every method, in the order in which a hello lists their schemes. Of those that share a scheme,
    /// the first is TLS 1.3's.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Method>> = LazyLock::new(|| {
            let rows = Signature::all().iter().filter(|row| row.is_post_quantum());
            let classical = table::CLASSICAL_METHODS.iter().copied();
            let all = classical.chain(rows.map(Method::of));
            all.chain(table::PSS_KEY_METHODS).collect()
        });
        &ALL
    }

    /// Those that a verifier accepts, with or without the experimental algorithms.
    pub fn accepted(experimental: bool) -> impl Iterator<Item = &'static Self> + Clone {
        (Self::all().iter()).filter(move |method| experimental || !method.row.is_experimental())
    }

    /// The one that verifies a certificate, a CRL or a request, given the contents of the
    /// AlgorithmIdentifiers of the signer's key and of the signature.
    pub fn find(key_id: &[u8], signature_id: &[u8]) -> Option<Self> {
        let is_it = |it: &&Self| *it.signature_id == *signature_id && *it.row.key_id == *key_id;
        Self::all().iter().find(is_it).copied().or_else(|| {
            let (pss, rsa) = (Pss::parse(signature_id)?, Self::of(&table::RSA_2048));
            let fits = rsa.row.takes_key(key_id) || pss.suits(key_id);
            fits.then_some(Self {
                pss: Some(pss),
                ..rsa
            })
        })
    }

    pub(super) const fn of(row: &'static Signature) -> Self {
        Self {
            row,
            signature_id: row.signature_id,
            scheme: row.scheme,
            verifier: row.adapter,
            padding: None,
            pss: None,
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
        let verifier = self.pss.as_ref().map_or(self.verifier, |pss| pss);
        (self.row).verdict(verifier.verify(public_key, message, signature))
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
