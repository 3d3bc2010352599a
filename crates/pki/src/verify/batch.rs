//! The ML-DSA signatures of one path, verified as a batch before the path is judged.
//!
//! Whoever checks a signature later gets the batch's verdict only for the same certificate and
//! issuer, so a batch decides nothing of its own. It ends with its validation.

use kemlane_suite::ml_dsa::{self, SETS};
use rustls_pki_types::SignatureVerificationAlgorithm;

use super::Link;
use super::search::{MAX_PATH_LEN, MAX_PATHS};
use crate::Certificate;
use crate::signed::Signed;

/// Certificates with their issuers, and whether the signature holds.
#[derive(Default)]
pub(super) struct Batch<'a>(Vec<([&'a Certificate; 2], bool)>);

impl<'a> Batch<'a> {
    /// Verifies the likeliest path, which is the first.
    ///
    /// A batch does not stop at a bad signature. So it runs only if the search has left a path
    /// unspent for each link that it may have, and then no chain can buy more checks with it.
    pub(super) fn verify(paths: &[Vec<Link<'a>>]) -> Self {
        let path = (paths.first()).filter(|_| paths.len() + MAX_PATH_LEN <= MAX_PATHS);
        let pairs = path.into_iter().flat_map(|path| path.windows(2));
        let pairs = pairs.map(|pair| [pair[0].certificate(), pair[1].certificate()]);
        let (pairs, items): (Vec<_>, Vec<_>) =
            pairs.filter_map(|pair| Some((pair, item(pair)?))).unzip();
        // One signature is faster alone. What stops a batch stops a single check too, which says why.
        match (items.len() > 1).then(|| ml_dsa::verify_batch(&items)) {
            Some(Ok(verdicts)) => Self(pairs.into_iter().zip(verdicts).collect()),
            _ => Self::default(),
        }
    }

    pub(super) fn verdict(&self, certificate: &Certificate, issuer: &Certificate) -> Option<bool> {
        let is_it =
            |[a, b]: &[&Certificate; 2]| std::ptr::eq(*a, certificate) && std::ptr::eq(*b, issuer);
        let found = self.0.iter().find(|(pair, _)| is_it(pair));
        found.map(|&(_, is_valid)| is_valid)
    }
}

fn item([certificate, issuer]: [&Certificate; 2]) -> Option<ml_dsa::Signed<'_>> {
    let signed = Signed::split(certificate.der()).ok()?;
    let id = signed.algorithm.value();
    let set = SETS.iter().find(|set| *set.row.signature_alg_id() == *id)?;
    (*set.row.public_key_alg_id() == *issuer.key_id()).then_some(ml_dsa::Signed {
        set,
        key: issuer.public_key(),
        message: signed.message,
        signature: signed.signature.as_bytes()?,
    })
}
