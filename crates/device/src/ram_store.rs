//! A store for a device that keeps nothing across a loss of power.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{Refusal, Store, StoredKey, Tries};

const MAX_KEYS: usize = 16;

/// A PIN and up to 16 keys in memory. A restart forgets the failures, but the keys too.
pub struct RamStore {
    /// Hashed only to give every PIN one length.
    pin: Option<[u8; 32]>,
    /// A line cannot tell its users apart, so there is one count.
    tries: Tries,
    last_id: u32,
    keys: [Option<StoredKey>; MAX_KEYS],
}

impl RamStore {
    /// One with no PIN yet.
    pub const EMPTY: Self = Self {
        pin: None,
        tries: Tries::NONE,
        last_id: 0,
        keys: [const { None }; MAX_KEYS],
    };
}

impl Store for RamStore {
    type Hashed = [u8; 32];

    fn has_pin(&self) -> bool {
        self.pin.is_some()
    }

    fn tries(&mut self, _: u32) -> &mut Tries {
        &mut self.tries
    }

    fn save_tries(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    fn hash(&self, pin: &[u8]) -> Result<([u8; 32], u32), Refusal> {
        // The right PIN keys the mark, or a guesser could pick many guesses that share one.
        let right = self.pin.as_ref().ok_or(Refusal::NotInitialised)?;
        let keyed = Sha256::new_with_prefix(right).chain_update(pin).finalize();
        let [a, b, c, d, ..] = keyed.0;
        Ok((Sha256::digest(pin).into(), u32::from_be_bytes([a, b, c, d])))
    }

    fn unlock(&mut self, _: u32, pin: [u8; 32]) -> Result<bool, Refusal> {
        let right = self.pin.as_ref().ok_or(Refusal::NotInitialised)?;
        Ok(right[..].ct_eq(&pin).into())
    }

    fn set_pin(&mut self, pin: &[u8]) -> Result<(), Refusal> {
        self.pin = Some(Sha256::digest(pin).into());
        Ok(())
    }

    fn keys(&self) -> impl Iterator<Item = &StoredKey> {
        self.keys.iter().flatten()
    }

    fn unused_id(&self) -> Result<u32, Refusal> {
        self.last_id.checked_add(1).ok_or(Refusal::Full)
    }

    fn add(&mut self, key: StoredKey) -> Result<(), Refusal> {
        let place = self.keys.iter_mut().find(|place| place.is_none());
        self.last_id = place.ok_or(Refusal::Full)?.insert(key).id;
        Ok(())
    }

    fn set_expiry(&mut self, id: u32, expires: u64) -> Result<(), Refusal> {
        let key = self.keys.iter_mut().flatten().find(|key| key.id == id);
        key.ok_or(Refusal::NoSuchKey)?.expires = expires;
        Ok(())
    }

    fn remove(&mut self, id: u32) -> Result<(), Refusal> {
        let mut places = self.keys.iter_mut();
        let place = places.find(|place| place.as_ref().is_some_and(|key| key.id == id));
        *place.ok_or(Refusal::NoSuchKey)? = None;
        Ok(())
    }
}
