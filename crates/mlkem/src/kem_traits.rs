//! The RustCrypto `kem` traits.
//!
//! Their constructors cannot return [`Error::Backend`](crate::Error::Backend), and falling back
//! would ignore what the user named. So they panic if `KEMLANE_BACKEND` cannot be honoured.

use hybrid_array::Array;
use hybrid_array::sizes::{U32, U64, U768, U800, U1088, U1184, U1568};
use kem::{Ciphertext, InvalidKey, Key, SharedKey};
use kemlane_cpu::{Held, Secret};
use rand_core::{CryptoRng, TryCryptoRng};

use crate::{Backend, DecapsulationKey, EncapsulationKey, MlKem512, MlKem768, MlKem1024};
use crate::{ParameterSet, Seed};

fn backend() -> Backend {
    Backend::selected().unwrap_or_else(|error| panic!("{error}"))
}

/// Panics if `KEMLANE_BACKEND` cannot be honoured. [`Backend::selected`] tells beforehand.
impl<P: ParameterSet> kem::Generate for DecapsulationKey<P> {
    fn try_generate_from_rng<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, R::Error> {
        let mut seed = Seed(Held::zero());
        rng.try_fill_bytes(&mut *seed.0)?;
        Ok(Self::from_seed_on(backend(), &seed))
    }
}

impl<P: ParameterSet> kem::KeySizeUser for DecapsulationKey<P> {
    type KeySize = U64;
}

/// From a seed. Panics if `KEMLANE_BACKEND` cannot be honoured. [`Backend::selected`] tells beforehand.
impl<P: ParameterSet> kem::KeyInit for DecapsulationKey<P> {
    fn new(seed: &Key<Self>) -> Self {
        Self::from_seed_on(backend(), &Seed::from_bytes(&seed.0))
    }
}

macro_rules! kem_traits {
    ($set:ty, $key_size:ty, $ciphertext_size:ty) => {
        impl kem::Kem for $set {
            type DecapsulationKey = DecapsulationKey<Self>;
            type EncapsulationKey = EncapsulationKey<Self>;
            type SharedKeySize = U32;
            type CiphertextSize = $ciphertext_size;
        }

        impl kem::KeySizeUser for EncapsulationKey<$set> {
            type KeySize = $key_size;
        }

        /// Panics if `KEMLANE_BACKEND` cannot be honoured. [`Backend::selected`] tells beforehand.
        impl kem::TryKeyInit for EncapsulationKey<$set> {
            fn new(bytes: &Key<Self>) -> Result<Self, InvalidKey> {
                Self::from_bytes_on(backend(), bytes).map_err(|_| InvalidKey)
            }
        }

        impl kem::KeyExport for EncapsulationKey<$set> {
            fn to_bytes(&self) -> Key<Self> {
                Array(*self.as_bytes())
            }
        }

        impl kem::Encapsulate for EncapsulationKey<$set> {
            type Kem = $set;

            fn encapsulate_with_rng<R: CryptoRng + ?Sized>(
                &self,
                rng: &mut R,
            ) -> (Ciphertext<$set>, SharedKey<$set>) {
                let mut m = Secret::<[u8; 32]>::ZERO;
                rng.fill_bytes(&mut *m);
                let (ciphertext, secret) = self.encapsulate_with(&m);
                (Array(ciphertext), Array(*secret.expose_secret()))
            }
        }

        impl kem::Decapsulator for DecapsulationKey<$set> {
            type Kem = $set;

            fn encapsulation_key(&self) -> &EncapsulationKey<$set> {
                self.encapsulation_key()
            }
        }

        impl kem::Decapsulate for DecapsulationKey<$set> {
            fn decapsulate(&self, ciphertext: &Ciphertext<$set>) -> SharedKey<$set> {
                let secret = self.decapsulate(ciphertext);
                Array(*secret.expect("the type fixes the length").expose_secret())
            }
        }
    };
}

kem_traits!(MlKem512, U800, U768);
kem_traits!(MlKem768, U1184, U1088);
kem_traits!(MlKem1024, U1568, U1568);
