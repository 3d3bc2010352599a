//! What the core runs on: the chip, or its emulator.

use core::time::Duration;

#[cfg(feature = "emulator")]
use chacha20::ChaCha20Rng;
use kemlane_crypto::pure::AesGcm;
use kemlane_device::{Countermeasure, Kind, Platform, RamStore};
#[cfg(not(feature = "emulator"))]
use kemlane_firmware::ChipRng;
use rand_core::TryCryptoRng;

use crate::{IS_EMULATED, clock};

const COUNTERMEASURE: Countermeasure = match option_env!("KEMLANE_COUNTERMEASURE") {
    Some(name) => Countermeasure::from_name(name)
        .expect("KEMLANE_COUNTERMEASURE names no countermeasure; see docs/hsm-devices.md"),
    None => Countermeasure::None,
};

pub(crate) struct Chip {
    store: RamStore,
    #[cfg(feature = "emulator")]
    rng: Option<ChaCha20Rng>,
    #[cfg(not(feature = "emulator"))]
    rng: ChipRng,
}

impl Chip {
    pub(crate) const NEW: Self = Self {
        store: RamStore::EMPTY,
        #[cfg(feature = "emulator")]
        rng: None,
        #[cfg(not(feature = "emulator"))]
        rng: ChipRng::STOPPED,
    };
}

impl Platform for Chip {
    type Aead = AesGcm;
    type Store = RamStore;

    fn kind(&self) -> Kind {
        match IS_EMULATED {
            true => Kind::SeededEmulator,
            false => Kind::Firmware,
        }
    }

    fn countermeasure(&self) -> Countermeasure {
        COUNTERMEASURE
    }

    #[cfg(not(feature = "emulator"))]
    fn rng(&mut self) -> Option<&mut impl TryCryptoRng> {
        self.rng.working()
    }

    #[cfg(feature = "emulator")]
    fn rng(&mut self) -> Option<&mut impl TryCryptoRng> {
        self.rng.as_mut()
    }

    /// Only once: the same seed again would bring the same keys and nonces again.
    #[cfg(feature = "emulator")]
    fn seed(&mut self, seed: &[u8; 32]) -> Result<(), kemlane_device::Refusal> {
        if self.rng.is_some() {
            return Err(kemlane_device::Refusal::OutOfOrder);
        }
        self.rng = Some(rand_core::SeedableRng::from_seed(*seed));
        Ok(())
    }

    fn now(&mut self) -> u64 {
        clock::seconds().into()
    }

    fn uptime(&mut self) -> Duration {
        Duration::from_secs(self.now())
    }

    fn with_store<T>(&mut self, work: impl FnOnce(&mut RamStore) -> T) -> T {
        work(&mut self.store)
    }
}
