//! The keys that seal session tickets, and the file in which a fleet shares them.
//!
//! The file is one PEM block: a version byte, the keys, and the SHA-256 of both. A key is its name,
//! its start and its end in big-endian Unix seconds, and its secret.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use aws_lc_rs::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use kemlane_files::{Held, LOCK_WAIT};
use zeroize::Zeroizing;

use crate::document::{self, TICKET_KEY_FILES, TICKET_KEYS};
use crate::error::{Error, Problem};
use crate::output::{Existing, Output, write_files};
use crate::{Contents, input};

const VERSION: u8 = 1;
const ENTRY_LEN: usize = TicketKey::NAME_LEN + 8 + 8 + 32;
/// Hourly rotation keeps 26.
pub(crate) const MAX_KEYS: usize = 64;
/// The end of the year 9999, and so of RFC 3339.
const LAST_SECOND: u64 = 253_402_300_799;

/// The longest that a server may let a session be resumed.
pub const MAX_TICKET_LIFETIME: Duration = Duration::from_hours(24);
/// A key outlasts its successor's start by its last tickets' life, and an hour for late copies.
const OVERLAP: u64 = MAX_TICKET_LIFETIME.as_secs() + 3600;

/// A 256-bit key, wiped when dropped. Its times are in Unix seconds.
pub struct TicketKey {
    /// Random and public. Each ticket begins with its key's.
    pub name: [u8; Self::NAME_LEN],
    /// When it takes over the sealing. It opens tickets before then too.
    pub start: u64,
    /// From then on it neither seals nor opens.
    pub end: u64,
    secret: Box<Zeroizing<[u8; 32]>>,
}

impl TicketKey {
    /// The bytes of a name.
    pub const NAME_LEN: usize = 8;

    /// A new key, from the operating system's generator.
    pub fn generate(start: u64, lifetime: Duration) -> Result<Self, getrandom::Error> {
        let mut key = Self {
            name: [0; _],
            start: start.min(LAST_SECOND),
            end: start.saturating_add(lifetime.as_secs()).min(LAST_SECOND),
            secret: Box::default(),
        };
        getrandom::fill(&mut key.name)?;
        getrandom::fill(&mut key.secret[..])?;
        Ok(key)
    }

    /// The key itself.
    pub fn expose_secret(&self) -> &[u8; 32] {
        &self.secret
    }

    fn decode(entry: &[u8]) -> Option<Self> {
        let (&name, rest) = entry.split_first_chunk()?;
        let (&start, rest) = rest.split_first_chunk()?;
        let (&end, secret) = rest.split_first_chunk()?;
        let mut key = Self {
            name,
            start: u64::from_be_bytes(start),
            end: u64::from_be_bytes(end),
            secret: Box::default(),
        };
        key.secret.copy_from_slice(secret);
        (key.start.max(key.end) <= LAST_SECOND).then_some(key)
    }
}

/// The keys of a file: at least one, oldest first.
pub struct TicketKeyFile(Vec<TicketKey>);

impl TicketKeyFile {
    /// Reads one from memory.
    pub fn parse(contents: &Contents) -> Result<Self, Error> {
        contents.parse(Self::decode)
    }

    /// Writes a file with one new key.
    pub fn create(
        path: &Path,
        now: u64,
        lifetime: Duration,
        existing: Existing,
    ) -> Result<Self, Error> {
        // Or a rotation in progress would bring back the keys that this is to be rid of.
        let replaces = existing == Existing::Replace && path.exists();
        let _held = replaces.then(|| lock(path)).transpose()?;
        Self(Vec::new()).write_with_new_key(path, now, lifetime, existing)
    }

    /// Adds a key that starts after `delay`, brings the others' ends forward, and drops those that
    /// have ended. If none is left to seal meanwhile, the new one starts now.
    pub fn rotate(
        path: &Path,
        now: u64,
        delay: Duration,
        lifetime: Duration,
    ) -> Result<Self, Error> {
        let _held = lock(path)?;
        let mut file = input::read(path, Self::decode)?;
        file.0.retain(|key| now < key.end);
        if file.0.len() == MAX_KEYS {
            return Err(Problem::TooManyTicketKeys.at(path));
        }
        let last_end = file.0.iter().map(|key| key.end).max();
        let start = (now.saturating_add(delay.as_secs())).min(last_end.unwrap_or(now));
        for key in &mut file.0 {
            key.end = key.end.min(start + OVERLAP);
        }
        file.write_with_new_key(path, start, lifetime, Existing::Replace)
    }

    /// Its keys.
    pub fn keys(&self) -> &[TicketKey] {
        &self.0
    }

    fn write_with_new_key(
        mut self,
        path: &Path,
        start: u64,
        lifetime: Duration,
        existing: Existing,
    ) -> Result<Self, Error> {
        let key = TicketKey::generate(start, lifetime);
        self.0
            .push(key.map_err(|cause| Problem::Random(cause).at(path))?);
        let text = self.encode().map_err(|problem| problem.at(path))?;
        write_files(&[Output::secret(path, text.as_bytes())], &[], existing)?;
        Ok(self)
    }

    fn encode(&self) -> Result<Zeroizing<String>, Problem> {
        let len = 1 + ENTRY_LEN * self.0.len() + SHA256_OUTPUT_LEN;
        let mut bytes = Zeroizing::new(Vec::with_capacity(len));
        bytes.push(VERSION);
        for key in &self.0 {
            bytes.extend(key.name);
            bytes.extend(key.start.to_be_bytes());
            bytes.extend(key.end.to_be_bytes());
            bytes.extend(key.expose_secret());
        }
        let checksum = digest(&SHA256, &bytes);
        bytes.extend(checksum.as_ref());
        Ok(document::pem(TICKET_KEYS, &bytes)?.into())
    }

    fn decode(file: &[u8]) -> Result<Self, Problem> {
        let document = TICKET_KEY_FILES.one(file).map_err(|it| match it {
            Problem::UnknownFormat => Problem::NoTicketKeys,
            other => other,
        })?;
        let damaged = |cause| Problem::malformed("list of ticket keys", cause);
        // Every version ends so, which tells a damaged file from a later one.
        let body = (document.der.split_last_chunk::<SHA256_OUTPUT_LEN>())
            .filter(|(body, checksum)| digest(&SHA256, body).as_ref() == *checksum);
        let (body, _) = body.ok_or_else(|| damaged("its checksum is wrong"))?;
        let entries = match body {
            [VERSION, entries @ ..] => entries,
            [version, ..] => return Err(Problem::TicketKeysVersion(*version)),
            [] => &[],
        };
        let (entries, rest) = entries.as_chunks::<ENTRY_LEN>();
        if !rest.is_empty() || !(1..=MAX_KEYS).contains(&entries.len()) {
            return Err(damaged("its length is wrong"));
        }
        let keys = entries.iter().map(|entry| TicketKey::decode(entry));
        let keys = keys.collect::<Option<_>>();
        Ok(Self(keys.ok_or_else(|| damaged("a date is out of range"))?))
    }
}

/// Two rotations at once must not lose a key that a server may have read.
fn lock(path: &Path) -> Result<Held, Error> {
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        return Err(Problem::NotOrdinary.at(path));
    }
    let held = Held::wait(path, File::options().read(true), Instant::now() + LOCK_WAIT);
    let held = held.map_err(|cause| Problem::Read(cause).at(path))?;
    held.ok_or_else(|| Problem::FileLocked(LOCK_WAIT.as_secs()).at(path))
}
