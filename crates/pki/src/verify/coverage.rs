//! Choosing among the authentic CRLs that cover one certificate, and that have not revoked it for good.

use std::time::SystemTime;

use x509_cert::ext::pkix::crl::dp::{ReasonFlags, Reasons};

use super::crl::{Crl, Listing};
use super::refusal::Reason;
use crate::Certificate;

pub(super) struct Cover<'a> {
    pub(super) crl: &'a Crl,
    pub(super) reasons: ReasonFlags,
    /// Whether the key that signed the certificate signed it too.
    pub(super) is_own: bool,
}

pub(super) struct Coverage {
    /// Each reason for revoking has a complete CRL.
    pub(super) is_whole: bool,
    /// What is wrong with one of those.
    pub(super) doubt: Option<Reason>,
}

/// Fails if the certificate is on hold.
pub(super) fn weigh(
    covers: &[Cover<'_>],
    certificate: &Certificate,
    time: SystemTime,
) -> Result<Coverage, Reason> {
    let (mut is_whole, mut doubt) = (true, None);
    let on_hold = |crl: &Crl| crl.revocation(certificate).map_or(Ok(()), Err);
    for reason in ReasonFlags::full() - Reasons::Unused {
        let all = covers.iter().filter(|it| it.reasons.contains(reason));
        // CRL numbers may begin again under another key, so its lists only stand in for none.
        let has_own = all.clone().any(|it| it.is_own && !it.crl.is_delta());
        let chosen = all
            .clone()
            .filter(|it| it.is_own == has_own)
            .map(|it| it.crl);
        let bases = newest_of_each_scope(chosen.clone().filter(|crl| !crl.is_delta()).collect());
        is_whole &= !bases.is_empty();

        let has_base = |crl: &Crl| bases.iter().any(|base| base.has_scope_of(crl));
        for cover in
            all.filter(|it| it.is_own != has_own || (it.crl.is_delta() && !has_base(it.crl)))
        {
            on_hold(cover.crl)?;
        }
        for base in bases {
            // RFC 5280, section 5.2.4.
            let follows =
                |it: &&Crl| it.is_delta() && it.has_scope_of(base) && it.number() > base.number();
            let deltas = newest(chosen.clone().filter(follows));
            let lifts = |delta: &&Crl| delta.listing(certificate) == Some(Listing::Lifted);
            if !deltas.iter().any(lifts) {
                on_hold(base)?;
            }
            for &crl in deltas.iter().chain([&base]) {
                if crl.is_delta() {
                    on_hold(crl)?;
                }
                let gap = (crl.base_number() > base.number()).then(|| GAP.into());
                doubt = doubt.or_else(|| Some(crl.fault(crl.out_of_date(time).or(gap)?)));
            }
        }
    }
    Ok(Coverage { is_whole, doubt })
}

const GAP: &str = "is a delta to a later complete CRL than the one given";

/// CRL numbers order only the lists of one scope (section 5.2.3).
fn newest_of_each_scope(mut crls: Vec<&Crl>) -> Vec<&Crl> {
    let mut found = Vec::new();
    while let Some(&first) = crls.first() {
        let editions = Vec::from_iter(crls.extract_if(.., |it| it.has_scope_of(first)));
        found.extend(newest(editions.into_iter()));
    }
    found
}

/// By CRL number if all have one, and then by date.
fn newest<'a>(crls: impl Iterator<Item = &'a Crl> + Clone) -> Vec<&'a Crl> {
    let all_numbered = crls.clone().all(|crl| crl.number().is_some());
    let age = |crl: &'a Crl| {
        let number = crl.number().filter(|_| all_numbered);
        (number, crl.this_update.to_system_time())
    };
    let newest = crls.clone().map(age).max();
    crls.filter(|crl| Some(age(crl)) == newest).collect()
}
