//! TLS key exchange groups. A share or a secret is its parts joined, with no lengths between.

use std::fmt;

use crate::coins::Coins;
use crate::curve::{Curve, CurveKey};
use crate::error::Cause;
use crate::kem::KemKey;
use crate::{Error, Kem, Secret, UnknownAlgorithm, name};

/// A TLS key exchange group.
///
/// The client makes an [offer](Self::offer), the server [answers](Self::answer) it,
/// and the client [finishes](Offer::finish).
pub struct Group {
    name: &'static str,
    code_point: u16,
    parts: Parts,
}

/// What a group is made of, in the order of both shares and the secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parts {
    KemAlone(&'static Kem),
    CurveAlone(Curve),
    KemThenCurve(&'static Kem, Curve),
    CurveThenKem(Curve, &'static Kem),
}

impl Group {
    pub(crate) const fn new(name: &'static str, code_point: u16, parts: Parts) -> Self {
        Self {
            name,
            code_point,
            parts,
        }
    }

    /// Finds a group by its name, in any letter case, with or without hyphens.
    pub fn by_name(name: &str) -> Result<&'static Self, UnknownAlgorithm> {
        name::find("group", Self::all(), Self::name, name)
    }

    /// Finds a group by its number in IANA's TLS Supported Groups registry.
    pub fn by_code_point(code_point: u16) -> Option<&'static Self> {
        Self::all()
            .iter()
            .find(|group| group.code_point == code_point)
    }

    /// The name in IANA's registry, such as `X25519MLKEM768`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number in IANA's registry.
    pub fn code_point(&self) -> u16 {
        self.code_point
    }

    /// Whether the group has a post-quantum KEM, alone or in a hybrid.
    pub fn is_post_quantum(&self) -> bool {
        self.kem().is_some()
    }

    /// Whether the group has both a KEM and a curve, and so stays safe while either does.
    pub fn is_hybrid(&self) -> bool {
        self.kem().is_some() && self.curve().is_some()
    }

    /// The bytes in the client's key share.
    pub fn client_share_len(&self) -> usize {
        self.kem().map_or(0, Kem::encapsulation_key_len) + self.curve_share_len()
    }

    /// The bytes in the server's key share.
    pub fn server_share_len(&self) -> usize {
        self.kem().map_or(0, Kem::ciphertext_len) + self.curve_share_len()
    }

    /// The client's first step: gets fresh keys for one exchange.
    ///
    /// The KEM's may come from the [key pool](crate::key_pool).
    pub fn offer(&'static self) -> Result<Offer, Error> {
        let pooled = self
            .kem()
            .map_or(Ok(None), |kem| kem.adapter.take_pooled())?;
        let coins = &mut self.draw_coins(|kem| if pooled.is_some() { 0 } else { kem.seed_len })?;
        let kem_key = self
            .kem()
            .map(|kem| pooled.map_or_else(|| kem.adapter.generate(coins), Ok))
            .transpose()?;
        let curve_key = self
            .curve()
            .map(|curve| curve.generate(coins))
            .transpose()?;
        let share = self.join(
            kem_key.as_deref().map(KemKey::encapsulation_key),
            curve_key.as_ref().map(CurveKey::share),
        );
        Ok(Offer {
            group: self,
            share,
            kem_key,
            curve_key,
        })
    }

    /// The server's only step: checks the client's share, and returns its own with the secret.
    pub fn answer(&self, client_share: &[u8]) -> Result<(Vec<u8>, Secret), Error> {
        let (ek, point) = self.split(client_share, self.client_share_len())?;
        let coins = &mut self.draw_coins(|kem| kem.encapsulation_coins_len)?;
        let encapsulation = self.kem().map(|kem| kem.adapter.encapsulate(ek, coins));
        let (ciphertext, kem_secret) = encapsulation.transpose()?.unzip();
        let curve_key = self
            .curve()
            .map(|curve| curve.generate(coins))
            .transpose()?;
        let curve_secret = curve_key.as_ref().map(|key| key.agree(point)).transpose()?;
        let share = self.join(
            ciphertext.as_deref(),
            curve_key.as_ref().map(CurveKey::share),
        );
        Ok((share, self.join_secrets(kem_secret, curve_secret)))
    }

    fn kem(&self) -> Option<&'static Kem> {
        match self.parts {
            Parts::KemAlone(kem) | Parts::KemThenCurve(kem, _) | Parts::CurveThenKem(_, kem) => {
                Some(kem)
            }
            Parts::CurveAlone(_) => None,
        }
    }

    fn curve(&self) -> Option<Curve> {
        match self.parts {
            Parts::CurveAlone(curve)
            | Parts::KemThenCurve(_, curve)
            | Parts::CurveThenKem(curve, _) => Some(curve),
            Parts::KemAlone(_) => None,
        }
    }

    fn curve_share_len(&self) -> usize {
        self.curve().map_or(0, Curve::share_len)
    }

    fn draw_coins(&self, kem_coins_len: impl Fn(&Kem) -> usize) -> Result<Coins, Cause> {
        Coins::draw(self.kem().map_or(0, kem_coins_len) + self.curve().map_or(0, Curve::coins_len))
    }

    /// Returns the KEM's part and the curve's. A part that the group lacks is empty.
    fn split<'a>(&self, share: &'a [u8], expected: usize) -> Result<(&'a [u8], &'a [u8]), Cause> {
        if share.len() != expected {
            return Err(Cause::Length {
                algorithm: self.name,
                what: "key share",
                expected,
                actual: share.len(),
            });
        }
        Ok(match self.parts {
            Parts::CurveThenKem(..) => {
                let (curve_part, kem_part) = share.split_at(self.curve_share_len());
                (kem_part, curve_part)
            }
            _ => share.split_at(expected - self.curve_share_len()),
        })
    }

    fn join(&self, kem_part: Option<&[u8]>, curve_part: Option<&[u8]>) -> Vec<u8> {
        let parts = match self.parts {
            Parts::CurveThenKem(..) => [curve_part, kem_part],
            _ => [kem_part, curve_part],
        };
        parts.map(Option::unwrap_or_default).concat()
    }

    fn join_secrets(&self, kem_part: Option<Secret>, curve_part: Option<Secret>) -> Secret {
        Secret::new(self.join(
            kem_part.as_ref().map(Secret::expose_secret),
            curve_part.as_ref().map(Secret::expose_secret),
        ))
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.code_point == other.code_point
    }
}

