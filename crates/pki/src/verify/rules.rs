//! What each certificate in a path must say, signatures aside.

use std::time::SystemTime;

use der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use x509_cert::ext::pkix::KeyUsages::CRLSign;

use super::chain::{Link, shorten};
use super::distrust::is_distrusted;
use super::refusal::{Reason, Refusal};
use super::{Demand, Peer, key, name_constraints, policies};
use crate::Certificate;
use crate::x509::{Oid, Unusable};

/// Its length fits in two bytes, which is as much as a stock rustls peer reads.
pub(crate) const MAX_CERTIFICATE_LEN: usize = 4 + 0xffff;

/// Requires that `path` is sound, and that its leaf is fit for what is demanded, but for a host.
pub(super) fn check(path: &[Link<'_>], demand: &Demand, experimental: bool) -> Result<(), Refusal> {
    let leaf = path[0];
    let is_ca = leaf.certificate().is_ca() || leaf.certificate().may_issue();
    check_path(path, demand.time, experimental)?;
    if is_ca && demand.takes_a_ca() {
        return Ok(());
    }
    if is_ca && path.len() > 1 {
        return Err(leaf.refuse(Reason::CaAsLeaf));
    }
    (understood(leaf.certificate()).and_then(|()| key::as_peer(leaf.certificate())))
        .map_err(|reason| leaf.refuse(reason))?;

    // anyExtendedKeyUsage counts only in a trusted CA.
    let top = (path.len() - 1).max(1);
    let fit_for = |peer| {
        let mut links = path.iter().enumerate();
        match links.find(|(depth, link)| !serves(link.certificate(), peer, *depth == top)) {
            Some((_, link)) => Err(link.refuse(Reason::purpose(demand.peer))),
            None => Ok(()),
        }
    };
    match demand.peer {
        Some(peer) => fit_for(peer),
        None => fit_for(Peer::Server).or_else(|_| fit_for(Peer::Client)),
    }
}

/// RFC 5280, section 6.1, for any use of the leaf.
pub(super) fn check_path(
    path: &[Link<'_>],
    time: SystemTime,
    experimental: bool,
) -> Result<(), Refusal> {
    let mut cas_below = 0;
    for (depth, link) in path.iter().enumerate() {
        let (certificate, is_trusted) = (link.certificate(), depth + 1 == path.len());
        let check = || {
            match &certificate.tbs().unusable {
                // The user vouches for this one, and for what we cannot tell of it.
                Some(Unusable::Critical(_) | Unusable::TwoAlgorithms) | None if is_trusted => {}
                _ => understood(certificate)?,
            }
            if depth > 0 {
                as_issuer(certificate, is_trusted, cas_below)?;
            }
            dates(certificate, time)?;
            key::check(certificate, experimental)
        };
        check().map_err(|reason| link.refuse(reason))?;
        cas_below += usize::from(depth > 0 && !certificate.is_self_issued());
    }
    name_constraints::check(path)?;
    policies::check(path)
}

pub(super) fn understood(certificate: &Certificate) -> Result<(), Reason> {
    match (certificate.der().len(), &certificate.tbs().unusable) {
        (len, _) if len > MAX_CERTIFICATE_LEN => Err(Reason::TooLarge(len)),
        (_, Some(unusable)) => Err(Reason::Unusable(shorten(unusable.to_string()))),
        (_, None) => Ok(()),
    }
}

pub(super) fn dates(certificate: &Certificate, time: SystemTime) -> Result<(), Reason> {
    let validity = certificate.validity();
    // Certificates count in whole seconds, the last one included.
    let overdue = time.duration_since(*validity.end()).unwrap_or_default();
    if overdue.as_secs() > 0 {
        Err(Reason::Expired(certificate.expiry()))
    } else if time < *validity.start() {
        Err(Reason::NotYetValid(certificate.start()))
    } else {
        Ok(())
    }
}

/// Section 6.1.4 k to n. Only the user can make a CA of a version 1 certificate.
fn as_issuer(certificate: &Certificate, is_trusted: bool, cas_below: usize) -> Result<(), Reason> {
    let is_ca = certificate.is_ca() || (is_trusted && certificate.may_issue());
    match certificate.path_len_limit() {
        _ if !is_ca => Err(Reason::NotCa),
        _ if is_distrusted(certificate) => Err(Reason::Distrusted),
        _ if !certificate.may_issue() => Err(Reason::MayNotIssue),
        Some(limit) if cas_below > limit.into() => Err(Reason::PathLength { limit, cas_below }),
        _ => Ok(()),
    }
}

pub(super) fn may_sign_crls(certificate: &Certificate) -> bool {
    certificate.allows(CRLSign)
}

fn serves(certificate: &Certificate, peer: Peer, takes_any: bool) -> bool {
    let wanted = match peer {
        Peer::Server => ID_KP_SERVER_AUTH,
        Peer::Client => ID_KP_CLIENT_AUTH,
    };
    let fits = |it: &Oid| it.is(wanted) || (takes_any && it.is(ANY_EXTENDED_KEY_USAGE));
    let listed = certificate.extensions().purposes.as_ref();
    listed.is_none_or(|purposes| purposes.iter().any(fits))
}
