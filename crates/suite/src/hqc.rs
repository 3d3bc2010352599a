//! The adapter for `hqc-kem`, which follows HQC's specification of 2025-08-22.

use std::marker::PhantomData;

use hqc_kem::{DecapsulationKey, EncapsulationKey, HqcKem, HqcParams};
use hqc_kem::{Hqc128Params, Hqc192Params, Hqc256Params, hqc128, hqc192, hqc256};
use kemlane_cpu::wiping_stack;
use rand_core::TryRng;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::coins::Coins;
use crate::error::{Cause, check_len};
use crate::foreign::{KeyBytes, check_padding};
use crate::kem::{Adapter, KemKey, NO_OID, Storage};
use crate::{Kem, Secret};

const SEED_LEN: usize = 32;
const SALT_LEN: usize = 16;
/// More than HQC-5 takes, even unoptimised.
const STACK: usize = 384 * 1024;

pub(crate) trait Set: HqcParams + Sync {
    /// The crate's own names are those of the older, incompatible HQC.
    const LABEL: &str;
    /// The bits in a vector.
    const N: usize;
    const MESSAGE_LEN: usize;
}

impl Set for Hqc128Params {
    const LABEL: &str = "HQC-1";
    const N: usize = 17_669;
    const MESSAGE_LEN: usize = hqc128::MESSAGE_SIZE;
}

impl Set for Hqc192Params {
    const LABEL: &str = "HQC-3";
    const N: usize = 35_851;
    const MESSAGE_LEN: usize = hqc192::MESSAGE_SIZE;
}

impl Set for Hqc256Params {
    const LABEL: &str = "HQC-5";
    const N: usize = 57_637;
    const MESSAGE_LEN: usize = hqc256::MESSAGE_SIZE;
}

pub(crate) const fn row<P: Set>(security_category: u8) -> Kem {
    Kem {
        name: P::LABEL,
        oid: NO_OID,
        scheme: None,
        is_on_ml_kem: false,
        security_category,
        seed_len: SEED_LEN,
        encapsulation_coins_len: P::MESSAGE_LEN + SALT_LEN,
        encapsulation_key_len: P::PK_BYTES,
        decapsulation_key_len: P::SK_BYTES,
        ciphertext_len: P::CT_BYTES,
        secret_len: P::SS_BYTES,
        adapter: &Hqc::<P>(PhantomData),
        storage: Some(&Hqc::<P>(PhantomData)),
    }
}

struct Hqc<P>(PhantomData<P>);

impl<P: Set> Adapter for Hqc<P> {
    fn generate(&self, coins: &mut Coins) -> Result<Box<dyn KemKey>, Cause> {
        let (ek, dk) = self.key_pair_from_seed(&take(coins, SEED_LEN)?)?;
        let decapsulate = decapsulate::<P>;
        Ok(Box::new(KeyBytes {
            ek,
            dk,
            decapsulate,
        }))
    }

    fn check(&self, ek: &[u8]) -> Result<(), Cause> {
        check_len(P::LABEL, "encapsulation key", P::PK_BYTES, ek)?;
        check_padding(P::LABEL, ek, P::N)
    }

    fn encapsulate(&self, ek: &[u8], coins: &mut Coins) -> Result<(Vec<u8>, Secret), Cause> {
        self.check(ek)?;
        let coins = take(coins, P::MESSAGE_LEN + SALT_LEN)?;
        let (message, salt) = coins.split_last_chunk().expect("the coins end in a salt");
        wiping_stack::<STACK, _>(|| {
            let key = EncapsulationKey::<P>::try_from(ek)?;
            let (ciphertext, secret) = key.encapsulate_deterministic(message, salt)?;
            let secret = Secret::new(secret.as_ref().into());
            Ok((ciphertext.as_ref().into(), secret))
        })
    }
}

impl<P: Set> Storage for Hqc<P> {
    fn key_pair_from_seed(&self, seed: &[u8]) -> Result<(Vec<u8>, Secret), Cause> {
        check_len(P::LABEL, "seed", SEED_LEN, seed)?;
        let seed = seed.try_into().expect("the length was checked");
        wiping_stack::<STACK, _>(|| {
            let (ek, dk) = HqcKem::<P>::generate_key_deterministic(seed);
            Ok((ek.as_ref().into(), Secret::new(dk.as_ref().into())))
        })
    }

    /// The key ends in the seed that it was made from, which checks all the rest.
    fn encapsulation_key(&self, dk: &[u8]) -> Result<Vec<u8>, Cause> {
        check_len(P::LABEL, "decapsulation key", P::SK_BYTES, dk)?;
        let (ek, remade) = self.key_pair_from_seed(&dk[P::SK_BYTES - SEED_LEN..])?;
        match remade.expose_secret().ct_eq(dk).into() {
            true => Ok(ek),
            false => Err(Cause::InvalidKey {
                algorithm: P::LABEL,
                fault: "it is not what its seed expands to",
            }),
        }
    }

    fn decapsulate(&self, dk: &[u8], ciphertext: &[u8]) -> Result<Secret, Cause> {
        decapsulate::<P>(dk, ciphertext)
    }
}

fn decapsulate<P: Set>(dk: &[u8], ciphertext: &[u8]) -> Result<Secret, Cause> {
    check_len(P::LABEL, "decapsulation key", P::SK_BYTES, dk)?;
    check_len(P::LABEL, "ciphertext", P::CT_BYTES, ciphertext)?;
    wiping_stack::<STACK, _>(|| {
        let secret = DecapsulationKey::<P>::try_from(dk)?.decapsulate(&ciphertext.try_into()?);
        Ok(Secret::new(secret.as_ref().into()))
    })
}

fn take(coins: &mut Coins, len: usize) -> Result<Zeroizing<Vec<u8>>, Cause> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    coins
        .try_fill_bytes(&mut bytes)
        .map_err(Cause::Randomness)?;
    Ok(bytes)
}
