//! Reading certificate revocation lists (RFC 5280, section 5).

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use der::Decode;
use der::asn1::Uint;
use der::oid::db::rfc5280::{
    ID_CE_AUTHORITY_KEY_IDENTIFIER, ID_CE_CERTIFICATE_ISSUER, ID_CE_CRL_NUMBER,
    ID_CE_DELTA_CRL_INDICATOR, ID_CE_ISSUING_DISTRIBUTION_POINT,
};
use x509_cert::ext::pkix::CrlReason;
use x509_cert::ext::pkix::crl::dp::ReasonFlags;

use super::chain::{Chain, Link, shorten};
use super::refusal::Reason;
use crate::distinguished_name::DistinguishedName;
use crate::document::CRLS;
use crate::error::{Error, Problem};
use crate::signed::{Algorithms, Flaw, Signed};
use crate::x509::{CrlBody, Extension, Point, Scope, Time, authority_key_id};
use crate::{Certificate, Contents};

/// Keys whose verdict on one CRL is remembered. Two are usual only while a CA changes its key.
const MAX_VERDICTS: usize = 8;

/// A CRL. Its signature is checked when a path needs it.
#[derive(Debug)]
pub(crate) struct Crl {
    pub(super) file: PathBuf,
    pub(crate) issuer: DistinguishedName,
    key_id: Option<Vec<u8>>,
    pub(crate) this_update: Time,
    pub(crate) next_update: Time,
    number: Option<Uint>,
    /// In a delta CRL, the number of the complete one that it adds to.
    base: Option<Uint>,
    /// By CA, and then by serial number. Only an indirect CRL has other CAs than its issuer.
    entries: HashMap<DistinguishedName, HashMap<Box<[u8]>, Entry>>,
    scope: Scope,
    pub(super) der: Vec<u8>,
    /// A list of megabytes must not be hashed again for every handshake.
    verdicts: Mutex<HashMap<Vec<u8>, Result<(), Flaw>>>,
    record: Mutex<Record>,
}

/// What verifying has shown of a list, and of the editions before it. Only a peer's chain brings
/// the key of an intermediate CA, and a reload needs that key to judge the next edition.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// The CAs that signed it, each with its path to a trusted one.
    pub(super) signers: Vec<Chain>,
    /// Its own CA's key refused its signature.
    pub(super) is_damaged: bool,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    date: Time,
    listing: Listing,
}

/// A later list may lift a hold, and no other revocation (section 5.3.1). Of repeated entries, the
/// gravest counts.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Listing {
    /// A delta CRL's way to lift a hold.
    Lifted,
    OnHold,
    Revoked,
}

impl Crl {
    pub(super) fn parse_all(contents: &Contents) -> Result<Vec<Self>, Error> {
        contents.parse(|file| {
            let (documents, path) = (CRLS.all(file)?, contents.path());
            let parsed = documents.iter().map(|crl| Self::parse(&crl.der, path));
            parsed.collect()
        })
    }

