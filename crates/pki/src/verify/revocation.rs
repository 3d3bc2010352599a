//! Enforcing CRLs along a path whose signatures hold. Whatever is in doubt is refused.

use std::iter;
use std::sync::Arc;
use std::time::SystemTime;

use super::batch::Batch;
use super::chain::{Chain, Link, shorten};
use super::crl::Crl;
use super::refusal::{Reason, Refusal};
use super::search::{self, MAX_PATH_LEN, MAX_PATHS};
use super::status::{Inquiry, Status};
use super::{Demand, Policy};
use crate::Certificate;
use crate::distinguished_name::fold_text;

/// A policy's CRLs.
#[derive(Clone, Debug, Default)]
pub(super) struct Lists {
    pub(super) given: Vec<Listed>,
    /// Lists that a reload refused for their dates, or dropped. They revoke, and vouch for nothing.
    pub(super) set_aside: Vec<Arc<Crl>>,
    /// The CAs that need no CRL, by subject or common name.
    pub(super) exempt: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Listed {
    pub(super) crl: Arc<Crl>,
    /// The editions that it replaced before its signature could be checked, the newest first.
    pub(super) reserves: Vec<Arc<Crl>>,
}

impl Listed {
    pub(super) fn editions(&self) -> impl Iterator<Item = &Arc<Crl>> {
        iter::once(&self.crl).chain(&self.reserves)
    }

    pub(super) fn in_use(&self) -> &Arc<Crl> {
        let sound = self.editions().find(|crl| !crl.record().is_damaged);
        sound.unwrap_or(&self.crl)
    }
}

impl Lists {
    pub(super) fn exempts(&self, ca: &Certificate) -> bool {
        self.exempt.iter().any(|name| is_named(ca, name))
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Crl>> {
        (self.given.iter().flat_map(Listed::editions)).chain(&self.set_aside)
    }
}

/// By its subject or its common name. Tools differ on spaces around commas and equals signs.
pub(super) fn is_named(ca: &Certificate, name: &str) -> bool {
    let parts = |text: &str| Vec::from_iter(text.split([',', '=']).map(fold_text));
    let common = ca.names().pop().map(|it| it.to_string());
    let common = common.filter(|it| it.starts_with("CN="));
    let spellings = common.iter().flat_map(|it| [it, &it["CN=".len()..]]);
    spellings
        .chain([ca.subject().as_str()])
        .any(|it| parts(it) == parts(name))
}

/// Returns the certificates that no CRL covers, and that need none.
pub(super) fn check<'a>(
    policy: &'a Policy,
    path: &[Link<'a>],
    chain: &'a Chain,
    time: SystemTime,
) -> Result<Vec<Link<'a>>, Refusal> {
    let Some(lists) = &policy.crls else {
        return Ok(Vec::new());
    };
    let whole = extend(policy, path);
    let inquiry = Inquiry {
        policy,
        lists,
        chain,
        time,
    };
    let mut without_crl = Vec::new();
    for (depth, link, issuers) in steps(&whole) {
        let status = inquiry.status(link.certificate(), issuers);
        if matches!(status, Err(Reason::BadCrl { .. })) {
            policy.note_issuer(&whole);
        }
        match (
            status.map_err(|reason| link.refuse(reason))?,
            whole.get(depth + 1),
        ) {
            (Status::Good, _) => {}
            (Status::Unknown, Some(ca)) if !lists.exempts(ca.certificate()) => {
                return Err(link.refuse(Reason::NoCrl(shorten(ca.certificate().subject()))));
            }
            (Status::Unknown, _) => without_crl.extend(path.get(depth)),
        }
    }
    policy.note_issuer(&whole);
    Ok(without_crl)
}

impl Policy {
    /// Why a chain that was once accepted is revoked now, if it is. A certificate or a CRL that has
    /// expired since does not count.
    #[doc(hidden)]
    pub fn revokes(&self, chain: &Chain, now: SystemTime) -> Option<Refusal> {
        let lists = self.crls.as_ref()?;
        // This spares nearly every chain its signatures.
        let certificates = chain.links().map(|link| link.certificate());
        let mut suspects = certificates.chain(self.roots.certificates());
        if !suspects.any(|it| lists.all().any(|crl| crl.revocation(it).is_some()))
            || self.verify(chain, &Demand::at(now)).is_ok()
        {
            return None;
        }
        let inquiry = Inquiry {
            policy: self,
            lists,
            chain,
            time: now,
        };
        let revoked = |path: Vec<Link<'_>>| {
            super::signatures(&path, self.algorithms, &Batch::default()).ok()?;
            let whole = extend(self, &path);
            steps(&whole).find_map(|(_, link, issuers)| {
                match inquiry.status(link.certificate(), issuers) {
                    Err(reason @ Reason::Revoked { .. }) => Some(link.refuse(reason)),
                    _ => None,
                }
            })
        };
        let paths = search::paths(chain, &self.roots).paths;
        // The same reload may have removed its CA.
        let is_alone = paths.is_empty() || self.roots.contains(chain.leaf().certificate());
        let alone = is_alone.then(|| vec![chain.leaf()]);
        alone.into_iter().chain(paths).find_map(revoked)
    }
}

/// A path ends at the first trusted certificate, but a trusted CA above may have revoked that one.
pub(super) fn extend<'a>(policy: &'a Policy, path: &[Link<'a>]) -> Vec<Link<'a>> {
    let mut whole = path.to_vec();
    for _ in 0..MAX_PATH_LEN {
        let top = whole[whole.len() - 1].certificate();
        let mut issuers = policy.roots.issuers_of(top).take(MAX_PATHS);
        let has_signed = |ca| super::check_signature(top, ca, policy.algorithms).is_ok();
        match issuers.find(|&ca| !ca.is_same_holder(top) && has_signed(ca)) {
            Some(ca) if !whole.iter().any(|link| link.certificate() == ca) => {
                whole.push(Link::trusted(ca));
            }
            _ => break,
        }
    }
    whole
}

/// Each certificate to look up, with its depth and the path from its issuer upwards. A root is
/// looked up only if it stands alone, and is then its own issuer.
fn steps<'a, 'b>(whole: &'b [Link<'a>]) -> impl Iterator<Item = (usize, Link<'a>, &'b [Link<'a>])> {
    whole.iter().enumerate().filter_map(move |(depth, &link)| {
        match link.certificate().is_self_issued() && depth + 1 == whole.len() {
            true => (depth == 0).then_some((depth, link, whole)),
            false => Some((depth, link, &whole[depth + 1..])),
        }
    })
}
