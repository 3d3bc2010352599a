//! Who else may sign the CRLs for a CA's certificates (RFC 5280, section 6.3.3 f).
//!
//! That is another key of the CA, or a delegate that the certificate names. Its own certificate must
//! be on the path, or be issued by a CA on the path. This covers a rollover in either direction and a
//! key kept for CRLs, and lets no other branch of the PKI speak for the CA.

use super::chain::{Chain, Link};
use super::{Policy, check_signature, rules};
use crate::Certificate;

/// The trusted certificates that are tried for one CA, and as many of the peer's, which so cannot
/// crowd them out. Each costs signature checks.
const MAX_SIGNERS: usize = 4;

impl Policy {
    /// The other signers for the CA that `issuers` begins with, and for its certificate `child`, each
    /// with its path. They come from `chain` and the trusted certificates, and only their signatures
    /// have been checked.
    pub(super) fn crl_signers<'a>(
        &'a self,
        child: Option<&Certificate>,
        issuers: &[Link<'a>],
        chain: Option<&'a Chain>,
    ) -> Vec<Vec<Link<'a>>> {
        let Some(ca) = issuers.first().map(Link::certificate) else {
            return Vec::new();
        };
        let is_other_key = |other: &Certificate| may_stand_in(other, ca, child);
        let above = (1..issuers.len()).filter(|&at| is_other_key(issuers[at].certificate()));
        let above = above.map(|at| issuers[at..].to_vec());

        let points = child.iter().flat_map(|it| &it.extensions().crl_points);
        let names = points
            .filter_map(|it| it.delegate.as_ref())
            .chain([&ca.tbs().subject]);
        let trusted = names.flat_map(|it| self.roots.named(it)).map(Link::trusted);
        let sent = chain.into_iter().flat_map(Chain::links);
        let is_on_path = |other: &Certificate| issuers.iter().any(|it| it.certificate() == other);
        let fits = |it: &Link<'_>| is_other_key(it.certificate()) && !is_on_path(it.certificate());
        let beside = trusted.filter(fits).take(MAX_SIGNERS);
        let beside = beside.chain(sent.filter(fits).take(MAX_SIGNERS));
        let beside = beside.filter_map(|signer| {
            let has_issued = |ca: &Link<'_>| {
                let (signer, ca) = (signer.certificate(), ca.certificate());
                ca.names_issuer_of(signer) && check_signature(signer, ca, self.algorithms).is_ok()
            };
            let at = issuers.iter().position(has_issued)?;
            Some([&[signer], &issuers[at..]].concat())
        });
        above.chain(beside).collect()
    }
}

/// Whether `other` has the name and the key usage to sign CRLs in place of `ca`, for `child`.
/// A leaf must state that usage.
pub(super) fn may_stand_in(
    other: &Certificate,
    ca: &Certificate,
    child: Option<&Certificate>,
) -> bool {
    let name = &other.tbs().subject;
    (*name == ca.tbs().subject || child.is_some_and(|it| it.delegates_crls_to(name)))
        && !other.is_same_holder(ca)
        && rules::may_sign_crls(other)
        && (other.may_issue() || other.extensions().usage.is_some())
}
