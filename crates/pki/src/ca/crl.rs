//! Writing and extending a CA's revocation list (RFC 5280, section 5).

use std::fs::{File, TryLockError};
use std::path::Path;
use std::str::FromStr;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use der::oid::AssociatedOid;
use der::{Decode, Sequence};
use x509_cert::crl::RevokedCert;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, CrlNumber, CrlReason, KeyUsage};
use x509_cert::name::Name as DistinguishedName;
use x509_cert::time::Time;
use x509_cert::{AlgorithmIdentifier, Version};

use super::error::{Error, Fault, Usage, read};
use super::issuer::{is_root, time};
use super::signed::{Signed, pem};
use super::template::{DAY, check_lifetime, extension};
use super::{Issuer, Serial};
use crate::Certificate;
use crate::document::{CRL, CRLS, block_count};
use crate::error::Problem;
use crate::output::{Existing, Output, check_outputs, write_files};

const DEFAULT_LIFETIME: Duration = DAY.saturating_mul(30);
const LOCK_WAIT: Duration = Duration::from_secs(60);
const LOCK_RETRY: Duration = Duration::from_millis(10);

const REASONS: [(&str, CrlReason); 6] = [
    ("key-compromise", CrlReason::KeyCompromise),
    ("ca-compromise", CrlReason::CaCompromise),
    ("affiliation-changed", CrlReason::AffiliationChanged),
    ("superseded", CrlReason::Superseded),
    ("cessation-of-operation", CrlReason::CessationOfOperation),
    ("privilege-withdrawn", CrlReason::PrivilegeWithdrawn),
];

/// Why a certificate is revoked, such as `key-compromise`.
#[derive(Clone, Copy, Debug)]
pub struct Reason(CrlReason);

impl FromStr for Reason {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let letters = |text: &str| text.replace('-', "").to_ascii_lowercase();
        let row = REASONS.iter().find(|row| letters(row.0) == letters(text));
        let known = || Usage::Reason(REASONS.map(|(name, _)| name).join(", "));
        Ok(Self(row.ok_or_else(known)?.1))
    }
}

/// A change to a revocation list. With no serial numbers, it only makes the list fresh.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Revocations {
    /// What to revoke.
    pub serials: Vec<Serial>,
    /// Why.
    pub reason: Option<Reason>,
    /// The time until the list must be signed again; by default 30 days.
    pub lifetime: Option<Duration>,
}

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
    /// The serial number of the certificate in a file, if this CA issued it. Of a chain, only the
    /// lowest certificate counts, so that a leaf's file never revokes its intermediate.
    pub fn serial_of(&self, certificate_file: &Path) -> Result<Serial, Error> {
        read(certificate_file, |file| {
            let certificate = lowest(Certificate::parse_all(file)?)?;
            let tbs = certificate.tbs();
            self.check_own(tbs.issuer(), &Signed::from_der(certificate.der())?)?;
            if is_root(&certificate)
                && *tbs.subject_public_key_info() == self.signer.public_key().info
            {
                return Err(Fault::RevokesRoot);
            }
            Ok(Serial(tbs.serial_number().clone()))
        })
    }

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
            added: list.add(revocations, now).map_err(Fault::from)?,
            number: list.number,
            total: list.revoked.len(),
            next_update: now + lifetime,
        };
        let file = self.encode(list, now, update.next_update)?;
        write_files(&[Output::public(path, &file)], &[], existing)?;
        Ok(update)
    }

    fn check_own(&self, issuer: &DistinguishedName, signed: &Signed) -> Result<(), Fault> {
        if issuer != self.tbs().subject() {
            return Err(Fault::OtherIssuer(issuer.to_string()));
        }
        let is_own = signed.is_by(self.tbs().subject_public_key_info())?;
        is_own.then_some(()).ok_or(Fault::NotOurSignature)
    }

    fn parse(&self, file: &[u8]) -> Result<List, Fault> {
        let malformed = |cause| Problem::malformed("revocation list", cause);
        let der = CRLS.one(file)?.der;
        let is_der = *der == file;
        if !is_der && block_count(file) > 1 {
            return Err(Fault::CrlNotAlone);
        }
        let signed = Signed::from_der(&der).map_err(malformed)?;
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

    fn encode(&self, mut list: List, now: SystemTime, next: SystemTime) -> Result<Vec<u8>, Fault> {
        let number = extension(&CrlNumber::try_from(list.number)?)?;
        list.extensions.extend([self.key_id()?, number]);
        let der = self.signer.sign(&Body {
            version: Some(Version::V2),
            algorithm: self.signer.signature_algorithm()?,
            issuer: self.tbs().subject().clone(),
            this_update: time(now)?,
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
        let reason = revocations.reason.map(|Reason(code)| extension(&code));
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

/// The one certificate that issued none of the others.
fn lowest(certificates: Vec<Certificate>) -> Result<Certificate, Problem> {
    let issuers: std::collections::HashSet<_> = (certificates.iter())
        .filter(|certificate| !is_root(certificate))
        .map(|certificate| certificate.tbs().issuer())
        .collect();
    let mut lowest: Vec<_> = (certificates.iter())
        .filter(|certificate| !issuers.contains(certificate.tbs().subject()))
        .collect();
    lowest.dedup_by_key(|certificate| certificate.der().clone());
    match lowest[..] {
        [certificate] => Ok(certificate.clone()),
        _ => Err(Problem::Several {
            count: certificates.len(),
            what: "certificates, which are not one chain",
        }),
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
