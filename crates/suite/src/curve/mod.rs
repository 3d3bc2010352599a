//! Elliptic-curve Diffie-Hellman, on AWS-LC. X448 is `crrl`'s, and X25519 is ours where that wins.

mod lanes;

use aws_lc_rs::agreement::{self, ParsedPublicKey, PrivateKey, UnparsedPublicKey};
use aws_lc_rs::encoding::{AsBigEndian, Curve25519SeedBin, EcPrivateKeyBin};
use rand_core::TryRng;
use zeroize::Zeroizing;

use self::lanes::Lanes;
use crate::Secret;
use crate::coins::Coins;
use crate::error::Cause;

const X448_LEN: usize = 56;
/// The first byte of an uncompressed point (SEC 1, 2.3.3).
const UNCOMPRESSED: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    X25519,
    #[cfg_attr(not(feature = "x448"), expect(dead_code))]
    X448,
    P256,
    P384,
    P521,
}

impl Curve {
    fn name(self) -> &'static str {
        match self {
            Self::X25519 => "X25519",
            Self::X448 => "X448",
            Self::P256 => "P-256",
            Self::P384 => "P-384",
            Self::P521 => "P-521",
        }
    }

    fn in_aws_lc(self) -> Option<&'static agreement::Algorithm> {
        match self {
            Self::X25519 => Some(&agreement::X25519),
            Self::X448 => None,
            Self::P256 => Some(&agreement::ECDH_P256),
            Self::P384 => Some(&agreement::ECDH_P384),
            Self::P521 => Some(&agreement::ECDH_P521),
        }
    }

    /// On these, any string of the right length is a private key, and any is a public one.
    fn is_montgomery(self) -> bool {
        matches!(self, Self::X25519 | Self::X448)
    }

    /// The bytes in a coordinate, a private key and a shared secret.
    pub(crate) fn element_len(self) -> usize {
        match self {
            Self::X25519 | Self::P256 => 32,
            Self::X448 => X448_LEN,
            Self::P384 => 48,
            Self::P521 => 66,
        }
    }

    pub(crate) fn share_len(self) -> usize {
        match self.is_montgomery() {
            true => self.element_len(),
            false => 1 + 2 * self.element_len(),
        }
    }

    /// How many of our coins [`Self::generate`] spends.
    pub(crate) fn coins_len(self) -> usize {
        match self.is_montgomery() {
            true => self.element_len(),
            false => 0,
        }
    }

    /// In a default build, AWS-LC's generator takes tens of milliseconds to seed in each process,
    /// so X25519 runs on our coins. The NIST curves cannot: AWS-LC tests an imported key by
    /// signing with it, which costs more than the whole exchange and seeds the generator anyway.
    pub(crate) fn generate(self, coins: &mut Coins) -> Result<CurveKey, Cause> {
        let key = match self.in_aws_lc().filter(|_| !self.is_montgomery()) {
            Some(algorithm) => PrivateKey::generate(algorithm)
                .ok()
                .and_then(|private| self.with_aws_lc_key(private)),
            None => {
                let mut buffer = Zeroizing::new([0; X448_LEN]);
                let scalar = &mut buffer[..self.coins_len()];
                coins.try_fill_bytes(scalar).map_err(Cause::Randomness)?;
                self.import(scalar).ok()
            }
        };
        key.ok_or(Cause::CurveKeyGeneration(self.name()))
    }

    /// A server's side of one exchange, with a fresh key.
    pub(crate) fn answer(self, peer_share: &[u8], coins: &mut Coins) -> Result<Answer, Cause> {
        if let Some(lanes) = Lanes::for_one_answer(self) {
            return lanes.answer(peer_share, coins);
        }
        let key = self.generate(coins)?;
        Ok(Answer {
            secret: key.agree(peer_share)?,
            share: key.share,
        })
    }

    /// [`Self::answer`] for each share, in order, on coins of its own. A bad share fails alone.
    pub(crate) fn answer_each(self, peer_shares: &[&[u8]]) -> Vec<Result<Answer, Cause>> {
        let answer = |share: &&[u8]| self.answer(share, &mut Coins::draw(self.coins_len())?);
        lanes::share_out(self, peer_shares, Lanes::answer_each, answer)
    }

    /// [`Self::generate`], `count` times, on coins of its own.
    pub(crate) fn generate_each(self, count: usize) -> Vec<Result<CurveKey, Cause>> {
        // AWS-LC computes the public key of any key that it is given, so one that may have to agree
        // there is made there.
        if let Some(lanes) = Lanes::for_keys(self) {
            return lanes.generate_each(count);
        }
        let generate = |_| self.generate(&mut Coins::draw(self.coins_len())?);
        (0..count).map(generate).collect()
    }

    /// [`CurveKey::agree`] for each key on this curve and its peer's share, in order.
    pub(crate) fn agree_each(self, items: &[(&CurveKey, &[u8])]) -> Vec<Result<Secret, Cause>> {
        lanes::share_out(self, items, Lanes::agree_each, |(key, share)| {
            key.agree(share)
        })
    }

    /// Takes a scalar as SEC 1 or RFC 7748 writes it.
    pub(crate) fn import(self, scalar: &[u8]) -> Result<CurveKey, Cause> {
        if let Some(lanes) = Lanes::for_keys(self) {
            return lanes.import(scalar);
        }
        let key = match self.in_aws_lc() {
            Some(algorithm) => PrivateKey::from_private_key(algorithm, scalar)
                .ok()
                .and_then(|private| self.with_aws_lc_key(private)),
            #[cfg(not(feature = "x448"))]
            None => None,
            #[cfg(feature = "x448")]
            None => scalar.as_array().map(|scalar| CurveKey {
                curve: self,
                share: wiping_x448(|| crrl::x448::x448_base(scalar)).into(),
                private: Private::X448(Secret::new(scalar.into())),
            }),
        };
        key.ok_or(Cause::InvalidScalar(self.name()))
    }

    fn with_aws_lc_key(self, private: PrivateKey) -> Option<CurveKey> {
        Some(CurveKey {
            curve: self,
            share: private.compute_public_key().ok()?.as_ref().into(),
            private: Private::AwsLc(private),
        })
    }

    /// Checks a share of the right length, as far as that is possible without a key.
    pub(crate) fn check(self, share: &[u8]) -> Result<(), Cause> {
        match self.is_montgomery() || self.parse(share).is_some() {
            true => Ok(()),
            false => Err(Cause::InvalidPoint(self.name())),
        }
    }

    /// AWS-LC refuses a point off the curve. It reads several encodings, of which TLS allows one
    /// (RFC 8446, 4.2.8.2).
    fn parse(self, share: &[u8]) -> Option<ParsedPublicKey> {
        let well_formed =
            share.len() == self.share_len() && (self.is_montgomery() || share[0] == UNCOMPRESSED);
        let algorithm = self.in_aws_lc().filter(|_| well_formed)?;
        UnparsedPublicKey::new(algorithm, share).try_into().ok()
    }
}

