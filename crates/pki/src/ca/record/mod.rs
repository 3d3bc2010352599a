//! What the CAs in a folder have issued and revoked.
//!
//! A certificate enters the record before it is written anywhere, so a crash can leave an entry
//! without a certificate, but never the reverse.

mod file;
mod standing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use aws_lc_rs::digest::{SHA256, digest};
use der::DateTime;
use kemlane_files::directory_of;

use self::file::Event;
pub use self::file::{Facts, Moment};
pub use self::standing::{Entry, Status};
use super::error::{Error, Fault};
use super::{CrlUpdate, Issued, Issuer, Original, PublicKey, Serial};
use crate::output::{Existing, check_outputs};
use crate::{Certificate, Name};

/// Enough to tell apart the CAs that one operator runs.
const CA_ID_LEN: usize = 8;

/// The place of a record, which may not exist yet.
#[derive(Clone, Debug)]
pub struct Record {
    path: PathBuf,
}

impl Record {
    /// Its name, unless the user gives another.
    pub const NAME: &str = "kemlane-issued.jsonl";

    /// The record at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The record in the folder that really holds a CA's certificate.
    pub fn beside(certificate_file: &Path) -> Result<Self, Error> {
        if certificate_file.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(Fault::NoPlaceForRecord.at(certificate_file));
        }
        let target = (certificate_file.is_symlink()).then(|| certificate_file.canonicalize());
        let file = target.and_then(Result::ok);
        let folder = directory_of(file.as_deref().unwrap_or(certificate_file));
        Ok(Self::at(folder.join(Self::NAME)))
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Finds out whether it can be extended, ahead of a signature that may spend an XMSS index.
    pub fn check(&self) -> Result<(), Error> {
        self.events()?;
        check_outputs(&[&self.path], &[], Existing::Replace)
            .map_err(|cause| Fault::UnwritableRecord(cause).into())
    }

