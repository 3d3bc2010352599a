//! The daemon's PIN and long-term keys, in one encrypted file.

mod folder;
mod format;
mod pin_key;
#[cfg(test)]
mod tests;
mod tries;

use std::path::Path;

use kemlane_device::{Refusal, Store, StoredKey, Tries};
use tracing::{error, warn};

use self::folder::Folder;
use self::format::{Contents, Envelope, Unreadable};
pub(crate) use self::pin_key::Cost;
use self::pin_key::{Candidate, Hashed, PinKey};
use crate::Pin;
use crate::daemon::Error;

/// One user's keys.
const MAX_KEYS_EACH: usize = 256;

/// Decodes a store's file, and encodes it again.
#[cfg(feature = "fuzzing")]
pub fn rewrite_store(bytes: &[u8]) -> Option<Vec<u8>> {
    Envelope::decode(bytes).ok()?.encode().ok()
}

/// A store on disk. Memory follows each change only after the file has.
pub(crate) struct FileStore {
    folder: Folder,
    envelope: Envelope,
    /// None until the first right PIN.
    key: Option<Box<PinKey>>,
    contents: Contents,
    tries: tries::ByUser,
}

impl FileStore {
    pub(crate) fn create(path: &Path, pin: &Pin, cost: Cost) -> Result<(), Error> {
        let pin = pin.expose_secret().as_bytes();
        let folder = Folder::create(path)?;
        let key = PinKey::generate(pin, cost).map_err(Error::Refused)?;
        let bytes = Envelope::seal(&key, 0, []).and_then(|it| it.encode());
        (folder.write(&bytes.map_err(Error::Refused)?)).map_err(Error::at(path))
    }

    /// For a daemon that serves `users`.
    pub(crate) fn open(path: &Path, users: &[u32]) -> Result<Self, Error> {
        let folder = Folder::open(path)?;
        let envelope = Envelope::decode(&folder.read(format::MAX_LEN)?);
        let tries = tries::decode(&folder.read_tries(tries::MAX_LEN)?, users);
        let mut store = Self {
            folder,
            envelope: envelope.map_err(|why| match why {
                Unreadable::Damaged => Error::Damaged(path.into()),
                Unreadable::Version(version) => Error::StoreVersion(path.into(), version),
            })?,
            key: None,
            contents: Contents::default(),
            tries: tries.map_err(|version| Error::StoreVersion(path.into(), version))?,
        };
        if let Err(cause) = store.folder.remove_unfinished() {
            warn!("cannot remove an unfinished copy of the store: {cause}");
        }
        // This takes its room on the disk while there is some. A failure is logged.
        let _ = store.save_tries();
        Ok(store)
    }

    /// A bound on the heap that it takes, even in a write, however many keys so many `users` add.
    pub(crate) fn most_memory(&self, users: usize) -> usize {
        // A key's record is longer than its seed, and all its copies together are under 1 KiB.
        let stored = self.envelope.ciphertext.len() / 64;
        (stored + users * MAX_KEYS_EACH).min(format::MAX_KEYS) * 1024
    }

    fn key(&self) -> Result<&PinKey, Refusal> {
        self.key.as_deref().ok_or(Refusal::NotLoggedIn)
    }

    fn replace(&mut self, envelope: Envelope) -> Result<(), Refusal> {
        if let Err(cause) = self.folder.write(&envelope.encode()?) {
            error!("cannot write the store: {cause}");
            // The new file may have taken the name before the failure.
            let _ = self.folder.write(&self.envelope.encode()?);
            return Err(Refusal::Storage);
        }
        self.envelope = envelope;
        Ok(())
    }
}

impl Store for FileStore {
    type Hashed = Hashed;

    fn has_pin(&self) -> bool {
        true
    }

    fn tries(&mut self, owner: u32) -> &mut Tries {
        self.tries.entry(owner).or_insert(Tries::NONE)
    }

    fn save_tries(&mut self) -> Result<(), Refusal> {
        let saved = self.folder.write_tries(&tries::encode(&self.tries));
        saved.map_err(|cause| {
            warn!("cannot save the count of wrong PINs, so each one brings a delay: {cause}");
            Refusal::Storage
        })
    }

    fn hash(&self, pin: &[u8]) -> Result<(Hashed, u32), Refusal> {
        let candidate = match &self.key {
            Some(key) => Candidate::Mac(key.mac_of(pin)),
            None => Candidate::Key(Box::new(PinKey::try_for(pin, &self.envelope.lock)?)),
        };
        let mark = candidate.mark();
        Ok((Hashed(candidate), mark))
    }

    fn unlock(&mut self, user: u32, Hashed(candidate): Hashed) -> Result<bool, Refusal> {
        let is_right = match candidate {
            Candidate::Key(key) if key.fits(&self.envelope.lock) => {
                let contents = self.envelope.open(&key);
                self.contents = contents.inspect_err(|refusal| error!("{refusal}"))?;
                self.key = Some(key);
                true
            }
            Candidate::Key(_) => false,
            Candidate::Mac(mac) => self.key()?.is_from(&mac),
        };
        if !is_right {
            warn!(user, in_a_row = self.tries(user).failures, "a wrong PIN");
        }
        Ok(is_right)
    }

    fn set_pin(&mut self, pin: &[u8]) -> Result<(), Refusal> {
        let key = PinKey::generate(pin, self.key()?.lock.cost)?;
        self.replace(Envelope::seal(&key, self.contents.last_id, self.keys())?)?;
        self.key = Some(Box::new(key));
        Ok(())
    }

    fn keys(&self) -> impl Iterator<Item = &StoredKey> {
        self.contents.keys.values().map(Box::as_ref)
    }

    fn unused_id(&self) -> Result<u32, Refusal> {
        self.contents.last_id.checked_add(1).ok_or(Refusal::Full)
    }

    fn add(&mut self, key: StoredKey) -> Result<(), Refusal> {
        let owned = self.keys().filter(|it| it.owner == key.owner).count();
        if owned >= MAX_KEYS_EACH || self.contents.keys.len() >= format::MAX_KEYS {
            return Err(Refusal::Full);
        }
        let keys = self.keys().chain([&key]);
        self.replace(Envelope::seal(self.key()?, key.id, keys)?)?;
        self.contents.last_id = key.id;
        self.contents.keys.insert(key.id, Box::new(key));
        Ok(())
    }

    fn set_expiry(&mut self, id: u32, expires: u64) -> Result<(), Refusal> {
        let old = self.contents.keys.get(&id).ok_or(Refusal::NoSuchKey)?;
        let seed = old.seed.clone();
        let key = Box::new(StoredKey {
            expires,
            seed,
            ..**old
        });
        let keys = self.keys().map(|it| if it.id == id { &*key } else { it });
        self.replace(Envelope::seal(self.key()?, self.contents.last_id, keys)?)?;
        self.contents.keys.insert(id, key);
        Ok(())
    }

    fn remove(&mut self, id: u32) -> Result<(), Refusal> {
        let others = self.keys().filter(|key| key.id != id);
        self.replace(Envelope::seal(self.key()?, self.contents.last_id, others)?)?;
        self.contents.keys.remove(&id);
        Ok(())
    }
}