pub(crate) struct Answer {
    pub(crate) share: Vec<u8>,
    pub(crate) secret: Secret,
}

pub(crate) struct CurveKey {
    curve: Curve,
    private: Private,
    share: Vec<u8>,
}

/// Each kind wipes itself.
enum Private {
    Lanes(Lanes, kemlane_x25519::PrivateKey),
    AwsLc(PrivateKey),
    #[cfg(feature = "x448")]
    X448(Secret),
}

impl CurveKey {
    pub(crate) fn share(&self) -> &[u8] {
        &self.share
    }

    /// The inverse of [`Curve::import`].
    pub(crate) fn export(&self) -> Result<Secret, Cause> {
        let scalar = match &self.private {
            Private::Lanes(_, private) => Ok(private.expose_secret().into()),
            #[cfg(feature = "x448")]
            Private::X448(private) => Ok(private.expose_secret().into()),
            Private::AwsLc(private) if self.curve.is_montgomery() => private
                .as_be_bytes()
                .map(|scalar: Curve25519SeedBin| scalar.as_ref().into()),
            Private::AwsLc(private) => private
                .as_be_bytes()
                .map(|scalar: EcPrivateKeyBin| scalar.as_ref().into()),
        };
        let failed = |_| Cause::CurveKeyGeneration(self.curve.name());
        scalar.map(Secret::new).map_err(failed)
    }

    /// An all-zero result on X25519 or X448 is refused (RFC 8446, 7.4.2). Both X25519s see to that.
    pub(crate) fn agree(&self, peer_share: &[u8]) -> Result<Secret, Cause> {
        let secret = match &self.private {
            Private::Lanes(lanes, private) => return lanes.agree(private, peer_share),
            Private::AwsLc(private) => self.curve.parse(peer_share).and_then(|peer| {
                agreement::agree(private, peer, (), |secret| Ok(Secret::new(secret.into()))).ok()
            }),
            #[cfg(feature = "x448")]
            Private::X448(private) => (peer_share
                .as_array()
                .zip(private.expose_secret().as_array()))
            .map(|(peer, scalar)| Zeroizing::new(wiping_x448(|| crrl::x448::x448(peer, scalar))))
            .map(|secret| Secret::new(secret.to_vec()))
            .filter(|secret| secret.expose_secret().iter().fold(0, |or, byte| or | byte) != 0),
        };
        secret.ok_or(Cause::InvalidPoint(self.curve.name()))
    }
}

/// `crrl` leaves the scalar and the ladder's state on the stack.
#[cfg(feature = "x448")]
fn wiping_x448<T>(work: impl FnOnce() -> T) -> T {
    kemlane_cpu::wiping_stack::<{ 16 << 10 }, _>(work)
}
