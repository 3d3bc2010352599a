//! Enforcing CRLs along a path whose signatures hold. Whatever is in doubt is refused.

use std::time::SystemTime;

use super::chain::{Link, shorten};
use super::crl::Crl;
use super::refusal::{Reason, Refusal};
use super::search::MAX_PATH_LEN;
use super::{Policy, rules};
use crate::Certificate;
use crate::signed::Flaw;

/// Returns the certificates that no CRL covers.
pub(super) fn check<'a>(
    policy: &Policy,
    path: &[Link<'a>],
    time: SystemTime,
) -> Result<Vec<Link<'a>>, Refusal> {
    if policy.crls.is_empty() {
        return Ok(Vec::new());
    }
    let whole = extend(policy, path);
    let mut without_crl = Vec::new();
    let mut is_covered = false;
    for (depth, link) in whole.iter().enumerate() {
        let certificate = link.certificate();
        let is_root = certificate.is_self_issued() && depth + 1 == whole.len();
        let issuer = match whole.get(depth + 1) {
            _ if is_root && depth > 0 => break,
            _ if is_root => Some(certificate),
            issuer => issuer.map(Link::certificate),
        };
        match status(policy, certificate, issuer, time).map_err(|reason| link.refuse(reason))? {
            Status::Good => is_covered = true,
            Status::Unknown => without_crl.extend(path.get(depth)),
        }
    }
    match path {
        [leaf, _, ..] if !is_covered => {
            Err(leaf.refuse(Reason::NoCrl(shorten(leaf.certificate().issuer()))))
        }
        _ => Ok(without_crl),
    }
}

/// A path ends at the first trusted certificate, but a trusted CA above may have revoked that one.
fn extend<'a>(policy: &'a Policy, path: &[Link<'a>]) -> Vec<Link<'a>> {
    let mut whole = path.to_vec();
    for _ in 0..MAX_PATH_LEN {
        let top = whole[whole.len() - 1].certificate();
        let mut issuers = policy.roots.issuers_of(top);
        match issuers.find(|&ca| !ca.is_same_holder(top) && policy.check_signature(top, ca).is_ok())
        {
            Some(ca) if !whole.iter().any(|link| link.certificate() == ca) => {
                whole.push(Link::trusted(ca));
            }
            _ => break,
        }
    }
    whole
}

enum Status {
    Good,
    Unknown,
}

/// Without the issuer's key a CRL cannot be authenticated. It can then refuse, but not vouch.
fn status(
    policy: &Policy,
    certificate: &Certificate,
    issuer: Option<&Certificate>,
    time: SystemTime,
) -> Result<Status, Reason> {
    let listing = |crl: &'_ Crl| {
        let entry = crl
            .revoked
            .get(certificate.tbs().serial_number().as_bytes())?;
        let (time, crl) = (entry.date.to_string(), crl.file.display().to_string());
        Some((Reason::Revoked { time, crl }, entry.is_hold))
    };
    let mut crls = Vec::new();
    let named = policy.crls.iter();
    for crl in named.filter(|crl| crl.issuer == *certificate.tbs().issuer()) {
        let is_its_own = issuer.map_or(Ok(true), |ca| is_from(policy, crl, ca))?;
        // Whatever its age or its scope, a list that names the certificate is believed.
        match (listing(crl), crl.covers(certificate)) {
            _ if !is_its_own => {}
            (Some((revoked, false)), _) | (Some((revoked, _)), false) => return Err(revoked),
            (_, true) => crls.push(crl),
            (None, false) => {}
        }
    }

    let all_numbered = crls.iter().all(|crl| crl.number.is_some());
    let age = |crl: &Crl| {
        let number = crl.number.as_ref().filter(|_| all_numbered);
        let number = number.map(|number| (number.as_bytes().len(), number.as_bytes().to_vec()));
        (number, crl.this_update.to_system_time())
    };
    let newest = crls.iter().map(|crl| age(crl)).max();
    for crl in crls.iter().filter(|crl| Some(age(crl)) == newest) {
        if time < crl.this_update.to_system_time() {
            let fault = format!("is not valid yet: it starts at {}", crl.this_update);
            return Err(bad(crl, fault));
        }
        if let Some((on_hold, _)) = listing(crl) {
            return Err(on_hold);
        }
        if time > crl.next_update.to_system_time() {
            let fault = format!("has expired: a new one was due at {}", crl.next_update);
            return Err(bad(crl, fault));
        }
    }
    Ok(match newest.and(issuer) {
        Some(_) => Status::Good,
        None => Status::Unknown,
    })
}

/// A CRL in the name of `ca` is its own, or a trusted namesake's, or else an error.
fn is_from(policy: &Policy, crl: &Crl, ca: &Certificate) -> Result<bool, Reason> {
    let signed_by = |ca| crl.verify(ca, &policy.algorithms);
    let mut namesakes = policy.roots.named(&crl.issuer);
    let fault = match signed_by(ca) {
        Ok(()) if rules::may_sign_crls(ca) => return Ok(true),
        Ok(()) => "is from a CA whose key usage lacks cRLSign".into(),
        Err(_) if namesakes.any(|other| signed_by(other).is_ok()) => return Ok(false),
        Err(Flaw::Invalid) => format!(
            "has a bad signature: it is damaged, or is not signed by the key of {}",
            shorten(ca.subject())
        ),
        Err(flaw) => Reason::signature(flaw, ca).to_string(),
    };
    Err(bad(crl, fault))
}

fn bad(crl: &Crl, fault: String) -> Reason {
    let crl = crl.file.display().to_string();
    Reason::BadCrl { crl, fault }
}
