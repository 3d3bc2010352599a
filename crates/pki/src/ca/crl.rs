//! Writing and extending a CA's revocation list (RFC 5280, section 5).

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use der::oid::AssociatedOid;
use der::{Decode, Sequence};
use x509_cert::crl::RevokedCert;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, CrlNumber, KeyUsage};
use x509_cert::name::Name as DistinguishedName;
use x509_cert::time::Time;
use x509_cert::{AlgorithmIdentifier, Version};

use super::error::{Error, Fault, read};
use super::issuer::CLOCK_SKEW;
use super::issuer::time;
use super::template::{DAY, check_lifetime, extension};
use super::{Issuer, Revocations, Serial};
use crate::document::pem;
use crate::document::{CRL, CRLS, block_count};
use crate::error::Problem;
use crate::output::{Existing, Output, check_outputs, write_files};
use crate::signed::{Algorithms, Signed};

const DEFAULT_LIFETIME: Duration = DAY.saturating_mul(30);
const LOCK_WAIT: Duration = Duration::from_secs(60);
const LOCK_RETRY: Duration = Duration::from_millis(10);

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
    revoked: Vec<RevokedCert>,
    extensions: Vec<Extension>,
    is_der: bool,
}

impl Issuer {
    /// Signs the next edition of the list at `path`, or its first if there is no such file.
    ///
    /// Callers take turns through a lock on a file beside it, so none loses another's entries.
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
        let lock_file = path.with_added_extension("lock");
        let _lock = lock(&lock_file).map_err(|fault| fault.at(&lock_file))?;

        let (mut list, existing) = match path.exists() {
            true => (read(path, |file| self.parse(file))?, Existing::Replace),
            false => (List::default(), Existing::Keep),
        };
        list.number = (list.number.checked_add(1)).ok_or_else(|| Fault::CrlNumber.at(path))?;
        let update = CrlUpdate {
            added: list.add(revocations, now)?,
            number: list.number,
            total: list.revoked.len(),
            next_update: now + lifetime,
        };
        let file = self.encode(list, now, update.next_update)?;
        write_files(&[Output::public(path, &file)], &[], existing)?;
        Ok(update)
    }

    pub(super) fn check_own(
        &self,
        issuer: &DistinguishedName,
        signed: &Signed<'_>,
    ) -> Result<(), Fault> {
        if issuer != self.tbs().subject() {
            return Err(Fault::OtherIssuer(issuer.to_string()));
        }
        let verdict = signed.verify(self.tbs().subject_public_key_info(), &Algorithms::new(true));
        verdict.map_err(|flaw| Fault::from_flaw(flaw, Fault::NotOurSignature))
    }

    fn parse(&self, file: &[u8]) -> Result<List, Fault> {
        let malformed = |cause| Problem::malformed("revocation list", cause);
        let der = CRLS.one(file)?.der;
        let is_der = *der == file;
        if !is_der && block_count(file) > 1 {
            return Err(Fault::CrlNotAlone);
        }
        let signed = Signed::split(&der).map_err(malformed)?;
        let body: Body = signed.body.decode_as().map_err(malformed)?;
        self.check_own(&body.issuer, &signed)?;

        let mut list = List {
            revoked: body.revoked.unwrap_or_default(),
            is_der,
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

    fn encode(&self, mut list: List, now: SystemTime, next: SystemTime) -> Result<Vec<u8>, Error> {
        let number = extension(&CrlNumber::try_from(list.number)?)?;
        list.extensions.extend([self.key_id()?, number]);
        let der = self.signer.sign(&Body {
            version: Some(Version::V2),
            algorithm: self.signer.signature_algorithm()?,
            issuer: self.tbs().subject().clone(),
            this_update: time(now - CLOCK_SKEW)?,
            next_update: Some(time(next)?),
            revoked: Some(list.revoked).filter(|revoked| !revoked.is_empty()),
            extensions: Some(list.extensions),
        })?;
        Ok(if list.is_der {
            der
        } else {
            pem(CRL, &der)?.into()
        })
    }
}

impl List {
    /// Returns those that are new. An old entry keeps its date and its reason.
    fn add(&mut self, revocations: &Revocations, now: SystemTime) -> der::Result<Vec<Serial>> {
        let reason = revocations.reason.map(|reason| extension(&reason.0));
        let extensions = reason.transpose()?.map(|reason| vec![reason]);
        let mut added = Vec::new();
        for serial in &revocations.serials {
            if !self.revoked.iter().any(|old| old.serial_number == serial.0) {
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

fn lock(path: &Path) -> Result<File, Fault> {
    let file = File::options().append(true).create(true).open(path);
    let (file, start) = (file.map_err(Problem::Write)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(Problem::Write(cause).into()),
            Err(_) if start.elapsed() > LOCK_WAIT => {
                return Err(Fault::Locked(LOCK_WAIT.as_secs()));
            }
            Err(_) => thread::sleep(LOCK_RETRY),
        }
    }
}
