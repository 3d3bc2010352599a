//! Encapsulation and decapsulation (FIPS 203 algorithms 17 and 18).
//!
//! An item that fails a check is left out of the hashing, and its way's results are dropped.

use alloc::{vec, vec::Vec};
use core::slice::from_ref;

use kemlane_cpu::{Held, Secret, Zero};
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::pke::Workspace;
use super::vector::{Vector, Ways};
use super::{Keys, Outcomes, filled, hash_together, transpose};
use crate::fips203::hashes::{Derived, Hashes};
use crate::fips203::layout::EkParts;
use crate::fips203::{Layout, PrivateKey, PublicKey};
use crate::kernels::Kernels;
use crate::{Error, SharedSecret};

pub(super) fn encapsulate<B: Ways, const K: usize>(
    b: B,
    keys: Keys<&PublicKey<K>>,
    messages: &[&[u8; 32]],
    ciphertexts: &mut [&mut [u8]],
) -> Outcomes {
    let mut publics = filled(keys.to_parse::<B>(), || PublicKey::EMPTY);
    let mut derived = filled(B::WAYS, || Derived::EMPTY);
    let mut workspace = Workspace::new(b);
    let mut outcomes = Vec::with_capacity(messages.len());
    for (messages, ciphertexts) in messages
        .chunks(B::WAYS)
        .zip(ciphertexts.chunks_mut(B::WAYS))
    {
        let (first, mut spare) = (outcomes.len(), publics.iter_mut());
        let mut sets = Vec::with_capacity(B::WAYS);
        for (m, derived) in messages.iter().zip(&mut derived) {
            let hashes = match keys {
                Keys::One(key) => Ok((Hashes::new(b), Some(&key.expansion.h))),
                Keys::Each(eks) => {
                    let public = spare.next().expect(ROOM);
                    let ek = Layout::<K>::split_ek(eks[outcomes.len()]);
                    ek.and_then(|ek| Ok((expanding(b, ek, public)?, None)))
                }
            };
            outcomes.push(hashes.map(|(hashes, h)| {
                sets.push(hashes.deriving(m, h, derived));
                SharedSecret(Held::zero())
            }));
        }
        hash_together(b, &mut sets);

        let message = |way: usize| messages.get(way).map_or(&[0; 32][..], |m| *m);
        transpose::read(b, &mut *workspace.message, message);
        let publics = match keys {
            Keys::One(key) => from_ref(key),
            Keys::Each(_) => &publics,
        };
        let write = |words: &[_], at| transpose::write(b, words, ciphertexts, 2 * at);
        workspace.encrypt(publics, |way| &derived[way].noise, write);
        for (outcome, derived) in outcomes[first..].iter_mut().zip(&derived) {
            if let Ok(secret) = outcome {
                *secret.0 = derived.key_and_coins[0];
            }
        }
    }
    outcomes
}

