//! Encapsulation and decapsulation (FIPS 203 algorithms 17 and 18), from parsed keys and from bytes.

use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::hashes::{Derived, Hashes};
use super::keys::{Expansion, check_modulus};
use super::layout::DkParts;
use super::pke::Recipient;
use super::{Layout, PrivateKey, PublicKey, pke};
use crate::kernels::Kernels;
use crate::secret::Secret;
use crate::{Error, SharedSecret};

pub(crate) fn encapsulate<const K: usize>(
    kernels: impl Kernels,
    key: &PublicKey<K>,
    m: &[u8; 32],
    c: &mut [u8],
) -> SharedSecret {
    let mut derived = Derived::EMPTY;
    let hashes = Hashes::new(kernels);
    hashes
        .deriving(m, Some(&key.expansion.h), &mut derived)
        .run();
    finish_encapsulation(kernels, Recipient::Parsed(key), m, &derived, c)
}

#[inline(never)] // One backend's frame must not add to another's.
pub(crate) fn encapsulate_bytes<const K: usize>(
    kernels: impl Kernels,
    ek: &[u8],
    m: &[u8; 32],
    c: &mut [u8],
) -> Result<SharedSecret, Error> {
    let ek = Layout::<K>::split_ek(ek)?;
    let (mut expansion, mut derived) = (Expansion::<K>::EMPTY, Derived::EMPTY);
    check_modulus(kernels, ek, &mut expansion)?;
    let hashes = Hashes::new(kernels).expanding(ek, &mut expansion);
    hashes.deriving(m, None, &mut derived).run();
    let key = Recipient::Once(&mut expansion, ek);
    Ok(finish_encapsulation(kernels, key, m, &derived, c))
}

fn finish_encapsulation<const K: usize>(
    kernels: impl Kernels,
    key: Recipient<K>,
    m: &[u8; 32],
    derived: &Derived<K>,
    c: &mut [u8],
) -> SharedSecret {
    pke::encrypt(kernels, key, m, &derived.noise, c);
    let mut secret = SharedSecret::ZERO;
    *secret.0 = derived.key_and_coins[0];
    secret
}

pub(crate) fn decapsulate<const K: usize>(
    kernels: impl Kernels,
    public: &PublicKey<K>,
    private: &PrivateKey<K>,
    c: &[u8],
) -> Result<SharedSecret, Error> {
    Layout::<K>::check_ciphertext(c)?;
    let mut m = Secret::ZERO;
    pke::decrypt(kernels, private, c, &mut m);
    let (mut derived, mut secret) = (Derived::EMPTY, SharedSecret::ZERO);
    Hashes::new(kernels)
        .deriving(&m, Some(&public.expansion.h), &mut derived)
        .rejecting(&private.z, c, &mut secret.0)
        .run();
    let key = Recipient::Parsed(public);
    accept_if_reencrypts(kernels, key, &m, &derived, c, &mut secret.0);
    Ok(secret)
}

/// G takes `h` from the key, so it need not wait for the hash check. No result leaves before that check.
pub(crate) fn decapsulate_bytes<const K: usize>(
    kernels: impl Kernels,
    dk: &[u8],
    c: &[u8],
) -> Result<SharedSecret, Error> {
    Layout::<K>::check_ciphertext(c)?;
    let dk = Layout::<K>::split_dk(dk)?;
    let mut m = Secret::ZERO;
    decrypt_from_bytes::<K>(kernels, dk, c, &mut m);
    verify_from_bytes::<K>(kernels, dk, c, &m)
}

#[inline(never)] // ŝ leaves the stack before the matrix comes.
fn decrypt_from_bytes<const K: usize>(
    kernels: impl Kernels,
    dk: DkParts,
    c: &[u8],
    m: &mut [u8; 32],
) {
    let mut private = PrivateKey::<K>::EMPTY;
    private.decode(kernels, dk);
    pke::decrypt(kernels, &private, c, m);
}

#[inline(never)]
fn verify_from_bytes<const K: usize>(
    kernels: impl Kernels,
    dk: DkParts,
    c: &[u8],
    m: &[u8; 32],
) -> Result<SharedSecret, Error> {
    let mut expansion = Expansion::<K>::EMPTY;
    check_modulus(kernels, dk.ek, &mut expansion)?;
    let (mut derived, mut secret) = (Derived::EMPTY, SharedSecret::ZERO);
    Hashes::new(kernels)
        .expanding(dk.ek, &mut expansion)
        .deriving(m, Some(dk.h), &mut derived)
        .rejecting(dk.z, c, &mut secret.0)
        .run();
    expansion.check_hash(dk)?;
    let key = Recipient::Once(&mut expansion, dk.ek);
    accept_if_reencrypts(kernels, key, m, &derived, c, &mut secret.0);
    Ok(secret)
}

/// Algorithm 18, lines 8 to 11. `secret` comes in as K̄, and becomes K′ if c′ = c.
#[inline(always)]
fn accept_if_reencrypts<const K: usize>(
    kernels: impl Kernels,
    key: Recipient<K>,
    m: &[u8; 32],
    derived: &Derived<K>,
    c: &[u8],
    secret: &mut [u8; 32],
) {
    let mut buffer = Secret::<[u8; Layout::<4>::CIPHERTEXT_LEN]>::ZERO;
    let again = &mut buffer[..Layout::<K>::CIPHERTEXT_LEN];
    pke::encrypt(kernels, key, m, &derived.noise, again);
    let difference = kernels.vectorised(|| again.iter().zip(c).fold(0, |or, (a, b)| or | (a ^ b)));
    let matches = difference.ct_eq(&0);
    for (byte, accepted) in secret.iter_mut().zip(&derived.key_and_coins[0]) {
        byte.conditional_assign(accepted, matches);
    }
}