impl Eq for Group {}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A client's private keys while it waits for the server's share.
///
/// Finishing consumes them, so they serve one exchange. They are wiped when dropped.
pub struct Offer {
    group: &'static Group,
    share: Vec<u8>,
    kem_key: Option<Box<dyn KemKey>>,
    curve_key: Option<CurveKey>,
}

impl Offer {
    /// The group offered.
    pub fn group(&self) -> &'static Group {
        self.group
    }

    /// The key share to send.
    pub fn share(&self) -> &[u8] {
        &self.share
    }

    /// Checks the server's share, and returns the secret.
    pub fn finish(self, server_share: &[u8]) -> Result<Secret, Error> {
        let group = self.group;
        let (ciphertext, point) = group.split(server_share, group.server_share_len())?;
        let curve_secret = self.curve_key.map(|key| key.agree(point)).transpose()?;
        let kem_secret = self
            .kem_key
            .map(|key| key.decapsulate(ciphertext))
            .transpose()?;
        Ok(group.join_secrets(kem_secret, curve_secret))
    }

    /// A hybrid's curve as a group and a share of its own, which a client may send as well.
    pub fn classical_part(&self) -> Option<(&'static Group, &[u8])> {
        let curve = self.group.curve().filter(|_| self.group.is_hybrid())?;
        let group = Group::all()
            .iter()
            .find(|group| group.parts == Parts::CurveAlone(curve))?;
        Some((group, self.curve_key.as_ref()?.share()))
    }

    /// Drops the KEM's key, when the server has chosen the [classical part](Self::classical_part).
    pub fn into_classical_part(self) -> Option<Self> {
        let (group, share) = self.classical_part()?;
        Some(Self {
            group,
            share: share.into(),
            kem_key: None,
            curve_key: self.curve_key,
        })
    }
}

impl fmt::Debug for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offer")
            .field("group", self.group)
            .finish_non_exhaustive()
    }
}
