//! A group's key outside TLS, where callers store it and use it again.

use std::fmt;

use crate::curve::{Curve, CurveKey};
use crate::error::check_len;
use crate::{Error, Group, Kem, Secret};

/// A group's private key that can be stored, and can finish any number of exchanges.
///
/// TLS never needs one: it uses an [`Offer`](crate::Offer). Single-use groups have none.
pub struct ReusableKey {
    group: &'static Group,
    share: Vec<u8>,
    private: Secret,
    curve_key: Option<CurveKey>,
}

impl ReusableKey {
    /// Makes a new key. It never comes from the key pool.
    pub fn generate(group: &'static Group) -> Result<Self, Error> {
        let generate = |kem: &Kem| kem.key_pair_from_seed(kem.generate_seed()?.expose_secret());
        let (ek, dk) = group.kem().map(generate).transpose()?.unzip();
        let coins = &mut group.draw_coins(|_| 0)?;
        let curve = group.curve();
        let curve_key = curve.map(|curve| curve.generate(coins)).transpose()?;
        let scalar = curve_key.as_ref().map(CurveKey::export).transpose()?;
        Ok(Self {
            group,
            share: group.join(ek.as_deref(), curve_key.as_ref().map(CurveKey::share)),
            private: group.join_secrets(dk, scalar),
            curve_key,
        })
    }

    /// Checks and restores what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(group: &'static Group, private: &[u8]) -> Result<Self, Error> {
        let (kem, curve) = (group.kem(), group.curve());
        let len = kem.map_or(0, Kem::decapsulation_key_len) + scalar_len(group);
        check_len(group.name(), "private key", len, private)?;
        let (dk, scalar) = group.split(private, scalar_len(group));
        let ek = kem.map(|kem| kem.encapsulation_key(dk)).transpose()?;
        let curve_key = curve.map(|curve| curve.import(scalar)).transpose()?;
        Ok(Self {
            group,
            share: group.join(ek.as_deref(), curve_key.as_ref().map(CurveKey::share)),
            private: Secret::new(private.into()),
            curve_key,
        })
    }

    /// The KEM's expanded key and the curve's scalar, in the order of the share, as OpenSSL has it.
    pub fn to_bytes(&self) -> &Secret {
        &self.private
    }

    /// The public key, which is a client's key share.
    pub fn share(&self) -> &[u8] {
        &self.share
    }

    /// Checks an [answer](Group::answer) to the share, and returns its secret.
    pub fn finish(&self, server_share: &[u8]) -> Result<Secret, Error> {
        let group = self.group;
        let (ciphertext, point) = group.split_share(server_share, group.server_share_len())?;
        let (dk, _) = group.split(self.private.expose_secret(), scalar_len(group));
        let curve_secret = self.curve_key.as_ref().map(|key| key.agree(point));
        let kem_secret = group.kem().map(|kem| kem.decapsulate(dk, ciphertext));
        Ok(group.join_secrets(kem_secret.transpose()?, curve_secret.transpose()?))
    }
}

fn scalar_len(group: &Group) -> usize {
    group.curve().map_or(0, Curve::element_len)
}

impl fmt::Debug for ReusableKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReusableKey")
            .field("group", self.group)
            .finish_non_exhaustive()
    }
}