pub(super) fn decapsulate<B: Ways, const K: usize>(
    b: B,
    keys: Keys<(&PublicKey<K>, &PrivateKey<K>)>,
    ciphertexts: &[&[u8]],
) -> Outcomes {
    let mut publics = filled(keys.to_parse::<B>(), || PublicKey::EMPTY);
    let mut privates = filled(keys.to_parse::<B>(), || PrivateKey::EMPTY);
    let mut derived = filled(B::WAYS, || Derived::EMPTY);
    let mut messages = Secret::<[[u8; 32]; 32]>::ZERO;
    let mut c_words = vec![B::Row::ZERO; Layout::<K>::CIPHERTEXT_LEN / 2];
    let mut workspace = Workspace::new(b);
    let mut outcomes = Vec::with_capacity(ciphertexts.len());
    for ciphertexts in ciphertexts.chunks(B::WAYS) {
        // For each item that passes: its key's own hashes, h and z.
        let mut checked = Vec::with_capacity(B::WAYS);
        let mut spare = publics.iter_mut().zip(&mut privates);
        for (item, c) in (outcomes.len()..).zip(ciphertexts) {
            let space = spare.next();
            checked.push(Layout::<K>::check_ciphertext(c).and_then(|()| match keys {
                Keys::One((public, private)) => {
                    Ok((Hashes::new(b), &public.expansion.h, &*private.z))
                }
                Keys::Each(dks) => {
                    let (public, private) = space.expect(ROOM);
                    let dk = Layout::<K>::split_dk(dks[item])?;
                    private.decode(b, dk);
                    Ok((expanding(b, dk.ek, public)?, dk.h, dk.z))
                }
            }));
        }

        transpose::read(b, &mut c_words, |way| match checked.get(way) {
            Some(Ok(_)) => ciphertexts[way],
            _ => &[0; Layout::<4>::CIPHERTEXT_LEN],
        });
        match keys {
            Keys::One((_, private)) => workspace.decrypt(from_ref(private), &c_words),
            Keys::Each(_) => workspace.decrypt(&privates, &c_words),
        }
        let outputs = &mut messages.each_mut().map(|m| &mut m[..]);
        transpose::write(b, &*workspace.message, outputs, 0);

        let mut sets = Vec::with_capacity(B::WAYS);
        let items = checked.into_iter().zip(&mut derived).enumerate();
        let claimed_hashes: Vec<_> = items
            .map(|(way, (checked, derived))| {
                let (hashes, h, z) = checked?;
                let hashes = hashes.deriving(&messages[way], Some(h), derived);
                sets.push(hashes.rejecting(z, ciphertexts[way]));
                Ok(h)
            })
            .collect();
        hash_together(b, &mut sets);

        let publics = match keys {
            Keys::One((public, _)) => from_ref(public),
            Keys::Each(_) => &publics,
        };
        let mut differences = Secret::<B::Row>::ZERO;
        let compare = |again: &[_], at| differ(b, again, &c_words[at..], &mut differences);
        workspace.encrypt(publics, |way| &derived[way].noise, compare);
        for (way, (h, public)) in claimed_hashes
            .into_iter()
            .zip(publics.iter().cycle())
            .enumerate()
        {
            let checked = h.and_then(|h| public.expansion.check_hash(h));
            outcomes.push(checked.map(|()| {
                let part = b.load(&differences).part(way / 8);
                select(&derived[way], part.as_chunks().0[way % 8])
            }));
        }
    }
    outcomes
}

const ROOM: &str = "there is room for each way's key when keys come as bytes";

/// Decodes t̂ under the modulus check (§7.2). Returns the hashes that complete the key.
fn expanding<'a, B: Kernels, const K: usize>(
    b: B,
    ek: EkParts<'a>,
    key: &'a mut PublicKey<K>,
) -> Result<Hashes<'a, B, K>, Error> {
    match (ek.t_hat.iter().zip(&mut key.t_hat)).all(|(bytes, t)| b.decode(bytes, t)) {
        true => Ok(Hashes::new(b).expanding(ek, &mut key.expansion)),
        false => Err(Error::CoefficientOutOfRange),
    }
}

/// ORs each way's difference between `x` and the front of `y` into its element of `differences`.
fn differ<B: Ways>(b: B, x: &[B::Row], y: &[B::Row], differences: &mut B::Row) {
    vectorised!(b, {
        let mut or = b.load(differences);
        for (x, y) in x.iter().zip(&y[..x.len()]) {
            or = or | (b.load(x) ^ b.load(y));
        }
        *differences = or.row();
    });
}

/// Implicit rejection, on one way's own `difference`.
fn select<const K: usize>(derived: &Derived<K>, difference: [u8; 2]) -> SharedSecret {
    let matches = u16::from_le_bytes(difference).ct_eq(&0);
    let (rejected, accepted) = (&derived.rejection_key, &derived.key_and_coins[0]);
    let mut secret = SharedSecret(Held::zero());
    for (i, byte) in secret.0.iter_mut().enumerate() {
        *byte = u8::conditional_select(&rejected[i], &accepted[i], matches);
    }
    secret
}
