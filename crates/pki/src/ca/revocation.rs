//! What to revoke, and why.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use der::{Decode, Encode};
use kemlane_suite::is_same_name;
use x509_cert::ext::pkix::CrlReason;

use super::error::{Error, Fault, Usage, read};
use super::original::lowest;
use super::{Issuer, Serial};
use crate::Certificate;
use crate::algorithm_id::is_same_key;
use crate::signed::Signed;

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
pub struct Reason(pub(super) CrlReason);

impl Reason {
    /// Whether it says that the key is in other hands.
    pub fn is_compromise(self) -> bool {
        matches!(self.0, CrlReason::KeyCompromise | CrlReason::CaCompromise)
    }
}

impl FromStr for Reason {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let row = REASONS.iter().find(|row| is_same_name(row.0, text));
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

impl Issuer {
    /// The serial number of the certificate in a file, if this CA issued it. Of a chain, only the
    /// lowest certificate counts, so that a leaf's file never revokes its intermediate.
    pub fn serial_of(&self, certificate_file: &Path) -> Result<Serial, Error> {
        read(certificate_file, |file| {
            self.signer.witness(file);
            let certificate = lowest(Certificate::parse_all(file)?)?;
            let tbs = certificate.tbs();
            self.check_own(&tbs.issuer, &Signed::split(certificate.der())?)?;
            if certificate.is_self_issued() && is_same_key(&tbs.key, &self.signer.public_key().info)
            {
                return Err(Fault::RevokesRoot);
            }
            Ok(Serial(Decode::from_der(&tbs.serial.to_der()?)?))
        })
    }
}
