//! The adapter for NTRU and Saber: PQClean's C, through `pqcrypto-ntru` and `pqcrypto-saber`.
//!
//! That code draws its own randomness from the operating system, so it takes no seed and no coins.

use std::marker::PhantomData;

use aws_lc_rs::digest::{SHA3_256, digest};
use kemlane_cpu::wiping_stack;
use pqcrypto_traits::kem::{Ciphertext, PublicKey, SecretKey, SharedSecret};

use crate::coins::Coins;
use crate::error::{Cause, check_len};
use crate::foreign::{KeyBytes, check_padding};
use crate::kem::{Adapter, KemKey, NO_OID, Storage};
use crate::{Kem, Scheme, Secret};

const SECRET_LEN: usize = 32;
/// More than any of the six sets takes, even unoptimised.
const STACK: usize = 128 * 1024;

pub(crate) enum Family {
    /// A public key is `n - 1` coefficients of `log_q` bits. The private key does not hold it, so
    /// our decapsulation key is the private key and then the public one.
    Ntru { n: usize, log_q: usize },
    /// Any bytes are a public key. The private key ends in it, its hash, and 32 secret bytes.
    Saber,
}

/// One of the crates' modules. Its functions panic on a wrong length.
pub(crate) trait Set: Sync + 'static {
    const NAME: &str;
    const FAMILY: Family;
    const PUBLIC_LEN: usize;
    const PRIVATE_LEN: usize;
    const CIPHERTEXT_LEN: usize;
    const DECAPSULATION_KEY_LEN: usize = match Self::FAMILY {
        Family::Ntru { .. } => Self::PRIVATE_LEN + Self::PUBLIC_LEN,
        Family::Saber => Self::PRIVATE_LEN,
    };

    fn key_pair() -> (impl PublicKey, impl SecretKey);
    fn encapsulate(public: &[u8]) -> (impl SharedSecret, impl Ciphertext);
    fn decapsulate(private: &[u8], ciphertext: &[u8]) -> impl SharedSecret;
}

macro_rules! set {
    ($set:ident, $name:literal, $krate:ident::$module:ident, $family:expr) => {
        pub(crate) struct $set;

        impl Set for $set {
            const NAME: &str = $name;
            const FAMILY: Family = $family;
            const PUBLIC_LEN: usize = $krate::$module::public_key_bytes();
            const PRIVATE_LEN: usize = $krate::$module::secret_key_bytes();
            const CIPHERTEXT_LEN: usize = $krate::$module::ciphertext_bytes();

            fn key_pair() -> (impl PublicKey, impl SecretKey) {
                $krate::$module::keypair()
            }

            fn encapsulate(public: &[u8]) -> (impl SharedSecret, impl Ciphertext) {
                $krate::$module::encapsulate(&PublicKey::from_bytes(public).expect(CHECKED))
            }

            fn decapsulate(private: &[u8], ciphertext: &[u8]) -> impl SharedSecret {
                $krate::$module::decapsulate(
                    &Ciphertext::from_bytes(ciphertext).expect(CHECKED),
                    &SecretKey::from_bytes(private).expect(CHECKED),
                )
            }
        }
    };
}

const CHECKED: &str = "the length was checked";

set! { Ntru509, "ntruhps2048509", pqcrypto_ntru::ntruhps2048509, Family::Ntru { n: 509, log_q: 11 } }
set! { Ntru677, "ntruhps2048677", pqcrypto_ntru::ntruhps2048677, Family::Ntru { n: 677, log_q: 11 } }
set! { Ntru821, "ntruhps4096821", pqcrypto_ntru::ntruhps4096821, Family::Ntru { n: 821, log_q: 12 } }
set! { LightSaber, "LightSaber", pqcrypto_saber::lightsaber, Family::Saber }
set! { Saber, "Saber", pqcrypto_saber::saber, Family::Saber }
set! { FireSaber, "FireSaber", pqcrypto_saber::firesaber, Family::Saber }