    /// Enters the certificates, has `write` save them, and notes that it has.
    pub fn keep(
        &self,
        certificates: &[&Issued],
        write: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut new, mut renewed) = (Vec::new(), Vec::new());
        for issued in certificates {
            let (issuer, old) = (issued.issuer(), issued.renews.as_ref());
            new.push(facts(issued.certificate(), issuer, old)?);
            // It may be another program's, and is valid until it is revoked too.
            renewed.extend(old.and_then(|old| facts(old, issuer, None).ok()));
        }
        let saved = Vec::from_iter(new.iter().map(save));
        let enter = |facts| Event::Issued(Box::new(facts));
        self.extend(|events| {
            let is_known = |old: &Facts| {
                standing::issued(events).any(|it| it.ca == old.ca && it.serial == old.serial)
            };
            let unknown = renewed.into_iter().filter(|old| !is_known(old));
            let unknown = unknown.flat_map(|old| [enter(old.clone()), save(&old)]);
            unknown.chain(new.into_iter().map(enter)).collect()
        })?;
        write()?;
        (self.extend(|_| saved)).map_err(|cause| Fault::Unconfirmed(cause).into())
    }

    /// Notes all that is on a CA's list, so that one run makes up for any that did not.
    pub fn note_revocations(&self, issuer: &Issuer, list: &CrlUpdate) -> Result<(), Error> {
        let ca = ca_id(issuer.certificate());
        self.extend(|events| {
            let known = standing::revoked(events);
            let listed = list.listed.iter().map(|(it, why)| (it.to_string(), *why));
            let new = listed.filter(|(serial, compromised)| {
                (known.get(&(&ca[..], &serial[..]))).is_none_or(|was| *compromised && !was)
            });
            Vec::from_iter(new.map(|(serial, compromised)| Event::Revoked {
                ca: ca.clone(),
                serial,
                compromised,
            }))
        })
    }

    /// What `ca` has issued, or else what all have: soonest end first.
    pub fn entries(&self, ca: Option<&Certificate>, now: SystemTime) -> Result<Vec<Entry>, Error> {
        let events = (self.events()?).ok_or_else(|| Fault::NoRecord.at(&self.path))?;
        let (ca, mut entries) = (ca.map(ca_id), standing::entries(&events, now));
        entries.retain(|entry| ca.as_ref().is_none_or(|ca| *ca == entry.facts.ca));
        Ok(entries)
    }

    /// Those of a CA's certificates that bear `name` and have not expired: at least one.
    pub fn serials_of(
        &self,
        issuer: &Issuer,
        name: &Name,
        now: SystemTime,
    ) -> Result<Vec<Serial>, Error> {
        let mut entries = self.entries(Some(issuer.certificate()), now)?;
        entries.retain(|entry| entry.has_name(name) && !entry.facts.is_root && entry.end() >= now);
        if entries.is_empty() {
            return Err(Fault::NameNotRecorded(name.clone()).at(&self.path));
        }
        entries.iter().map(|it| self.serial(&it.facts)).collect()
    }

    /// A CA's other unexpired certificates for the keys that those with `serials` have.
    pub fn sharing_keys(
        &self,
        issuer: &Issuer,
        serials: &[Serial],
        now: SystemTime,
    ) -> Result<Vec<Serial>, Error> {
        let (events, ca) = (
            self.events()?.unwrap_or_default(),
            ca_id(issuer.certificate()),
        );
        let serials: HashSet<_> = serials.iter().map(Serial::to_string).collect();
        let (named, others): (Vec<_>, Vec<_>) = standing::issued(&events)
            .filter(|it| it.ca == ca && !it.is_root)
            .partition(|it| serials.contains(&it.serial));
        let keys: HashSet<_> = named.iter().map(|it| &it.key_sha256).collect();
        (others.into_iter())
            .filter(|it| keys.contains(&it.key_sha256) && it.not_after.0.to_system_time() >= now)
            .map(|it| self.serial(it))
            .collect()
    }

    /// A certificate must not undo a revocation: of `key` as compromised, or of its `original`.
    pub fn check_unrevoked(
        &self,
        issuer: &Issuer,
        key: &PublicKey,
        original: Option<&Original>,
    ) -> Result<(), Error> {
        let events = self.events()?.unwrap_or_default();
        let (revoked, fingerprint) = (standing::revoked(&events), key.fingerprint());
        let is_compromised = |it: &&Facts| {
            it.key_sha256 == fingerprint
                && revoked.get(&(&it.ca[..], &it.serial[..])) == Some(&true)
        };
        if let Some(facts) = standing::issued(&events).find(is_compromised) {
            return Err(Fault::CompromisedKey(facts.serial.clone()).into());
        }
        let ca = issuer.certificate();
        let is_revoked = |it: &&Original| {
            ca.names_issuer_of(&it.certificate)
                && revoked.contains_key(&(&ca_id(ca)[..], &it.certificate.serial()[..]))
        };
        (original.filter(is_revoked)).map_or(Ok(()), |it| Err(Fault::CopiesRevoked.at(&it.path)))
    }

    fn serial(&self, facts: &Facts) -> Result<Serial, Error> {
        let serial = format!("0x{}", facts.serial).parse();
        serial.map_err(|_| Fault::RecordedSerial(facts.serial.clone()).at(&self.path))
    }

    fn events(&self) -> Result<Option<Vec<Event>>, Error> {
        file::read(&self.path).map_err(|fault| fault.at(&self.path))
    }

    fn extend(&self, news: impl FnOnce(&[Event]) -> Vec<Event>) -> Result<(), Error> {
        file::extend(&self.path, news).map_err(|fault| fault.at(&self.path))
    }
}

/// A CA is its key and its name, which its renewed and cross-signed certificates share.
fn ca_id(ca: &Certificate) -> String {
    let holder = [&ca.spki()[..], ca.tbs().subject.contents()].concat();
    hex::encode(&digest(&SHA256, &holder).as_ref()[..CA_ID_LEN])
}

fn save(facts: &Facts) -> Event {
    Event::Saved {
        ca: facts.ca.clone(),
        serial: facts.serial.clone(),
    }
}

fn facts(
    certificate: &Certificate,
    issuer: &Certificate,
    renews: Option<&Certificate>,
) -> der::Result<Facts> {
    let moment = |time: &SystemTime| DateTime::from_system_time(*time).map(Moment);
    Ok(Facts {
        ca: ca_id(issuer),
        serial: certificate.serial(),
        subject: certificate.subject(),
        issuer: certificate.issuer(),
        names: certificate.names().iter().map(Name::to_string).collect(),
        is_ca: certificate.is_ca(),
        is_root: certificate.is_same_holder(issuer),
        key_algorithm: certificate.key_algorithm(),
        key_sha256: hex::encode(digest(&SHA256, &certificate.spki())),
        not_before: moment(certificate.validity().start())?,
        not_after: moment(certificate.validity().end())?,
        renews: renews.map(Certificate::serial),
    })
}
