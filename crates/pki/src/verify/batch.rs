//! The ML-DSA signatures of one path, verified as a batch before the path is judged.
//!
//! Whoever checks a signature later gets the batch's verdict only for the same algorithm, key,
//! message and signature, so a batch decides nothing of its own. It ends with its validation.

use der::Encode;
use kemlane_suite::Signature;
use kemlane_suite::ml_dsa::{self, SETS, Set};
use rustls_pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

use super::Link;
use super::search::{MAX_PATH_LEN, MAX_PATHS};
use crate::Certificate;
use crate::signed::Signed;

/// A certificate's signature, and its verdict.
struct Checked<'a> {
    set: &'static Set,
    key: &'a [u8],
    body: Vec<u8>,
    signature: &'a [u8],
    is_valid: bool,
}

pub(super) struct Batch<'a>(Vec<Checked<'a>>);

impl<'a> Batch<'a> {
    /// Verifies the likeliest path, which is the first.
    ///
    /// A batch does not stop at a bad signature. So it runs only if the search has left a path
    /// unspent for each link that it may have, and then no chain can buy more checks with it.
    pub(super) fn verify(paths: &[Vec<Link<'a>>]) -> Self {
        let path = (paths.first()).filter(|_| paths.len() + MAX_PATH_LEN <= MAX_PATHS);
        let pairs = path.into_iter().flat_map(|path| path.windows(2));
        let links = pairs.filter_map(|it| Checked::of(it[0].certificate(), it[1].certificate()));
        let mut links = Vec::from_iter(links);
        let items = Vec::from_iter(links.iter().map(|link| ml_dsa::Signed {
            set: link.set,
            key: link.key,
            message: &link.body,
            signature: link.signature,
        }));
        // One signature is faster alone. What stops a batch stops a single check too, which says why.
        let Some(Ok(verdicts)) = (items.len() > 1).then(|| ml_dsa::verify_batch(&items)) else {
            return Self(Vec::new());
        };
        for (link, is_valid) in links.iter_mut().zip(verdicts) {
            link.is_valid = is_valid;
        }
        Self(links)
    }

    /// ML-DSA's rows, each of which looks here first.
    pub(super) fn rows(&self) -> [Recalling<'_>; 3] {
        SETS.each_ref().map(|set| Recalling(set.row, self))
    }
}

impl<'a> Checked<'a> {
    fn of(certificate: &'a Certificate, issuer: &'a Certificate) -> Option<Self> {
        let signed = Signed::split(certificate.der()).ok()?;
        let id = signed.algorithm.value();
        Some(Self {
            set: SETS.iter().find(|set| *set.row.signature_alg_id() == *id)?,
            key: issuer.public_key(),
            body: signed.body.to_der().ok()?,
            signature: signed.signature.as_bytes()?,
            is_valid: false,
        })
    }
}

pub(super) struct Recalling<'a>(&'static Signature, &'a Batch<'a>);

impl SignatureVerificationAlgorithm for Recalling<'_> {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let (Self(row, Batch(links)), asked) = (self, (self.0, key, message, signature));
        let is_asked = |it: &&Checked| (it.set.row, it.key, &it.body[..], it.signature) == asked;
        match links.iter().find(is_asked) {
            Some(link) => link.is_valid.then_some(()).ok_or(InvalidSignature),
            None => row.verify_signature(key, message, signature),
        }
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0.signature_alg_id()
    }
}

impl std::fmt::Debug for Recalling<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_serves_only_the_same_algorithm_key_message_and_signature() {
        let batch = Batch(vec![Checked {
            set: &SETS[0],
            key: b"key",
            body: b"body".into(),
            signature: b"signature",
            is_valid: true,
        }]);
        let [same, other, _] = batch.rows();
        assert!(same.verify_signature(b"key", b"body", b"signature").is_ok());
        for verdict in [
            other.verify_signature(b"key", b"body", b"signature"),
            same.verify_signature(b"kez", b"body", b"signature"),
            same.verify_signature(b"key", b"bodz", b"signature"),
            same.verify_signature(b"key", b"body", b"signaturf"),
        ] {
            assert!(verdict.is_err());
        }
    }
}
