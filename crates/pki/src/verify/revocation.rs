//! Enforcing CRLs along a path whose signatures hold. Whatever is in doubt is refused.

use std::iter;
use std::sync::Arc;
use std::time::SystemTime;

use super::chain::{Chain, Link, shorten};
use super::crl::Crl;
use super::refusal::{Reason, Refusal};
use super::search::{self, MAX_PATH_LEN};
use super::{Demand, Policy, rules};
use crate::Certificate;
use crate::distinguished_name::{Folded, fold_text};
use crate::signed::Flaw;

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
    policy: &Policy,
    path: &[Link<'a>],
    time: SystemTime,
) -> Result<Vec<Link<'a>>, Refusal> {
    let Some(lists) = &policy.crls else {
        return Ok(Vec::new());
    };
    let whole = extend(policy, path);
    let mut without_crl = Vec::new();
    for (depth, link, issuers) in steps(&whole) {
        let status = status(policy, lists, link.certificate(), issuers, time);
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
        if !suspects.any(|it| lists.all().any(|crl| listing(crl, it).is_some()))
            || self.verify(chain, &Demand::at(now)).is_ok()
        {
            return None;
        }
        let revoked = |path: Vec<Link<'_>>| {
            super::signatures(&path, &self.algorithms).ok()?;
            let whole = extend(self, &path);
            steps(&whole).find_map(|(_, link, issuers)| {
                match status(self, lists, link.certificate(), issuers, now) {
                    Err(reason @ Reason::Revoked { .. }) => Some(link.refuse(reason)),
                    _ => None,
                }
            })
        };
        let (paths, _) = search::paths(chain, &self.roots);
        // The same reload may have removed its CA.
        let is_alone = paths.is_empty() || self.roots.contains(chain.leaf().certificate());
        let alone = is_alone.then(|| vec![chain.leaf()]);
        alone.into_iter().chain(paths).find_map(revoked)
    }

    /// The trusted certificates with the name of the CRL's issuer.
    pub(super) fn namesakes<'a>(&'a self, crl: &'a Crl) -> impl Iterator<Item = &'a Certificate> {
        let trusted = self.roots.certificates().iter();
        trusted.filter(|ca| Folded::of(ca.tbs().subject()) == crl.folded_issuer)
    }
}

