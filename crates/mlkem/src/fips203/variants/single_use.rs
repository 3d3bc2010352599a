//! T_CH and T_RH (Zheng et al., figures 4 and 5): K-PKE and SHA3-256, with no re-encryption.

use core::slice::from_mut;

use kemlane_cpu::{Secret, declassify};
use kemlane_keccak::Function::{Sha3_256, Sha3_512};
use subtle::ConstantTimeEq;

use super::digest::{Digest, digest};
use super::key_pair;
use super::sampling::Sampling;
use crate::Error;
use crate::fips203::keys::{Expansion, check_modulus};
use crate::fips203::layout::check_ciphertext_len;
use crate::fips203::pke::Workspace;
use crate::fips203::recipient::Recipient;
use crate::fips203::sampling::Noise;
use crate::fips203::{Layout, PrivateKey};
use crate::kernels::Kernels;

pub(crate) const TAG_LEN: usize = 32;

/// One word: with more than 15 bytes, ML-KEM-512's ciphertext would take a block more to hash.
type Label = [u8; 8];

/// Public only so that the sealed trait can name it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Transform {
    Tch,
    Trh,
}

/// The inputs and outputs of one operation. Public only so that the sealed trait can name it.
#[allow(missing_docs)]
pub enum Operation<'a, Private> {
    /// d; ek and the private key.
    Generate(&'a [u8; 32], &'a mut [u8], &'a mut Private),
    /// ek, m and r; the ciphertext and the secret.
    Encapsulate(&'a [u8], &'a [[u8; 32]; 2], &'a mut [u8], &'a mut [u8; 32]),
    /// The private key and the ciphertext; the secret.
    Decapsulate(&'a Private, &'a [u8], &'a mut [u8; 32]),
}

pub(crate) fn run<const K: usize>(
    kernels: impl Kernels,
    transform: Transform,
    operation: Operation<PrivateKey<K>>,
) -> Result<(), Error> {
    match operation {
        Operation::Generate(d, ek, private) => generate(kernels, transform, d, ek, private),
        Operation::Encapsulate(ek, [m, r], ciphertext, secret) => {
            let (c, tag) = ciphertext.split_at_mut(Layout::<K>::CIPHERTEXT_LEN);
            encrypt::<K>(kernels, ek, m, r, c)?;
            derive(kernels, transform, m, c, secret, tag);
        }
        Operation::Decapsulate(private, ciphertext, secret) => {
            decapsulate(kernels, transform, private, ciphertext, secret)?;
        }
    }
    Ok(())
}

/// K-PKE.KeyGen with a label after `d ‖ k`, so that one d gives each construction its own key.
#[inline(never)]
fn generate<const K: usize>(
    kernels: impl Kernels,
    transform: Transform,
    d: &[u8; 32],
    ek: &mut [u8],
    private: &mut PrivateKey<K>,
) {
    let mut k_and_label = [K as u8; 9];
    k_and_label[1..].copy_from_slice(match transform {
        Transform::Tch => b"T_CH gen",
        Transform::Trh => b"T_RH gen",
    });
    let mut seeds = Secret::<[[u8; 32]; 2]>::ZERO;
    let g = Digest::new(Sha3_512, [d, &k_and_label], seeds.as_flattened_mut());
    digest(kernels, &mut [g]);
    // ρ is part of the public key, and SampleNTT branches on it.
    declassify(&mut seeds[0]);
    ek[Layout::<K>::VECTOR_LEN..].copy_from_slice(&seeds[0]);
    key_pair::generate(kernels, seeds.each_ref(), ek, private, |jobs| jobs.run());
}

/// K-PKE.Encrypt, after the input checks of FIPS 203 §7.2.
#[inline(never)]
fn encrypt<const K: usize>(
    kernels: impl Kernels,
    ek: &[u8],
    m: &[u8; 32],
    r: &[u8; 32],
    c: &mut [u8],
) -> Result<(), Error> {
    let ek = Layout::<K>::split_ek(ek)?;
    let (mut expansion, mut noise) = (Expansion::<K>::EMPTY, Noise::FOR_ENCRYPTION);
    check_modulus(kernels, ek, &mut expansion)?;
    let matrix = (ek.rho, &mut expansion.a_hat);
    Sampling::new(kernels, matrix, (r, from_mut(&mut noise)), 2 * K + 1).run();
    let key = Recipient::Bytes(ek, &mut expansion);
    Workspace::with(|workspace| workspace.encrypt(kernels, key, m, &noise, c));
    Ok(())
}

#[inline(never)]
fn decapsulate<const K: usize>(
    kernels: impl Kernels,
    transform: Transform,
    private: &PrivateKey<K>,
    ciphertext: &[u8],
    secret: &mut [u8; 32],
) -> Result<(), Error> {
    let tag_len = match transform {
        Transform::Tch => TAG_LEN,
        Transform::Trh => 0,
    };
    check_ciphertext_len(ciphertext, Layout::<K>::CIPHERTEXT_LEN + tag_len)?;
    let (c, tag) = ciphertext.split_at(Layout::<K>::CIPHERTEXT_LEN);
    let (mut m, mut expected) = (Secret::ZERO, Secret::<[u8; TAG_LEN]>::ZERO);
    Workspace::with(|workspace| workspace.decrypt(kernels, private, c, &mut m));
    derive(kernels, transform, &m, c, secret, &mut *expected);
    match transform {
        Transform::Tch => confirm(&expected, tag),
        Transform::Trh => Ok(()),
    }
}

/// The secret, and for T_CH the tag.
#[inline(never)]
fn derive(
    kernels: impl Kernels,
    transform: Transform,
    m: &[u8; 32],
    c: &[u8],
    secret: &mut [u8; 32],
    tag: &mut [u8],
) {
    let mut heads = Secret::<[[u8; 40]; 2]>::ZERO;
    let [first, second] = &mut *heads;
    let hash = |label: &Label, head, tail, out| {
        let head: &mut [u8; 40] = head;
        head[..8].copy_from_slice(label);
        head[8..].copy_from_slice(m);
        Digest::new(Sha3_256, [head, tail], out)
    };
    match transform {
        Transform::Tch => {
            let tag = hash(b"T_CH tag", first, c, tag);
            digest(kernels, &mut [tag, hash(b"T_CH key", second, &[], secret)]);
        }
        Transform::Trh => digest(kernels, &mut [hash(b"T_RH key", first, c, secret)]),
    }
}

/// Reveals whether the tags match, which is the one answer that a key may give, and nothing more.
fn confirm(expected: &[u8; TAG_LEN], tag: &[u8]) -> Result<(), Error> {
    let difference = (expected.iter().zip(tag)).fold(0, |or, (a, b)| or | (a ^ b));
    let matches = &mut [difference.ct_eq(&0).unwrap_u8()];
    declassify(matches);
    match matches {
        [1] => Ok(()),
        _ => Err(Error::TagMismatch),
    }
}
