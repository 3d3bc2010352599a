//! Encapsulation and decapsulation (FIPS 203 algorithms 17 and 18).
//!
//! Each is cut in two at its hashing, so that a batch can run the hashes of many together.

use kemlane_cpu::{Held, Secret};
use subtle::{ConditionallySelectable, ConstantTimeEq};

use super::Layout;
use super::hashes::{Derived, Hashes};
use super::pke::Workspace;
use super::recipient::Recipient;
use crate::kernels::Kernels;
use crate::{Error, SharedSecret};

pub(super) struct Encapsulation<'a, const K: usize> {
    pub(super) key: Recipient<'a, K>,
    pub(super) m: &'a [u8; 32],
    pub(super) derived: &'a mut Derived<K>,
}

impl<const K: usize> Encapsulation<'_, K> {
    #[inline(always)]
    pub(super) fn hashes<B: Kernels>(&mut self, kernels: B) -> Hashes<'_, B, K> {
        let (hashes, h) = self.key.hashes(kernels);
        hashes.deriving(self.m, h, self.derived)
    }

    pub(super) fn finish(
        self,
        kernels: impl Kernels,
        workspace: &mut Workspace<K>,
        c: &mut [u8],
    ) -> SharedSecret {
        workspace.encrypt(kernels, self.key, self.m, &self.derived.noise, c);
        let mut secret = SharedSecret(Held::zero());
        *secret.0 = self.derived.key_and_coins[0];
        secret
    }
}

/// A decapsulation from line 6 on: `m` has been decrypted.
pub(super) struct Decapsulation<'a, const K: usize> {
    pub(super) key: Recipient<'a, K>,
    /// The key's own copy of H(ek). G uses it, and so need not wait for the hash check.
    pub(super) h: &'a [u8; 32],
    pub(super) z: &'a [u8; 32],
    pub(super) c: &'a [u8],
    pub(super) m: &'a [u8; 32],
    pub(super) derived: &'a mut Derived<K>,
}

impl<const K: usize> Decapsulation<'_, K> {
    #[inline(always)]
    pub(super) fn hashes<B: Kernels>(&mut self, kernels: B) -> Hashes<'_, B, K> {
        let (hashes, _) = self.key.hashes(kernels);
        let hashes = hashes.deriving(self.m, Some(self.h), self.derived);
        hashes.rejecting(self.z, self.c)
    }

    #[inline(always)]
    pub(super) fn finish(
        self,
        kernels: impl Kernels,
        workspace: &mut Workspace<K>,
    ) -> Result<SharedSecret, Error> {
        self.key.expansion().check_hash(self.h)?;
        let mut buffer = Secret::<[u8; Layout::<4>::CIPHERTEXT_LEN]>::ZERO;
        let again = &mut buffer[..Layout::<K>::CIPHERTEXT_LEN];
        workspace.encrypt(kernels, self.key, self.m, &self.derived.noise, again);

        let pairs = again.iter().zip(self.c);
        let difference = kernels.vectorised(|| pairs.fold(0, |or, (a, b)| or | (a ^ b)));
        let matches = difference.ct_eq(&0);
        let (rejected, accepted) = (&self.derived.rejection_key, &self.derived.key_and_coins[0]);
        let mut secret = SharedSecret(Held::zero());
        for (i, byte) in secret.0.iter_mut().enumerate() {
            *byte = u8::conditional_select(&rejected[i], &accepted[i], matches);
        }
        Ok(secret)
    }
}
