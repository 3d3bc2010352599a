//! One operation at a time, on the stack.
//!
//! Nothing here is inlined: no backend's frame may add to another's, nor one step's to the next.

use kemlane_cpu::Secret;

use super::generation::{Generation, Scratch};
use super::hashes::Derived;
use super::kem::{Decapsulation, Encapsulation};
use super::keys::Expansion;
use super::layout::DkParts;
use super::pke::Workspace;
use super::recipient::Recipient;
use super::{Layout, PrivateKey, PublicKey};
use crate::kernels::Kernels;
use crate::{Error, SharedSecret};

#[inline(never)]
pub(crate) fn generate<const K: usize>(
    kernels: impl Kernels,
    seed: &[u8; 64],
    ek: &mut [u8],
    public: &mut PublicKey<K>,
    private: &mut PrivateKey<K>,
) {
    let mut scratch = Scratch::EMPTY;
    let outputs = (&mut *ek, &mut public.expansion, private);
    kernels.run(&mut Generation::new(kernels, seed, outputs, &mut scratch));
    public.decode_t(kernels, ek);
}

#[inline(never)]
pub(crate) fn generate_bytes<const K: usize>(
    kernels: impl Kernels,
    seed: &[u8; 64],
    dk: &mut [u8],
) {
    let (mut expansion, mut private) = (Expansion::<K>::EMPTY, PrivateKey::EMPTY);
    let mut scratch = Scratch::EMPTY;
    let outputs = (&mut dk[Layout::<K>::EK_IN_DK], &mut expansion, &mut private);
    kernels.run(&mut Generation::new(kernels, seed, outputs, &mut scratch));
    private.encode(kernels, &expansion.h, dk);
}

pub(crate) fn encapsulate<const K: usize>(
    kernels: impl Kernels,
    key: &PublicKey<K>,
    m: &[u8; 32],
    c: &mut [u8],
) -> SharedSecret {
    encapsulate_to(kernels, Recipient::Parsed(key), m, c)
}

#[inline(never)]
pub(crate) fn encapsulate_bytes<const K: usize>(
    kernels: impl Kernels,
    ek: &[u8],
    m: &[u8; 32],
    c: &mut [u8],
) -> Result<SharedSecret, Error> {
    let ek = Layout::<K>::split_ek(ek)?;
    let mut expansion = Expansion::<K>::EMPTY;
    let key = Recipient::from_bytes(kernels, ek, &mut expansion)?;
    Ok(encapsulate_to(kernels, key, m, c))
}

#[inline(never)]
fn encapsulate_to<const K: usize>(
    kernels: impl Kernels,
    key: Recipient<K>,
    m: &[u8; 32],
    c: &mut [u8],
) -> SharedSecret {
    let mut derived = Derived::EMPTY;
    let derived = &mut derived;
    let mut operation = Encapsulation { key, m, derived };
    operation.hashes(kernels).run();
    Workspace::with(|workspace| operation.finish(kernels, workspace, c))
}

#[inline(never)]
pub(crate) fn decapsulate<const K: usize>(
    kernels: impl Kernels,
    public: &PublicKey<K>,
    private: &PrivateKey<K>,
    c: &[u8],
) -> Result<SharedSecret, Error> {
    Layout::<K>::check_ciphertext(c)?;
    let mut workspace = Workspace::EMPTY;
    let mut derived = Derived::EMPTY;
    let mut m = Secret::ZERO;
    workspace.decrypt(kernels, private, c, &mut m);
    let mut operation = Decapsulation {
        key: Recipient::Parsed(public),
        h: &public.expansion.h,
        z: &private.z,
        c,
        m: &m,
        derived: &mut derived,
    };
    operation.hashes(kernels).run();
    operation.finish(kernels, &mut workspace)
}

pub(crate) fn decapsulate_bytes<const K: usize>(
    kernels: impl Kernels,
    dk: &[u8],
    c: &[u8],
) -> Result<SharedSecret, Error> {
    Layout::<K>::check_ciphertext(c)?;
    let dk = Layout::<K>::split_dk(dk)?;
    let mut m = Secret::ZERO;
    Workspace::<K>::with(|workspace| {
        let mut private = PrivateKey::EMPTY;
        private.decode(kernels, dk);
        workspace.decrypt(kernels, &private, c, &mut m);
    });
    verify_bytes::<K>(kernels, dk, c, &m)
}

#[inline(never)]
fn verify_bytes<const K: usize>(
    kernels: impl Kernels,
    dk: DkParts,
    c: &[u8],
    m: &[u8; 32],
) -> Result<SharedSecret, Error> {
    let (mut expansion, mut derived) = (Expansion::<K>::EMPTY, Derived::EMPTY);
    let mut operation = Decapsulation {
        key: Recipient::from_bytes(kernels, dk.ek, &mut expansion)?,
        h: dk.h,
        z: dk.z,
        c,
        m,
        derived: &mut derived,
    };
    operation.hashes(kernels).run();
    Workspace::with(|workspace| operation.finish(kernels, workspace))
}