    pub(crate) fn parse(der: &[u8], file: &Path) -> Result<Self, Problem> {
        let malformed = |cause| Problem::malformed("CRL", cause);
        let unusable = |fault: &str| Problem::UnusableCrl(fault.into());
        let body = CrlBody::parse(der).map_err(malformed)?;
        let (mut number, mut base, mut key_id, mut scope) = (None, None, None, Scope::WHOLE);
        let mut seen = HashSet::new();
        for extension in &body.extensions {
            if !seen.insert(extension.id.as_bytes()) {
                let id = shorten(extension.id.to_string());
                return Err(unusable(&format!("has the extension {id} twice")));
            }
            let value = extension.value;
            match extension.id.small() {
                Some(ID_CE_CRL_NUMBER) => number = Some(Uint::from_der(value).map_err(malformed)?),
                Some(ID_CE_ISSUING_DISTRIBUTION_POINT) => scope = value,
                Some(ID_CE_AUTHORITY_KEY_IDENTIFIER) if !extension.is_critical => {
                    key_id = authority_key_id(value).ok().flatten();
                }
                Some(ID_CE_DELTA_CRL_INDICATOR) => {
                    base = Some(Uint::from_der(value).map_err(malformed)?);
                }
                _ if extension.is_critical => return Err(unknown(extension)),
                _ => {}
            }
        }
        let scope = Scope::parse(scope, &body.issuer).map_err(malformed)?;
        if base.is_some() && number.is_none() {
            return Err(unusable("is a delta CRL without a number"));
        }

        let mut entries = HashMap::<_, HashMap<_, _>>::new();
        let mut of_ca = entries.entry(body.issuer.clone()).or_default();
        for entry in body.entries() {
            let entry = entry.map_err(malformed)?;
            let is_known =
                |it: &Extension<'_>| scope.is_indirect && it.id.is(ID_CE_CERTIFICATE_ISSUER);
            if let Some(extension) =
                (entry.extensions.iter()).find(|it| it.is_critical && !is_known(it))
            {
                return Err(unknown(extension));
            }
            if scope.is_indirect
                && let Some(ca) = entry.issuer().map_err(malformed)?
            {
                of_ca = entries.entry(ca).or_default();
            }
            let listing = match entry.reason() {
                Some(CrlReason::CertificateHold) => Listing::OnHold,
                Some(CrlReason::RemoveFromCRL) if base.is_some() => Listing::Lifted,
                _ => Listing::Revoked,
            };
            let new = Entry {
                date: entry.date,
                listing,
            };
            let kept = of_ca.entry(entry.serial.as_bytes().into()).or_insert(new);
            if listing > kept.listing {
                *kept = new;
            }
        }
        Ok(Self {
            file: file.into(),
            issuer: body.issuer,
            key_id,
            this_update: body.this_update,
            next_update: (body.next_update).ok_or_else(|| unusable("has no nextUpdate"))?,
            number,
            base,
            entries,
            scope,
            der: der.into(),
            verdicts: Mutex::default(),
            record: Mutex::default(),
        })
    }

    /// The number of its entries.
    pub(crate) fn len(&self) -> usize {
        self.entries.values().map(HashMap::len).sum()
    }

    pub(super) fn is_delta(&self) -> bool {
        self.base.is_some()
    }

    /// Whether it is from `certificate`'s issuer, or from a delegate that the certificate names.
    pub(super) fn speaks_of(&self, certificate: &Certificate) -> bool {
        self.issuer == certificate.tbs().issuer
            || (self.scope.is_indirect && certificate.delegates_crls_to(&self.issuer))
    }

    /// The reasons for which it would list `certificate` (section 6.3.3 b and d).
    pub(super) fn covers(&self, certificate: &Certificate) -> ReasonFlags {
        let (scope, is_direct) = (&self.scope, self.issuer == certificate.tbs().issuer);
        let is_other_kind = match certificate.is_ca() {
            true => scope.only_users,
            false => scope.only_cas,
        };
        let leads_here = |point: &&Point| {
            let is_named = |own: &Vec<_>| own.iter().any(|it| point.is_called(it, &self.issuer));
            (point.delegate.as_ref())
                .map_or(is_direct, |it| scope.is_indirect && *it == self.issuer)
                && scope.names.as_ref().is_none_or(is_named)
        };
        let points = certificate
            .extensions()
            .crl_points
            .iter()
            .filter(leads_here);
        match scope.names {
            _ if is_other_kind || scope.only_attributes => ReasonFlags::empty(),
            None if is_direct => scope.reasons,
            _ => points.fold(ReasonFlags::empty(), |all, it| all | it.reasons) & scope.reasons,
        }
    }

    pub(super) fn listing(&self, certificate: &Certificate) -> Option<Listing> {
        self.entry_of(certificate).map(|entry| entry.listing)
    }

    /// The refusal, if it has revoked `certificate` or put that on hold.
    pub(super) fn revocation(&self, certificate: &Certificate) -> Option<Reason> {
        let entry = (self.entry_of(certificate)).filter(|it| it.listing != Listing::Lifted)?;
        let (time, crl) = (entry.date.to_string(), self.file.display().to_string());
        Some(Reason::Revoked { time, crl })
    }

    fn entry_of(&self, certificate: &Certificate) -> Option<&Entry> {
        let body = certificate.tbs();
        self.entries.get(&body.issuer)?.get(body.serial.as_bytes())
    }

    pub(super) fn verify(&self, ca: &Certificate, algorithms: &Algorithms) -> Result<(), Flaw> {
        let key = [&ca.key_id(), ca.public_key()].concat();
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(verdict) = verdicts.get(&key) {
            return verdict.clone();
        }
        let verdict = Signed::split(&self.der)?.verify(ca.key_info(), algorithms);
        if verdicts.len() < MAX_VERDICTS {
            verdicts.insert(key, verdict.clone());
        }
        verdict
    }

