//! Reading certificate revocation lists (RFC 5280, section 5).

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use der::asn1::{AnyRef, OctetString, Uint};
use der::oid::AssociatedOid;
use der::{Decode, Encode, Tag, Tagged};
use x509_cert::crl::TbsCertList;
use x509_cert::ext::pkix::name::{DistributionPointName, GeneralName};
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BaseCrlNumber, CrlDistributionPoints, CrlNumber, CrlReason,
    IssuingDistributionPoint, SubjectKeyIdentifier,
};
use x509_cert::name::Name;
use x509_cert::time::Time;

use super::chain::{Chain, Link, shorten};
use crate::distinguished_name::Folded;
use crate::document::CRLS;
use crate::error::{Error, Problem};
use crate::signed::{Algorithms, Flaw, Signed};
use crate::{Certificate, Contents};

/// Keys whose verdict on one CRL is remembered. Two are usual only while a CA changes its key.
const MAX_VERDICTS: usize = 8;

/// A complete CRL from a certificate's own issuer. Its signature is checked when a path needs it.
#[derive(Debug)]
pub(crate) struct Crl {
    pub(super) file: PathBuf,
    pub(crate) issuer: Name,
    pub(super) folded_issuer: Folded,
    key_id: Option<OctetString>,
    pub(crate) this_update: Time,
    pub(crate) next_update: Time,
    number: Option<Uint>,
    /// By serial number.
    pub(crate) revoked: HashMap<Vec<u8>, Entry>,
    scope: Option<IssuingDistributionPoint>,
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

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(super) date: Time,
    /// A later list may lift a hold, and no other revocation (section 5.3.1).
    pub(super) is_hold: bool,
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
        let body = body(der).map_err(malformed)?;
        let (mut number, mut scope) = (None, None::<IssuingDistributionPoint>);
        let mut key_id = None;
        for extension in body.crl_extensions.iter().flatten() {
            let value = extension.extn_value.as_bytes();
            match extension.extn_id {
                CrlNumber::OID => number = Some(Uint::from_der(value).map_err(malformed)?),
                IssuingDistributionPoint::OID => {
                    scope = Some(Decode::from_der(value).map_err(malformed)?);
                }
                AuthorityKeyIdentifier::OID if !extension.critical => {
                    let id = AuthorityKeyIdentifier::from_der(value);
                    key_id = id.ok().and_then(|id| id.key_identifier);
                }
                BaseCrlNumber::OID => return Err(Problem::UnusableCrl("is a delta CRL")),
                _ if extension.critical => return Err(UNKNOWN_EXTENSION),
                _ => {}
            }
        }
        if scope.as_ref().is_some_and(|scope| {
            scope.indirect_crl
                || scope.only_some_reasons.is_some()
                || scope.only_contains_attribute_certs
        }) {
            let fault = "is indirect, or only for some reasons or for attribute certificates";
            return Err(Problem::UnusableCrl(fault));
        }

        let mut revoked = HashMap::new();
        for entry in body.revoked_certificates.into_iter().flatten() {
            let extensions = || entry.crl_entry_extensions.iter().flatten();
            if extensions().any(|extension| extension.critical) {
                return Err(UNKNOWN_EXTENSION);
            }
            let is_hold = extensions().any(|extension| {
                let reason = CrlReason::from_der(extension.extn_value.as_bytes());
                extension.extn_id == CrlReason::OID && reason == Ok(CrlReason::CertificateHold)
            });
            let date = entry.revocation_date;
            revoked.insert(
                entry.serial_number.as_bytes().into(),
                Entry { date, is_hold },
            );
        }
        Ok(Self {
            file: file.into(),
            folded_issuer: Folded::of(&body.issuer),
            issuer: body.issuer,
            key_id,
            this_update: body.this_update,
            next_update: (body.next_update).ok_or(Problem::UnusableCrl("has no nextUpdate"))?,
            number,
            revoked,
            scope,
            der: der.into(),
            verdicts: Mutex::default(),
            record: Mutex::default(),
        })
    }

    /// Whether it would list `certificate`, had that been revoked (section 6.3.3 b).
    pub(super) fn covers(&self, certificate: &Certificate) -> bool {
        let Some(scope) = &self.scope else {
            return true;
        };
        let is_other_kind = if certificate.is_ca() {
            scope.only_contains_user_certs
        } else {
            scope.only_contains_ca_certs
        };
        let stated = certificate.tbs().get_extension::<CrlDistributionPoints>();
        let stated = stated.ok().flatten();
        let mut stated = (stated.iter().flat_map(|(_, points)| &points.0))
            .flat_map(|point| full_names(&point.distribution_point));
        let is_its_shard = scope.distribution_point.is_none()
            || stated.any(|name| full_names(&scope.distribution_point).contains(name));
        !is_other_kind && is_its_shard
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
        match (&self.key_id, ca.tbs().get_extension()) {
            (Some(named), Ok(Some((_, SubjectKeyIdentifier(own))))) => *named != own,
            _ => false,
        }
    }

    /// Whether the two are editions of one list.
    pub(super) fn is_same_series(&self, other: &Self) -> bool {
        let keys = self.key_id.as_ref().zip(other.key_id.as_ref());
        self.folded_issuer == other.folded_issuer
            && self.scope == other.scope
            && keys.is_none_or(|(own, other)| own == other)
    }

    /// Its CRL number, in a form that sorts.
    pub(super) fn number(&self) -> Option<(usize, &[u8])> {
        let bytes = self.number.as_ref()?.as_bytes();
        Some((bytes.len(), bytes))
    }

    /// Whether it is a later edition than `other`, or as good. One number stands for one content
    /// (section 5.2.3), so under the same number nothing may have left the list.
    pub(super) fn supersedes(&self, other: &Self) -> bool {
        let start = |crl: &Self| crl.this_update.to_system_time();
        let by_date = start(self).cmp(&start(other));
        let numbers = self.number().zip(other.number());
        let order = numbers.map_or(by_date, |(own, other)| own.cmp(&other));
        let keeps_all = || other.revoked.keys().all(|it| self.revoked.contains_key(it));
        self.is_same_series(other)
            && (order.is_gt() || (order == Ordering::Equal && by_date.is_ge() && keeps_all()))
    }

    /// Takes over the revocations that have left the list since `earlier`, but for holds. A CA that
    /// went on from a backup would otherwise lift them.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        for (serial, entry) in earlier.revoked.iter().filter(|(_, entry)| !entry.is_hold) {
            if self.revoked.get(serial).is_none_or(|own| own.is_hold) {
                self.revoked.insert(serial.clone(), entry.clone());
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

const UNKNOWN_EXTENSION: Problem =
    Problem::UnusableCrl("has a critical extension that is not supported");

/// x509-cert wants a version, which version 1 leaves out. `openssl ca` makes those by default.
fn body(der: &[u8]) -> der::Result<TbsCertList> {
    let signed = Signed::split(der)?;
    let mut fields: Vec<AnyRef<'_>> = signed.body.decode_as()?;
    if fields
        .first()
        .is_some_and(|first| first.tag() != Tag::Integer)
    {
        fields.insert(0, AnyRef::new(Tag::Integer, &[0])?);
    }
    // The signed copy of the algorithm must be the one used (section 5.1.1.2).
    if fields.get(1) != Some(&signed.algorithm) {
        return Err(Tag::Sequence.value_error().into());
    }
    TbsCertList::from_der(&fields.to_der()?)
}

fn full_names(point: &Option<DistributionPointName>) -> &[GeneralName] {
    match point {
        Some(DistributionPointName::FullName(names)) => names,
        _ => &[],
    }
}