pub(crate) const fn row<P: Set>(security_category: u8) -> Kem {
    Kem {
        name: P::NAME,
        oid: NO_OID,
        scheme: None,
        is_on_ml_kem: false,
        security_category,
        seed_len: 0,
        encapsulation_coins_len: 0,
        encapsulation_key_len: P::PUBLIC_LEN,
        decapsulation_key_len: P::DECAPSULATION_KEY_LEN,
        ciphertext_len: P::CIPHERTEXT_LEN,
        secret_len: SECRET_LEN,
        adapter: &Legacy::<P>(PhantomData),
        storage: Some(&Legacy::<P>(PhantomData)),
    }
}

/// A row that may also go into key files and certificates.
pub(crate) const fn certifiable<P: Set>(category: u8, oid: &'static str, scheme: u16) -> Kem {
    Kem {
        oid,
        scheme: Some(Scheme::new(scheme, P::NAME)),
        ..row::<P>(category)
    }
}

struct Legacy<P>(PhantomData<P>);

impl<P: Set> Adapter for Legacy<P> {
    fn generate(&self, _: &mut Coins) -> Result<Box<dyn KemKey>, Cause> {
        let (ek, dk) = key_pair::<P>();
        let decapsulate = decapsulate::<P>;
        Ok(Box::new(KeyBytes {
            ek,
            dk,
            decapsulate,
        }))
    }

    fn check(&self, ek: &[u8]) -> Result<(), Cause> {
        check_len(P::NAME, "encapsulation key", P::PUBLIC_LEN, ek)?;
        match P::FAMILY {
            Family::Ntru { n, log_q } => check_padding(P::NAME, ek, (n - 1) * log_q),
            Family::Saber => Ok(()),
        }
    }

    fn encapsulate(&self, ek: &[u8], _: &mut Coins) -> Result<(Vec<u8>, Secret), Cause> {
        self.check(ek)?;
        wiping_stack::<STACK, _>(|| {
            let (secret, ciphertext) = P::encapsulate(ek);
            let secret = Secret::new(secret.as_bytes().into());
            Ok((ciphertext.as_bytes().into(), secret))
        })
    }
}

/// The decapsulation key stands in for a seed.
impl<P: Set> Storage for Legacy<P> {
    fn generate_seed(&self, _: usize) -> Result<Secret, Cause> {
        Ok(key_pair::<P>().1)
    }

    fn key_pair_from_seed(&self, dk: &[u8]) -> Result<(Vec<u8>, Secret), Cause> {
        Ok((self.encapsulation_key(dk)?, Secret::new(dk.into())))
    }

    fn encapsulation_key(&self, dk: &[u8]) -> Result<Vec<u8>, Cause> {
        check_len(P::NAME, "decapsulation key", P::DECAPSULATION_KEY_LEN, dk)?;
        if let Family::Ntru { .. } = P::FAMILY {
            let ek = &dk[P::PRIVATE_LEN..];
            return self.check(ek).map(|()| ek.into());
        }
        let (ek, tail) = dk[dk.len() - 64 - P::PUBLIC_LEN..].split_at(P::PUBLIC_LEN);
        match digest(&SHA3_256, ek).as_ref() == &tail[..32] {
            true => Ok(ek.into()),
            false => Err(Cause::InvalidKey {
                algorithm: P::NAME,
                fault: "the hash in it is not that of its public half",
            }),
        }
    }

    fn decapsulate(&self, dk: &[u8], ciphertext: &[u8]) -> Result<Secret, Cause> {
        decapsulate::<P>(dk, ciphertext)
    }
}

fn key_pair<P: Set>() -> (Vec<u8>, Secret) {
    wiping_stack::<STACK, _>(|| {
        let (public, private) = P::key_pair();
        let dk = match P::FAMILY {
            Family::Ntru { .. } => [private.as_bytes(), public.as_bytes()].concat(),
            Family::Saber => private.as_bytes().into(),
        };
        (public.as_bytes().into(), Secret::new(dk))
    })
}

fn decapsulate<P: Set>(dk: &[u8], ciphertext: &[u8]) -> Result<Secret, Cause> {
    check_len(P::NAME, "decapsulation key", P::DECAPSULATION_KEY_LEN, dk)?;
    check_len(P::NAME, "ciphertext", P::CIPHERTEXT_LEN, ciphertext)?;
    wiping_stack::<STACK, _>(|| {
        let secret = P::decapsulate(&dk[..P::PRIVATE_LEN], ciphertext);
        Ok(Secret::new(secret.as_bytes().into()))
    })
}
