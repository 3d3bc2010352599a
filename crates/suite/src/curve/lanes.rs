//! X25519 on `kemlane-x25519`, for as many exchanges as it does faster than AWS-LC on this CPU.

use kemlane_x25519::{Backend, LowOrderPoint, PrivateKey, SharedSecret, batch};
use kemlane_x25519::{lone_keys_are_worthwhile, worthwhile};

use super::{Answer, Curve, CurveKey, Private};
use crate::Secret;
use crate::batch::for_each_item;
use crate::coins::Coins;
use crate::error::Cause;

const LEN: usize = 32;
const INVALID_POINT: Cause = Cause::InvalidPoint("X25519");

#[derive(Clone, Copy)]
pub(super) struct Lanes(Backend);

/// Gives the first items to the lanes, as far as they gain, and takes the others one at a time.
pub(super) fn share_out<I, O>(
    curve: Curve,
    items: &[I],
    together: impl Fn(Lanes, &[I]) -> Vec<O>,
    alone: impl Fn(&I) -> O,
) -> Vec<O> {
    let gaining = Lanes::gaining(curve, items.len());
    let first = gaining.map(|(lanes, count)| together(lanes, &items[..count]));
    let mut outputs = first.unwrap_or_default();
    outputs.extend(items[outputs.len()..].iter().map(alone));
    outputs
}

impl Lanes {
    /// With how many of `count` exchanges they should take, if any.
    fn gaining(curve: Curve, count: usize) -> Option<(Self, usize)> {
        let backend = (curve == Curve::X25519).then(Backend::selected)?.ok()?;
        let count = worthwhile(backend, count);
        (count > 0).then_some((Self(backend), count))
    }

    pub(super) fn for_one_answer(curve: Curve) -> Option<Self> {
        Some(Self::gaining(curve, 1)?.0)
    }

    pub(super) fn for_keys(curve: Curve) -> Option<Self> {
        Self::for_one_answer(curve).filter(|lanes| lone_keys_are_worthwhile(lanes.0))
    }

    pub(super) fn import(self, scalar: &[u8]) -> Result<CurveKey, Cause> {
        let private = private_key(scalar)?;
        Ok(self.key(private.public_key(self.0), private))
    }

    pub(super) fn agree(self, private: &PrivateKey, share: &[u8]) -> Result<Secret, Cause> {
        to_secret(private.agree(self.0, point(share)))
    }

    pub(super) fn answer(self, share: &[u8], coins: &mut Coins) -> Result<Answer, Cause> {
        let private = PrivateKey::generate(coins).map_err(Cause::Randomness)?;
        to_answer(private.answer(self.0, point(share)))
    }

    pub(super) fn generate_each(self, count: usize) -> Vec<Result<CurveKey, Cause>> {
        let pairs = fresh_keys(count).map(|keys| {
            let public_keys = batch::public_keys(self.0, &keys);
            public_keys.into_iter().zip(keys).collect()
        });
        for_each_item(pairs, count, |(public, private)| {
            Ok(self.key(public, private))
        })
    }

    pub(super) fn answer_each(self, shares: &[&[u8]]) -> Vec<Result<Answer, Cause>> {
        let points = shares.iter().map(|share| point(share));
        let answers =
            fresh_keys(shares.len()).map(|keys| batch::answer(self.0, keys.iter().zip(points)));
        for_each_item(answers, shares.len(), to_answer)
    }

    pub(super) fn agree_each(self, items: &[(&CurveKey, &[u8])]) -> Vec<Result<Secret, Cause>> {
        let copy = |(key, _): &(&CurveKey, _)| private_key(key.export()?.expose_secret());
        let keys: Result<Vec<_>, _> = items.iter().map(copy).collect();
        let Ok(keys) = keys else {
            // AWS-LC would not give up a key, but can still use it.
            return items.iter().map(|(key, share)| key.agree(share)).collect();
        };
        let points = items.iter().map(|(_, share)| point(share));
        let secrets = batch::agree(self.0, keys.iter().zip(points));
        secrets.into_iter().map(to_secret).collect()
    }

    fn key(self, public: [u8; LEN], private: PrivateKey) -> CurveKey {
        CurveKey {
            curve: Curve::X25519,
            share: public.into(),
            private: Private::Lanes(self, private),
        }
    }
}

#[derive(Clone)]
struct NoRandomness(getrandom::Error);

impl From<NoRandomness> for Cause {
    fn from(NoRandomness(error): NoRandomness) -> Self {
        Self::Randomness(error)
    }
}

