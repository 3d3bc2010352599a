//! Many operations at a time, with their scratch space on the heap.
//!
//! As many as there are lanes hash together, and finish before the next start. Each has its own scratch
//! space and its own checks, and the arithmetic is that of a single operation.

use alloc::vec::Vec;

use kemlane_cpu::Secret;
use kemlane_keccak::lanes::Together;

use super::generation::{self, Generation};
use super::hashes::Derived;
use super::kem::{Decapsulation, Encapsulation};
use super::keys::Expansion;
use super::pke::Workspace;
use super::recipient::Recipient;
use super::{Layout, PrivateKey, PublicKey, single};
use crate::kernels::Kernels;
use crate::{Error, SharedSecret};

/// The items of one batch, each with its inputs and its outputs. Public only so that the sealed
/// trait can name it.
#[allow(missing_docs)]
pub enum Batch<'a, Public, Private> {
    GenerateBytes(Vec<KeyBytesItem<'a>>),
    Generate(Vec<KeyItem<'a, Public, Private>>),
    Encapsulate(Vec<EncapsulationItem<'a, Public>>),
    Decapsulate(Vec<DecapsulationItem<'a, Public, Private>>),
}

/// A seed; dk.
type KeyBytesItem<'a> = (&'a [u8; 64], &'a mut [u8]);
/// A seed; ek and the parsed key.
type KeyItem<'a, Public, Private> = (&'a [u8; 64], &'a mut [u8], &'a mut Public, &'a mut Private);
/// A key and m; the ciphertext and the secret.
type EncapsulationItem<'a, Public> = (Key<'a, &'a Public>, &'a [u8; 32], &'a mut [u8], Outcome<'a>);
/// A key and a ciphertext; the secret.
type DecapsulationItem<'a, Public, Private> =
    (Key<'a, (&'a Public, &'a Private)>, &'a [u8], Outcome<'a>);
type Outcome<'a> = &'a mut Result<SharedSecret, Error>;

/// Public only so that the sealed trait can name it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Key<'a, Parsed> {
    Bytes(&'a [u8]),
    Parsed(Parsed),
}

pub(crate) fn run_batch<const K: usize>(
    kernels: impl Kernels,
    mut batch: Batch<PublicKey<K>, PrivateKey<K>>,
) {
    match &mut batch {
        Batch::GenerateBytes(items) => generate_bytes::<_, K>(kernels, items),
        Batch::Generate(items) => match &mut items[..] {
            // A lone key is spared the scratch space on the heap.
            [(seed, ek, public, private)] => single::generate(kernels, seed, ek, public, private),
            items => generate(kernels, items),
        },
        Batch::Encapsulate(items) => encapsulate(kernels, items),
        Batch::Decapsulate(items) => decapsulate(kernels, items),
    }
}

/// Scratch space for each item that can be in flight.
fn per_lane<B: Kernels, T>(items: usize, empty: impl FnMut() -> T) -> Vec<T> {
    filled(items.min(B::WIDTH), empty)
}

#[inline(never)] // Any temporary leaves the stack before the work starts.
pub(super) fn filled<T>(len: usize, empty: impl FnMut() -> T) -> Vec<T> {
    core::iter::repeat_with(empty).take(len).collect()
}

#[inline(never)]
fn generate_bytes<B: Kernels, const K: usize>(kernels: B, items: &mut [KeyBytesItem]) {
    let mut expansions = per_lane::<B, _>(items.len(), || Expansion::<K>::EMPTY);
    let mut privates = per_lane::<B, _>(items.len(), || PrivateKey::EMPTY);
    let mut scratch = per_lane::<B, _>(items.len(), || generation::Scratch::EMPTY);
    for items in items.chunks_mut(B::WIDTH) {
        let keys = items.len();
        let spaces = expansions.iter_mut().zip(&mut privates).zip(&mut scratch);
        let mut sets: Vec<_> = (items.iter_mut().zip(spaces))
            .map(|((seed, dk), ((expansion, private), scratch))| {
                let outputs = (&mut dk[Layout::<K>::EK_IN_DK], expansion, private);
                Generation::new(kernels, seed, outputs, scratch).among(keys)
            })
            .collect();
        kernels.run(&mut Together::new(&mut sets));
        for (((_, dk), expansion), private) in items.iter_mut().zip(&expansions).zip(&privates) {
            private.encode(kernels, &expansion.h, dk);
        }
    }
}

#[inline(never)]
fn generate<B: Kernels, const K: usize>(
    kernels: B,
    items: &mut [KeyItem<PublicKey<K>, PrivateKey<K>>],
) {
    let mut scratch = per_lane::<B, _>(items.len(), || generation::Scratch::EMPTY);
    for items in items.chunks_mut(B::WIDTH) {
        let keys = items.len();
        let mut sets: Vec<_> = (items.iter_mut().zip(&mut scratch))
            .map(|((seed, ek, public, private), scratch)| {
                let outputs = (&mut **ek, &mut public.expansion, &mut **private);
                Generation::new(kernels, seed, outputs, scratch).among(keys)
            })
            .collect();
        kernels.run(&mut Together::new(&mut sets));
        for (_, ek, public, _) in items {
            public.decode_t(kernels, ek);
        }
    }
}

#[inline(never)]
fn encapsulate<B: Kernels, const K: usize>(
    kernels: B,
    items: &mut [EncapsulationItem<PublicKey<K>>],
) {
    let unparsed = items.iter().filter(|item| matches!(item.0, Key::Bytes(_)));
    let mut expansions = per_lane::<B, _>(unparsed.count(), || Expansion::EMPTY);
    let mut derived = per_lane::<B, _>(items.len(), || Derived::EMPTY);
    let mut workspace = Workspace::EMPTY;
    for items in items.chunks_mut(B::WIDTH) {
        let (mut operations, mut spare) = (Vec::with_capacity(B::WIDTH), expansions.iter_mut());
        for ((key, m, c, outcome), derived) in items.iter_mut().zip(&mut derived) {
            let key = match *key {
                Key::Parsed(key) => Ok(Recipient::Parsed(key)),
                Key::Bytes(ek) => Layout::<K>::split_ek(ek)
                    .and_then(|ek| Recipient::from_bytes(kernels, ek, spare.next().expect(ROOM))),
            };
            match key {
                Ok(key) => operations.push((Encapsulation { key, m, derived }, c, outcome)),
                Err(error) => **outcome = Err(error),
            }
        }
        let mut sets: Vec<_> = operations
            .iter_mut()
            .map(|op| op.0.hashes(kernels))
            .collect();
        kernels.run(&mut Together::new(&mut sets));
        for (operation, c, outcome) in operations {
            **outcome = Ok(operation.finish(kernels, &mut workspace, c));
        }
    }
}

#[inline(never)]
fn decapsulate<B: Kernels, const K: usize>(
    kernels: B,
    items: &mut [DecapsulationItem<PublicKey<K>, PrivateKey<K>>],
) {
    let unparsed = items.iter().filter(|item| matches!(item.0, Key::Bytes(_)));
    let mut expansions = per_lane::<B, _>(unparsed.count(), || Expansion::EMPTY);
    let mut secrets = per_lane::<B, _>(items.len(), || (Secret::ZERO, Derived::EMPTY));
    let mut workspace = Workspace::EMPTY;
    let mut decoded = PrivateKey::EMPTY;
    for items in items.chunks_mut(B::WIDTH) {
        let (mut operations, mut spare) = (Vec::with_capacity(B::WIDTH), expansions.iter_mut());
        for ((key, c, outcome), (m, derived)) in items.iter_mut().zip(&mut secrets) {
            let checked = Layout::<K>::check_ciphertext(c).and_then(|()| match *key {
                Key::Parsed((public, private)) => {
                    let (h, z) = (&public.expansion.h, &*private.z);
                    Ok((Recipient::Parsed(public), private, h, z))
                }
                Key::Bytes(dk) => {
                    let dk = Layout::<K>::split_dk(dk)?;
                    let key = Recipient::from_bytes(kernels, dk.ek, spare.next().expect(ROOM))?;
                    decoded.decode(kernels, dk);
                    Ok((key, &decoded, dk.h, dk.z))
                }
            });
            match checked {
                Ok((key, private, h, z)) => {
                    workspace.decrypt(kernels, private, c, m);
                    operations.push((
                        Decapsulation {
                            key,
                            h,
                            z,
                            c,
                            m,
                            derived,
                        },
                        outcome,
                    ));
                }
                Err(error) => **outcome = Err(error),
            }
        }
        let mut sets: Vec<_> = operations
            .iter_mut()
            .map(|op| op.0.hashes(kernels))
            .collect();
        kernels.run(&mut Together::new(&mut sets));
        for (operation, outcome) in operations {
            **outcome = operation.finish(kernels, &mut workspace);
        }
    }
}

const ROOM: &str = "there is an expansion for each key in flight that came as bytes";
