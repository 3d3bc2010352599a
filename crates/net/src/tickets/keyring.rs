//! The keys in use, and sealing with them.
//!
//! A ticket is its key's name, a random nonce, and an AES-256-GCM-SIV ciphertext (RFC 8452). Copies
//! that share a key cannot count their nonces together, and plain GCM would allow them 2^32 in all.
//! Here each nonce derives its own key, and one that repeats, as in a cloned machine, shows only
//! whether two tickets are the same.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use kemlane_pki::{TicketKey, TicketKeyFile};
use zeroize::Zeroizing;

use super::{TicketOptions, TicketRefusal};
use crate::error::Error;
use crate::files::Files;

const HEADER_LEN: usize = TicketKey::NAME_LEN + NONCE_LEN;
pub(super) const OVERHEAD: usize = HEADER_LEN + 16;
/// How long a key of our own seals.
const ROTATION: Duration = Duration::from_hours(1);

#[doc(hidden)]
pub struct Keyring {
    /// Oldest first. Handshakes only read, but for the one in an hour that makes a key.
    keys: RwLock<Vec<Key>>,
    pub(super) ticket_lifetime: Duration,
    /// The file, and from its first key's start to its last key's end.
    pub file: Option<(PathBuf, RangeInclusive<SystemTime>)>,
}

struct Key {
    name: [u8; TicketKey::NAME_LEN],
    start: u64,
    end: u64,
    /// AWS-LC wipes it when it is dropped.
    cipher: LessSafeKey,
}

impl From<&TicketKey> for Key {
    fn from(key: &TicketKey) -> Self {
        let cipher = UnboundKey::new(&AES_256_GCM_SIV, key.expose_secret());
        Self {
            name: key.name,
            start: key.start,
            end: key.end,
            cipher: LessSafeKey::new(cipher.expect("the key has 256 bits")),
        }
    }
}

impl Keyring {
    /// Without a file it begins empty: no secret is made ahead of its use.
    pub(crate) fn read(options: &TicketOptions, files: &mut Files) -> Result<Self, Error> {
        let (mut keys, mut file) = (Vec::new(), None);
        if let Some(source) = options.source() {
            let parsed = TicketKeyFile::parse(&source.read(files)?)?;
            keys.extend(parsed.keys().iter().map(Key::from));
            let start = keys.iter().map(|key| key.start).min();
            let end = keys.iter().map(|key| key.end).max();
            let [start, end] =
                [start, end].map(|it| UNIX_EPOCH + Duration::from_secs(it.unwrap_or_default()));
            file = Some((source.path().into(), start..=end));
        }
        Ok(Self {
            keys: RwLock::new(keys),
            ticket_lifetime: options.lifetime,
            file,
        })
    }

    /// Wipes the keys that have ended, which are out of use already.
    pub fn wipe_ended(&self) {
        let now = crate::stream::now().as_secs();
        self.keys_mut().retain(|key| now < key.end);
    }

    pub(super) fn seal(&self, scope: &[u8], plain: &[u8], now: u64) -> Option<Vec<u8>> {
        let mut nonce = [0; NONCE_LEN];
        getrandom::fill(&mut nonce).ok()?;
        let keys = self.keys();
        match self.sealer(&keys, now) {
            Some(key) => return key.seal(nonce, scope, plain),
            None if self.file.is_some() => return None,
            None => drop(keys),
        }
        let mut keys = self.keys_mut();
        if self.sealer(&keys, now).is_none() {
            let key = TicketKey::generate(now, ROTATION + self.ticket_lifetime).ok()?;
            keys.retain(|key| now < key.end);
            keys.push(Key::from(&key));
        }
        keys.last()?.seal(nonce, scope, plain)
    }

    /// A key opens before its start too, for a copy whose clock is ahead.
    pub(super) fn open(
        &self,
        scope: &[u8],
        ticket: &[u8],
        now: u64,
    ) -> Result<Zeroizing<Vec<u8>>, TicketRefusal> {
        let keys = self.keys();
        let mut live = keys.iter().filter(|key| now < key.end);
        let key = live.find(|key| ticket.starts_with(&key.name));
        let plain = key.ok_or(TicketRefusal::UnknownKey)?.open(scope, ticket);
        plain.ok_or(TicketRefusal::Mismatch)
    }

    fn sealer<'a>(&self, keys: &'a [Key], now: u64) -> Option<&'a Key> {
        if self.file.is_none() {
            // The clock may have been set back.
            return (keys.last()).filter(|key| now.abs_diff(key.start) < ROTATION.as_secs());
        }
        let live = || keys.iter().filter(|key| now < key.end);
        // If none has started, our clock is behind that of the machine that made the file.
        (live().rfind(|key| key.start <= now)).or_else(|| live().next())
    }

    fn keys(&self) -> RwLockReadGuard<'_, Vec<Key>> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn keys_mut(&self) -> RwLockWriteGuard<'_, Vec<Key>> {
        self.keys.write().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(test)]
    pub(super) fn len(&self) -> usize {
        self.keys().len()
    }
}

impl Key {
    fn seal(&self, nonce: [u8; NONCE_LEN], scope: &[u8], plain: &[u8]) -> Option<Vec<u8>> {
        let mut ticket = Vec::with_capacity(plain.len() + OVERHEAD);
        ticket.extend(self.name);
        ticket.extend(nonce);
        ticket.extend_from_slice(plain);
        let (nonce, body) = (
            Nonce::assume_unique_for_key(nonce),
            &mut ticket[HEADER_LEN..],
        );
        let tag = (self.cipher).seal_in_place_separate_tag(nonce, Aad::from(scope), body);
        ticket.extend_from_slice(tag.ok()?.as_ref());
        Some(ticket)
    }

    fn open(&self, scope: &[u8], ticket: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (&nonce, body) = ticket[self.name.len()..].split_first_chunk()?;
        let (nonce, mut plain) = (
            Nonce::assume_unique_for_key(nonce),
            Zeroizing::new(body.to_vec()),
        );
        let opened = (self.cipher).open_in_place(nonce, Aad::from(scope), &mut plain);
        let len = opened.ok()?.len();
        plain.truncate(len);
        Some(plain)
    }
}
