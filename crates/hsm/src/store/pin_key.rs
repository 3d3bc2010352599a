//! The store's key, from a slow hash of the PIN.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::{hkdf, hmac};
use kemlane_crypto::{Aead, CipherSuite};
use kemlane_device::Refusal;
use kemlane_suite::HostAead;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

#[cfg(target_os = "linux")]
use crate::daemon::locking;

/// Argon2id's parameters.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub(super) memory_kib: u32,
    pub(super) passes: u32,
    pub(super) lanes: u32,
}

impl Cost {
    /// RFC 9106, section 4, the second recommended option.
    pub(crate) const DEFAULT: Self = Self {
        memory_kib: 64 << 10,
        passes: 3,
        lanes: 4,
    };

    /// A file must not make a login take all memory, or minutes.
    pub(super) fn is_bounded(self) -> bool {
        self.memory_kib <= 1 << 20 && self.passes <= 16 && self.lanes <= 16 && self.params().is_ok()
    }

    fn params(self) -> Result<Params, Refusal> {
        Params::new(self.memory_kib, self.passes, self.lanes, None).or(Err(Refusal::Damaged))
    }
}

/// What the file says of its PIN.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Lock {
    pub(super) cost: Cost,
    salt: [u8; 16],
    /// More of the hash's output. It tells a wrong PIN from a ciphertext that was changed.
    verifier: [u8; 32],
}

pub(super) struct PinKey {
    pub(super) lock: Lock,
    pub(super) aead: HostAead,
    /// It comes from the slow hash, and spares later logins that.
    mac_key: hmac::Key,
    mac: hmac::Tag,
}

/// A PIN that is ready to be compared.
pub(crate) struct Hashed(pub(super) Candidate);

pub(super) enum Candidate {
    /// What the store's key would be, if the PIN were right.
    Key(Box<PinKey>),
    /// For a store that is unlocked.
    Mac(hmac::Tag),
}

impl Candidate {
    /// To test a guess against it takes the slow hash, of that guess or else of the right PIN.
    pub(super) fn mark(&self) -> u32 {
        let bytes = match self {
            Self::Key(key) => &key.lock.verifier[..],
            Self::Mac(mac) => mac.as_ref(),
        };
        u32::from_be_bytes(bytes.as_chunks().0[0])
    }
}

impl PinKey {
    /// For a new PIN.
    pub(super) fn generate(pin: &[u8], cost: Cost) -> Result<Self, Refusal> {
        Self::derive(pin, cost, random()?)
    }

    /// It is the store's key only if it [`fits`](Self::fits).
    pub(super) fn try_for(pin: &[u8], lock: &Lock) -> Result<Self, Refusal> {
        Self::derive(pin, lock.cost, lock.salt)
    }

    /// In constant time.
    pub(super) fn fits(&self, lock: &Lock) -> bool {
        verify_slices_are_equal(&self.lock.verifier, &lock.verifier).is_ok()
    }

    pub(super) fn mac_of(&self, pin: &[u8]) -> hmac::Tag {
        hmac::sign(&self.mac_key, pin)
    }

    /// Whether `mac` is that of this key's PIN, in constant time.
    pub(super) fn is_from(&self, mac: &hmac::Tag) -> bool {
        verify_slices_are_equal(self.mac.as_ref(), mac.as_ref()).is_ok()
    }

    fn derive(pin: &[u8], cost: Cost, salt: [u8; 16]) -> Result<Self, Refusal> {
        let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, cost.params()?);
        let mut output = Zeroizing::new([[0; 32]; 2]);
        let hashed = with_blocks(argon2.params().block_count(), |blocks| {
            argon2.hash_password_into_with_memory(pin, &salt, output.as_flattened_mut(), blocks)
        });
        hashed.and_then(Result::ok).ok_or(Refusal::Storage)?;

        let [key, verifier] = &*output;
        let salt_of_mac = hkdf::Salt::new(hkdf::HKDF_SHA256, b"Kemlane HSM PIN MAC");
        let secret = salt_of_mac.extract(key);
        let mac_key = secret.expand(&[], hmac::HMAC_SHA256);
        let mac_key = hmac::Key::from(mac_key.or(Err(Refusal::Storage))?);
        let mac = hmac::sign(&mac_key, pin);
        Ok(Self {
            lock: Lock {
                cost,
                salt,
                verifier: *verifier,
            },
            aead: HostAead::new(CipherSuite::Aes256GcmSha384, key)?,
            mac_key,
            mac,
        })
    }
}

/// Runs `work` on memory that is wiped afterwards. None if there is not so much.
fn with_blocks<T>(count: usize, work: impl FnOnce(&mut [Block]) -> T) -> Option<T> {
    #[cfg(target_os = "linux")]
    if locking::is_limited() {
        return locking::with_unlocked_blocks(count, work);
    }
    let mut blocks = Zeroizing::new(Vec::new());
    blocks.try_reserve_exact(count).ok()?;
    blocks.resize(count, Block::new());
    Some(work(&mut blocks))
}

pub(super) fn random<const N: usize>() -> Result<[u8; N], Refusal> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).or(Err(Refusal::NoRandomness))?;
    Ok(bytes)
}