/// A path ends at the first trusted certificate, but a trusted CA above may have revoked that one.
fn extend<'a>(policy: &'a Policy, path: &[Link<'a>]) -> Vec<Link<'a>> {
    let mut whole = path.to_vec();
    for _ in 0..MAX_PATH_LEN {
        let top = whole[whole.len() - 1].certificate();
        let mut issuers = policy.roots.issuers_of(top);
        let has_signed = |ca| super::check_signature(top, ca, &policy.algorithms).is_ok();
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

enum Status {
    Good,
    Unknown,
}

/// The revocation, and whether it is only a hold.
fn listing(crl: &Crl, certificate: &Certificate) -> Option<(Reason, bool)> {
    let entry = (crl.revoked).get(certificate.tbs().serial_number().as_bytes())?;
    let (time, crl) = (entry.date.to_string(), crl.file.display().to_string());
    Some((Reason::Revoked { time, crl }, entry.is_hold))
}

/// Without the issuer's key a CRL cannot be authenticated. It can then refuse, but not vouch.
fn status(
    policy: &Policy,
    lists: &Lists,
    certificate: &Certificate,
    issuers: &[Link<'_>],
    time: SystemTime,
) -> Result<Status, Reason> {
    let name = Folded::of(certificate.tbs().issuer());
    let issuer = issuers.first().map(Link::certificate);
    let (mut crls, mut doubt, mut stranger) = (Vec::new(), None, None);
    for listed in (lists.given.iter()).filter(|it| it.crl.folded_issuer == name) {
        let crl = match issuer.map_or(Ok(Some(&*listed.crl)), |ca| edition_of(policy, listed, ca)) {
            Ok(Some(crl)) => crl,
            Ok(None) => continue,
            Err(reason) => {
                let is_strangers = issuer.is_some_and(|ca| listed.crl.names_other_key(ca));
                *(if is_strangers {
                    &mut stranger
                } else {
                    &mut doubt
                }) = Some(reason);
                continue;
            }
        };
        if issuer.is_some() {
            crl.note_signer(issuers);
        }
        let mut damaged = (listed.editions()).take_while(|it| !std::ptr::eq(&***it, crl));
        if let Some((revoked, _)) = damaged.find_map(|it| listing(it, certificate)) {
            return Err(revoked);
        }
        // Whatever its age or its scope, a list that names the certificate is believed.
        match (listing(crl, certificate), crl.covers(certificate)) {
            (Some((revoked, false)), _) | (Some((revoked, _)), false) => return Err(revoked),
            (_, true) => crls.push(crl),
            (None, false) => {}
        }
    }
    for crl in (lists.set_aside.iter()).filter(|crl| crl.folded_issuer == name) {
        if let Some((revoked, _)) = listing(crl, certificate)
            && issuer.is_none_or(|ca| crl.verify(ca, &policy.algorithms).is_ok())
        {
            return Err(revoked);
        }
    }

    let all_numbered = crls.iter().all(|crl| crl.number().is_some());
    let ages = crls.iter().map(|crl| {
        let number = crl.number().filter(|_| all_numbered);
        (number, crl.this_update.to_system_time())
    });
    let newest = ages.clone().max();
    for (crl, _) in (crls.iter().zip(ages)).filter(|(_, age)| Some(*age) == newest) {
        if let Some((on_hold, _)) = listing(crl, certificate) {
            return Err(on_hold);
        }
        doubt = doubt.or_else(|| Some(bad(crl, crl.out_of_date(time)?)));
    }
    // A CA that has changed its key has two lists under one name, and each needs its own.
    match (
        doubt.or(stranger.filter(|_| crls.is_empty())),
        newest.and(issuer),
    ) {
        (Some(reason), _) => Err(reason),
        (None, Some(_)) => Ok(Status::Good),
        (None, None) => Ok(Status::Unknown),
    }
}

/// The newest edition that `ca` signed. Any other list in its name is a trusted namesake's, or else
/// an error.
fn edition_of<'a>(
    policy: &Policy,
    listed: &'a Listed,
    ca: &Certificate,
) -> Result<Option<&'a Crl>, Reason> {
    let signed_by = |crl: &Crl, ca| crl.verify(ca, &policy.algorithms);
    let crl = &listed.crl;
    let Some(place) = listed.editions().position(|it| signed_by(it, ca).is_ok()) else {
        if (policy.namesakes(crl)).any(|other| signed_by(crl, other).is_ok()) {
            return Ok(None);
        }
        let flaw = signed_by(crl, ca).err().unwrap_or(Flaw::Invalid);
        return Err(bad(crl, signature_fault(flaw, ca)));
    };
    for damaged in listed.editions().take(place) {
        damaged.record().is_damaged = true;
    }
    match rules::may_sign_crls(ca) {
        true => Ok(listed.editions().nth(place).map(|crl| &**crl)),
        false => Err(bad(crl, LACKS_CRL_SIGN.into())),
    }
}

pub(super) const LACKS_CRL_SIGN: &str = "is from a CA whose key usage lacks cRLSign";

pub(super) fn signature_fault(flaw: Flaw, ca: &Certificate) -> String {
    match flaw {
        Flaw::Invalid => format!(
            "has a bad signature: it is damaged, or is not signed by the key of {}",
            shorten(ca.subject())
        ),
        flaw => Reason::signature(flaw, ca).to_string(),
    }
}

fn bad(crl: &Crl, fault: String) -> Reason {
    let crl = crl.file.display().to_string();
    Reason::BadCrl { crl, fault }
}