/// From one call to the operating system.
fn fresh_keys(count: usize) -> Result<Vec<PrivateKey>, NoRandomness> {
    let coins = Secret::random(LEN * count).map_err(NoRandomness)?;
    let (scalars, _) = coins.expose_secret().as_chunks();
    Ok(scalars.iter().map(PrivateKey::from_bytes).collect())
}

fn private_key(scalar: &[u8]) -> Result<PrivateKey, Cause> {
    let key = scalar.try_into().map(PrivateKey::from_bytes);
    key.map_err(|_| Cause::InvalidScalar("X25519"))
}

/// A share of the wrong length becomes a point of low order, and is refused in its turn.
fn point(share: &[u8]) -> &[u8; LEN] {
    share.try_into().unwrap_or(&[0; LEN])
}

fn to_secret(secret: Result<SharedSecret, LowOrderPoint>) -> Result<Secret, Cause> {
    let secret = secret.or(Err(INVALID_POINT))?;
    Ok(Secret::new(secret.expose_secret().into()))
}

fn to_answer(answer: Result<kemlane_x25519::Answer, LowOrderPoint>) -> Result<Answer, Cause> {
    let answer = answer.or(Err(INVALID_POINT))?;
    Ok(Answer {
        share: answer.public_key.into(),
        secret: to_secret(Ok(answer.secret))?,
    })
}

/// Lone keys name the lanes, and so run on any CPU. Batches go wherever the suite sends them on this one.
#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use aws_lc_rs::agreement::{self, X25519};

    use super::*;

    fn lanes() -> Lanes {
        Lanes(Backend::selected().unwrap())
    }

    fn aws_lc_key() -> CurveKey {
        let scalar = Secret::random(LEN).unwrap();
        let private = agreement::PrivateKey::from_private_key(&X25519, scalar.expose_secret());
        Curve::X25519.with_aws_lc_key(private.unwrap()).unwrap()
    }

    fn exposed(secret: Result<Secret, Cause>) -> Result<Vec<u8>, String> {
        secret
            .map(|it| it.expose_secret().into())
            .map_err(|cause| cause.to_string())
    }

    #[test]
    fn a_lone_key_does_as_aws_lcs_does() {
        let (theirs, peer) = (aws_lc_key(), aws_lc_key());
        let ours = lanes()
            .import(theirs.export().unwrap().expose_secret())
            .unwrap();
        assert_eq!(ours.share(), theirs.share());
        assert_eq!(exposed(ours.export()), exposed(theirs.export()));
        for share in [peer.share(), &[0; 32], &[9; 31], &[9; 33]] {
            assert_eq!(exposed(ours.agree(share)), exposed(theirs.agree(share)));
        }
        assert!(matches!(
            lanes().import(&[1; 31]),
            Err(Cause::InvalidScalar(_))
        ));

        let answer = |share| lanes().answer(share, &mut Coins::draw(LEN).unwrap());
        let Answer { share, secret } = answer(peer.share()).unwrap();
        assert_eq!(secret.expose_secret(), exposed(peer.agree(&share)).unwrap());
        assert!(matches!(
            answer(&[0; 32]),
            Err(Cause::InvalidPoint("X25519"))
        ));
    }

    #[test]
    fn batches_have_fresh_keys_and_a_bad_share_fails_alone() {
        let mut seen = HashSet::new();
        for count in 1..=13 {
            let peers = Vec::from_iter((0..count).map(|_| aws_lc_key()));
            let mut shares = Vec::from_iter(peers.iter().map(CurveKey::share));
            let bad = count / 2;
            shares[bad] = &[0; 32][count % 2..];

            let answers = Curve::X25519.answer_each(&shares);
            let keys = Vec::from_iter(lanes().generate_each(count).into_iter().map(Result::unwrap));
            let items = Vec::from_iter(keys.iter().zip(shares));
            let agreed = Curve::X25519.agree_each(&items);
            assert_eq!([answers.len(), agreed.len()], [count; 2]);
            for (i, (answer, agreed)) in answers.into_iter().zip(agreed).enumerate() {
                assert_eq!([answer.is_err(), agreed.is_err()], [i == bad; 2]);
                let Ok(Answer { share, secret }) = answer else {
                    continue;
                };
                assert_eq!(exposed(Ok(secret)), exposed(peers[i].agree(&share)));
                assert_eq!(exposed(agreed), exposed(peers[i].agree(keys[i].share())));
                assert!(seen.insert(share) && seen.insert(keys[i].share().into()));
            }
        }
    }
}
