//! Writing and extending a CA's revocation list (RFC 5280, section 5).

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use der::oid::AssociatedOid;
use der::{Decode, Sequence};
use kemlane_files::{LOCK_WAIT, Tally};
use x509_cert::crl::RevokedCert;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, CrlNumber, CrlReason, KeyUsage};
use x509_cert::time::Time;
use x509_cert::{AlgorithmIdentifier, Version};

use super::error::{Error, Fault, read};
use super::issued::time;
use super::issuer::CLOCK_SKEW;
use super::template::{DAY, check_lifetime, extension};
use super::{Issuer, Reason, Revocations, Serial};
use crate::distinguished_name::DistinguishedName;
use crate::document::{self, CRL, CRLS, pem};
use crate::error::Problem;
use crate::input::MAX_FILE_MIB;
use crate::output::{Existing, Output, check_outputs, write_files};
use crate::signed::{Algorithms, Signed};
use crate::verify::Crl;

const DEFAULT_LIFETIME: Duration = DAY.saturating_mul(30);

/// What a list says after a change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrlUpdate {
    /// Its CRL number.
    pub number: u128,
    /// The serial numbers that were not on it before.
    pub added: Vec<Serial>,
    /// How many are on it now.
    pub total: usize,
    /// When it goes out of date.
    pub next_update: SystemTime,
    /// Every serial number on it, and whether the reason is a compromised key.
    pub(super) listed: Vec<(Serial, bool)>,
}

/// TBSCertList. x509-cert's own cannot read version 1, which `openssl ca` may write.
#[derive(Sequence)]
struct Body {
    version: Option<Version>,
    algorithm: AlgorithmIdentifier,
    issuer: DistinguishedName,
    this_update: Time,
    next_update: Option<Time>,
    revoked: Option<Vec<RevokedCert>>,
    #[asn1(context_specific = "0", optional = "true")]
    extensions: Option<Vec<Extension>>,
}

/// What carries over from one edition of a list to the next.
#[derive(Default)]
struct List {
    number: u128,
    date: Option<SystemTime>,
    revoked: Vec<RevokedCert>,
    extensions: Vec<Extension>,
    is_der: bool,
}

impl Issuer {
    /// Signs the next edition of the list at `path`, or its first if there has been none.
    ///
    /// Callers take turns through a lock on a file beside it, so none loses another's entries. That
    /// file remembers the list, so that a lost one is not replaced by one that revokes less.
    pub fn revoke(
        &self,
        path: &Path,
        revocations: &Revocations,
        now: SystemTime,
    ) -> Result<CrlUpdate, Error> {
        let lifetime = check_lifetime(revocations.lifetime.unwrap_or(DEFAULT_LIFETIME))?;
        let usage = self.tbs().get_extension::<KeyUsage>();
        if !usage.is_ok_and(|usage| usage.is_none_or(|(_, bits)| bits.crl_sign())) {
            return Err(Fault::MissingUsage("cRLSign").into());
        }
        check_outputs(&[path], &[], Existing::Replace)?;
        let tally = lock(path).map_err(|fault| fault.at(&Tally::path(path)))?;

        let ca = self.signer.public_key().fingerprint();
        let written = tally.count(&ca);
        let (mut list, existing) = match (path.exists(), written) {
            (true, _) => (read(path, |file| self.parse(file))?, Existing::Replace),
            (false, Some(last)) => return Err(Fault::LostCrl(last, Tally::path(path)).at(path)),
            (false, None) => (List::default(), Existing::Keep),
        };
        if let Some(last) = written.filter(|&last| last > list.number) {
            return Err(Fault::OlderCrl(last, Tally::path(path)).at(path));
        }
        list.number = (list.number.checked_add(1)).ok_or_else(|| Fault::CrlNumber.at(path))?;
        let update = CrlUpdate {
            added: list.add(revocations, now)?,
            number: list.number,
            total: list.revoked.len(),
            next_update: now + lifetime,
            listed: list.revoked.iter().map(summary).collect(),
        };
        let file = self.encode(list, now, update.next_update, path)?;
        write_files(&[Output::public(path, &file)], &[], existing)?;
        tally.record(&ca, update.number);
        Ok(update)
    }

    pub(super) fn check_own(
        &self,
        issuer: &DistinguishedName,
        signed: &Signed<'_>,
    ) -> Result<(), Fault> {
        if *issuer != self.tbs().subject {
            return Err(Fault::OtherIssuer(issuer.to_string()));
        }
        let verdict = signed.verify(&self.tbs().key, &Algorithms::new(true));
        verdict.map_err(|flaw| Fault::from_flaw(flaw, Fault::NotOurSignature))
    }

