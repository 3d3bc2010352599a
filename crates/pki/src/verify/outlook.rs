//! Whom a policy could accept, before any peer has come.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::SystemTime;

use super::chain::shorten;
use super::crl::Crl;
use super::revocation::Listed;
use super::{Policy, rules};
use crate::error::{Error, Problem};
use crate::{Certificate, Roots};

/// The newest edition of one of a policy's CRLs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrlInUse<'a> {
    /// Where it was read.
    pub file: &'a Path,
    /// Its CA's name.
    pub issuer: String,
    /// From its thisUpdate to its nextUpdate.
    pub validity: RangeInclusive<SystemTime>,
    /// A peer's chain has shown a later edition to be damaged.
    pub stands_in: bool,
}

impl Policy {
    /// What it trusts.
    #[doc(hidden)]
    pub fn roots(&self) -> &Roots {
        &self.roots
    }

    /// Its CRLs, without the editions that later ones have replaced.
    #[doc(hidden)]
    pub fn crls(&self) -> impl Iterator<Item = CrlInUse<'_>> {
        self.newest_lists().map(|listed| {
            let crl = listed.in_use();
            CrlInUse {
                file: &crl.file,
                issuer: crl.issuer.to_string(),
                validity: crl.this_update.to_system_time()..=crl.next_update.to_system_time(),
                stands_in: listed.crl.record().is_damaged,
            }
        })
    }

    /// An error for each CA in `ca_file` that is in date and lacks a CRL, and whether anything else
    /// there is trusted.
    #[doc(hidden)]
    pub fn missing_crls(&self, ca_file: &Path, now: SystemTime) -> (Vec<Error>, bool) {
        let Some(lists) = &self.crls else {
            return (Vec::new(), true);
        };
        let lacks_crl = |ca: &&Certificate| {
            ca.may_issue() && !lists.exempts(ca) && self.lists_of(ca).next().is_none()
        };
        let (lacking, others): (Vec<_>, Vec<_>) = self.in_date(now).partition(lacks_crl);
        let error = |ca: &&Certificate| Problem::CaWithoutCrl(shorten(ca.subject())).at(ca_file);
        (lacking.iter().map(error).collect(), !others.is_empty())
    }

    /// Why every peer would be refused at `now`, if that is so.
    #[doc(hidden)]
    pub fn refuses_all(&self, now: SystemTime) -> Option<&'static str> {
        if self.in_date(now).next().is_none() {
            return Some("every trusted certificate is out of date");
        }
        let lists = self.crls.as_ref()?;
        let needs_no_crl = |it: &Certificate| !it.may_issue() || lists.exempts(it);
        let is_good = |crl: &Crl| crl.out_of_date(now).is_none();
        let is_alive = |ca| needs_no_crl(ca) || self.lists_of(ca).any(is_good);
        if !self.in_date(now).any(is_alive) {
            return Some("no trusted CA has a CRL that is in date");
        }
        // A list that has covered CAs alone admits nobody without theirs.
        let may_cover_peers = |crl: &&Crl| {
            let record = crl.record();
            record.has_covered_leaf || !record.has_covered_ca
        };
        let in_use = self.newest_lists().map(|it| &**it.in_use());
        let lowest: Vec<_> = in_use.filter(may_cover_peers).collect();
        let has_other_way = !lists.exempt.is_empty() || self.in_date(now).any(needs_no_crl);
        (!has_other_way && !lowest.is_empty() && !lowest.into_iter().any(is_good))
            .then_some("no issuing CA has a CRL that is in date")
    }

    fn in_date(&self, now: SystemTime) -> impl Iterator<Item = &Certificate> {
        let trusted = self.roots.certificates().iter();
        trusted.filter(move |it| rules::dates(it, now).is_ok())
    }

    fn newest_lists(&self) -> impl Iterator<Item = &Listed> {
        let all = || self.crls.iter().flat_map(|lists| &lists.given);
        let replaces = |new: &Crl, old: &Crl| new.supersedes(old) && !old.supersedes(new);
        all().filter(move |it| !all().any(|other| replaces(other.in_use(), it.in_use())))
    }

    /// Loading has authenticated the lists of every trusted CA.
    fn lists_of<'a>(&'a self, ca: &'a Certificate) -> impl Iterator<Item = &'a Crl> {
        let is_ca = move |signer: &super::Chain| signer.leaf().certificate() == ca;
        let in_use = self.newest_lists().map(|it| &**it.in_use());
        in_use.filter(move |crl| crl.record().signers.iter().any(is_ca))
    }
}
