//! Ephemeral elliptic-curve Diffie-Hellman, on AWS-LC.

use aws_lc_rs::agreement::{self, PrivateKey, PublicKey, UnparsedPublicKey};
use rand_core::TryRng;
use zeroize::Zeroizing;

use crate::Secret;
use crate::coins::Coins;
use crate::error::Cause;

const X25519_LEN: usize = 32;
/// The first byte of an uncompressed point (SEC 1, 2.3.3).
const UNCOMPRESSED: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    X25519,
    P256,
    P384,
}

impl Curve {
    fn name(self) -> &'static str {
        match self {
            Self::X25519 => "X25519",
            Self::P256 => "P-256",
            Self::P384 => "P-384",
        }
    }

    pub(crate) fn share_len(self) -> usize {
        match self {
            Self::X25519 => X25519_LEN,
            Self::P256 => 1 + 2 * 32,
            Self::P384 => 1 + 2 * 48,
        }
    }

    /// How many of our coins [`Self::generate`] spends.
    pub(crate) fn coins_len(self) -> usize {
        match self {
            Self::X25519 => X25519_LEN,
            Self::P256 | Self::P384 => 0,
        }
    }

    /// AWS-LC's generator takes tens of milliseconds to seed in each process, so X25519 runs
    /// on our coins. The NIST curves cannot: AWS-LC tests an imported key by signing with it,
    /// which costs more than the whole exchange and seeds the generator anyway.
    pub(crate) fn generate(self, coins: &mut Coins) -> Result<CurveKey, Cause> {
        let private = match self {
            Self::X25519 => {
                let mut scalar = Zeroizing::new([0; X25519_LEN]);
                coins
                    .try_fill_bytes(&mut *scalar)
                    .map_err(Cause::Randomness)?;
                PrivateKey::from_private_key(&agreement::X25519, &*scalar).ok()
            }
            Self::P256 => PrivateKey::generate(&agreement::ECDH_P256).ok(),
            Self::P384 => PrivateKey::generate(&agreement::ECDH_P384).ok(),
        };
        let key = private.and_then(|private| {
            Some(CurveKey {
                curve: self,
                public: private.compute_public_key().ok()?,
                private,
            })
        });
        key.ok_or(Cause::CurveKeyGeneration(self.name()))
    }
}

/// A key for one exchange. AWS-LC wipes it.
pub(crate) struct CurveKey {
    curve: Curve,
    private: PrivateKey,
    public: PublicKey,
}

impl CurveKey {
    pub(crate) fn share(&self) -> &[u8] {
        self.public.as_ref()
    }

    /// AWS-LC refuses a point off the curve, and an all-zero X25519 result (RFC 8446, 7.4.2).
    pub(crate) fn agree(&self, peer_share: &[u8]) -> Result<Secret, Cause> {
        let invalid = Cause::InvalidPoint(self.curve.name());
        // AWS-LC reads several encodings, of which TLS allows one (RFC 8446, 4.2.8.2).
        let well_formed = peer_share.len() == self.curve.share_len()
            && (self.curve == Curve::X25519 || peer_share[0] == UNCOMPRESSED);
        if !well_formed {
            return Err(invalid);
        }
        let peer = UnparsedPublicKey::new(self.private.algorithm(), peer_share);
        agreement::agree(&self.private, peer, invalid, |secret| {
            Ok(Secret::new(secret.into()))
        })
    }
}