    fn parse(&self, file: &[u8]) -> Result<List, Fault> {
        let malformed = |cause| Problem::malformed("revocation list", cause);
        let der = CRLS.one(file)?.der;
        if document::count(file) > 1 {
            return Err(Fault::CrlNotAlone);
        }
        let signed = Signed::split(&der).map_err(malformed)?;
        let body: Body = signed.body.decode_as().map_err(malformed)?;
        self.check_own(&body.issuer, &signed)?;
        self.signer.witness(file);

        let mut list = List {
            date: Some(body.this_update.to_system_time()),
            revoked: body.revoked.unwrap_or_default(),
            is_der: document::is_der(file),
            ..List::default()
        };
        for extension in body.extensions.into_iter().flatten() {
            match extension.extn_id {
                CrlNumber::OID => {
                    let number = u128::from_der(extension.extn_value.as_bytes());
                    list.number = number.map_err(|_| Fault::CrlNumber)?;
                }
                AuthorityKeyIdentifier::OID => {}
                oid if extension.critical => return Err(Fault::PartialCrl(oid)),
                _ => list.extensions.push(extension),
            }
        }
        Ok(list)
    }

    fn encode(
        &self,
        mut list: List,
        now: SystemTime,
        next: SystemTime,
        path: &Path,
    ) -> Result<Vec<u8>, Error> {
        let number = extension(&CrlNumber::try_from(list.number)?)?;
        list.extensions.extend([self.key_id()?, number]);
        // Readers that go by the date must not take it for older than another program's last list.
        let after_last = list.date.map(|date| now.min(date + Duration::from_secs(1)));
        let date = after_last.into_iter().fold(now - CLOCK_SKEW, Ord::max);
        let body = Body {
            version: Some(Version::V2),
            algorithm: self.signer.signature_algorithm()?,
            issuer: self.tbs().subject.clone(),
            this_update: time(date)?,
            next_update: Some(time(next)?),
            revoked: Some(list.revoked).filter(|revoked| !revoked.is_empty()),
            extensions: Some(list.extensions),
        };
        let file = |der: &[u8]| match list.is_der {
            true => Ok(der.to_vec()),
            false => pem(CRL, der).map(Vec::from),
        };
        let der = self.signer.sign(&body, |der| {
            check_len(file(der)?.len(), list.is_der).map_err(|fault| fault.at(path))?;
            Ok(Crl::parse(der, path).map(drop).map_err(|it| it.at(path))?)
        })?;
        Ok(file(&der)?)
    }
}

fn check_len(len: usize, is_der: bool) -> Result<(), Fault> {
    let remedy = match is_der {
        true => "have this CA revoked, and issue from a new one",
        false => "convert it with `openssl crl -outform DER`, which leaves room for a third more",
    };
    match len as u64 > MAX_FILE_MIB << 20 {
        true => Err(Fault::LargeCrl(len, remedy)),
        false => Ok(()),
    }
}

impl List {
    /// Returns those that are new. An old entry keeps its date, and its reason unless the key has
    /// since been compromised.
    fn add(&mut self, revocations: &Revocations, now: SystemTime) -> der::Result<Vec<Serial>> {
        let reason = revocations.reason.map(|reason| extension(&reason.0));
        let extensions = reason.transpose()?.map(|reason| vec![reason]);
        if revocations.reason.is_some_and(Reason::is_compromise) {
            let named: HashSet<_> =
                (revocations.serials.iter().map(|it| it.0.as_bytes())).collect();
            for old in &mut self.revoked {
                if named.contains(old.serial_number.as_bytes()) && !summary(old).1 {
                    let own = old.crl_entry_extensions.get_or_insert_default();
                    own.retain(|it| it.extn_id != CrlReason::OID);
                    own.extend(extensions.iter().flatten().cloned());
                }
            }
        }
        let serials = self.revoked.iter().map(|old| old.serial_number.as_bytes());
        let mut listed: HashSet<_> = serials.map(Vec::from).collect();
        let mut added = Vec::new();
        for serial in &revocations.serials {
            if listed.insert(serial.0.as_bytes().into()) {
                self.revoked.push(RevokedCert {
                    serial_number: serial.0.clone(),
                    revocation_date: time(now)?,
                    crl_entry_extensions: extensions.clone(),
                });
                added.push(serial.clone());
            }
        }
        Ok(added)
    }
}

fn summary(entry: &RevokedCert) -> (Serial, bool) {
    let extensions = entry.crl_entry_extensions.iter().flatten();
    let is_compromised = (extensions.filter(|it| it.extn_id == CrlReason::OID))
        .flat_map(|it| CrlReason::from_der(it.extn_value.as_bytes()))
        .any(|reason| Reason(reason).is_compromise());
    (Serial(entry.serial_number.clone()), is_compromised)
}

fn lock(list: &Path) -> Result<Tally, Fault> {
    let tally = Tally::lock(list, Instant::now() + LOCK_WAIT).map_err(Problem::Write)?;
    tally.ok_or(Fault::Locked(LOCK_WAIT.as_secs()))
}