    pub(super) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `path` begins with a CA whose signature on this list holds.
    pub(super) fn note_signer(&self, path: &[Link<'_>]) {
        let signers = &mut self.record().signers;
        let is_known = |known: &Chain| known.leaf().certificate() == path[0].certificate();
        if signers.len() < MAX_VERDICTS && !signers.iter().any(is_known) {
            signers.push(Chain::of_path(path));
        }
    }

    /// Whether it says that it was signed by another key than that of `ca`.
    pub(super) fn names_other_key(&self, ca: &Certificate) -> bool {
        ca.has_other_key_id(self.key_id.as_deref())
    }

    /// Whether the two are editions of one list.
    pub(super) fn is_same_series(&self, other: &Self) -> bool {
        self.has_scope_of(other) && self.is_delta() == other.is_delta()
    }

    /// The same, or else a list and its delta.
    pub(super) fn has_scope_of(&self, other: &Self) -> bool {
        let keys = self.key_id.as_ref().zip(other.key_id.as_ref());
        self.issuer == other.issuer
            && self.scope == other.scope
            && keys.is_none_or(|(own, other)| own == other)
    }

    /// Its CRL number, in a form that sorts.
    pub(super) fn number(&self) -> Option<(usize, &[u8])> {
        self.number.as_ref().map(sortable)
    }

    /// The same for the list that a delta adds to.
    pub(super) fn base_number(&self) -> Option<(usize, &[u8])> {
        self.base.as_ref().map(sortable)
    }

    /// Whether it is a later edition than `other`, or as good. One number stands for one content
    /// (section 5.2.3), so under the same number nothing may have left the list.
    pub(super) fn supersedes(&self, other: &Self) -> bool {
        let start = |crl: &Self| crl.this_update.to_system_time();
        let by_date = start(self).cmp(&start(other));
        let numbers = self.number().zip(other.number());
        let order = numbers.map_or(by_date, |(own, other)| own.cmp(&other));
        let keeps_all = || {
            other.entries.iter().all(|(ca, earlier)| {
                let own = self.entries.get(ca);
                (earlier.keys()).all(|serial| own.is_some_and(|own| own.contains_key(serial)))
            })
        };
        self.is_same_series(other)
            && (order.is_gt() || (order == Ordering::Equal && by_date.is_ge() && keeps_all()))
    }

    /// Takes over the revocations that have left the list since `earlier`, but for holds. A CA that
    /// went on from a backup would otherwise lift them.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        let is_final = |entry: &Entry| entry.listing == Listing::Revoked;
        for (ca, earlier) in &earlier.entries {
            let own = self.entries.entry(ca.clone()).or_default();
            for (serial, entry) in earlier.iter().filter(|(_, entry)| is_final(entry)) {
                if !own.get(serial).is_some_and(is_final) {
                    own.insert(serial.clone(), *entry);
                }
            }
        }
    }

    /// What is wrong with its dates at `time`.
    pub(super) fn out_of_date(&self, time: SystemTime) -> Option<String> {
        let (start, end) = (self.this_update, self.next_update);
        if time < start.to_system_time() {
            return Some(format!("is not valid yet: it starts at {start}"));
        }
        // As in certificates, the last second counts whole.
        let overdue = (time.duration_since(end.to_system_time())).unwrap_or_default();
        (overdue.as_secs() > 0).then(|| format!("has expired: a new one was due at {end}"))
    }

    /// The refusal of a certificate that depends on it.
    pub(super) fn fault(&self, fault: String) -> Reason {
        let crl = self.file.display().to_string();
        Reason::BadCrl { crl, fault }
    }

    pub(super) fn unfit(&self, fault: impl Into<String>, is_early: bool) -> Error {
        let (issuer, fault) = (shorten(self.issuer.to_string()), fault.into());
        let problem = Problem::UnfitCrl {
            issuer,
            fault,
            is_early,
        };
        problem.at(&self.file)
    }
}

fn sortable(number: &Uint) -> (usize, &[u8]) {
    (number.as_bytes().len(), number.as_bytes())
}

fn unknown(extension: &Extension<'_>) -> Problem {
    let id = shorten(extension.id.to_string());
    Problem::UnusableCrl(format!(
        "has a critical extension that is not supported: {id}"
    ))
}
