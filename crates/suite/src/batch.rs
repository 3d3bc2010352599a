//! One step of many handshakes at once, with their X25519, ML-KEM and ML-DSA side by side in the lanes.
//!
//! Groups may be mixed. Each item has its own randomness and its own checks, and fails alone, with
//! the error of the single operation. Results are in the order of the items.

use std::sync::Arc;

use crate::curve::Curve;
use crate::error::Cause;
use crate::{Error, Group, Offer, Secret, SigningKey, faults};

/// What came of one share from a peer. It can be had once, and only for that share.
pub struct Exchanged<T> {
    group: &'static Group,
    peer_share: Vec<u8>,
    result: Result<T, Error>,
}

/// The result of [`Group::answer`].
pub type Answered = Exchanged<(Vec<u8>, Secret)>;

impl<T> Exchanged<T> {
    /// `None` if it was made for anything else.
    pub fn result_for(self, group: &Group, peer_share: &[u8]) -> Option<Result<T, Error>> {
        (self.group == group && self.peer_share == peer_share).then_some(self.result)
    }
}

/// Whether all of the group runs in lanes. Any other would only keep a batch waiting.
pub fn suits(group: &Group) -> bool {
    group.kem().is_none_or(|kem| kem.is_on_ml_kem)
        && group.curve().is_none_or(|curve| curve == Curve::X25519)
}

/// [`Group::answer`] for each group and client's share.
pub fn answer(items: Vec<(&'static Group, Vec<u8>)>) -> Vec<Answered> {
    let parts = Vec::from_iter(items.iter().map(|(group, share)| {
        faults::check("answer", group.name())?;
        let (ek, point) = group.split_share(share, group.client_share_len())?;
        Ok::<_, Cause>((group.kem().zip(Some(ek)), group.curve().zip(Some(point))))
    }));
    let keys = parts.iter().map(|it| it.as_ref().ok()?.0);
    let encapsulations = by_kind(keys, |kem, keys| kem.adapter.encapsulate_each(keys));
    let points = parts.iter().map(|it| it.as_ref().ok()?.1);
    let curve_answers = by_kind(points, Curve::answer_each);
    let checks = Vec::from_iter(parts.into_iter().map(|it| it.map(drop)));

    let results = checks.into_iter().zip(encapsulations).zip(curve_answers);
    let answered = items.into_iter().zip(results);
    let answered = answered.map(|((group, peer_share), ((check, kem), curve))| {
        let result =
            check.and_then(|()| Ok(group.join_answers(kem.transpose()?, curve.transpose()?)));
        Exchanged {
            group,
            peer_share,
            result: result.map_err(Into::into),
        }
    });
    answered.collect()
}

/// [`Group::offer`] for each group.
pub fn offer(groups: &[&'static Group]) -> Vec<Result<Offer, Error>> {
    let pooled = Vec::from_iter(groups.iter().map(|group| {
        faults::check("offer", group.name())?;
        (group.kem()).map_or(Ok(None), |kem| kem.adapter.take_pooled())
    }));
    let kems = groups.iter().zip(&pooled);
    let kems =
        kems.map(|(group, pooled)| group.kem().zip(matches!(pooled, Ok(None)).then_some(())));
    let kem_keys = by_kind(kems, |kem, all| kem.adapter.generate_each(all.len()));
    let curves = groups.iter().map(|group| group.curve().zip(Some(())));
    let curve_keys = by_kind(curves, |curve, all| curve.generate_each(all.len()));

    let keys = pooled.into_iter().zip(kem_keys).zip(curve_keys);
    let offers = groups.iter().zip(keys);
    let offers = offers.map(|(group, ((pooled, kem_key), curve_key))| {
        let kem_key = pooled?.or(kem_key.transpose()?);
        Ok(Offer::of_keys(group, kem_key, curve_key.transpose()?))
    });
    offers.collect()
}

/// [`Offer::finish`] for each offer and server's share.
///
/// Only the curves share lanes. An offer's ML-KEM key keeps its matrix, and has little left to hash.
pub fn finish(items: Vec<(Offer, Vec<u8>)>) -> Vec<Exchanged<Secret>> {
    let points = items.iter().map(|(offer, share)| {
        let group = offer.group();
        let (_, point) = group.split_share(share, group.server_share_len()).ok()?;
        Some((group.curve()?, (offer.curve_key()?, point)))
    });
    let agreed = by_kind(points, Curve::agree_each);
    let finished = items.into_iter().zip(agreed);
    let finished = finished.map(|((offer, peer_share), agreed)| Exchanged {
        group: offer.group(),
        result: offer.finish_with(&peer_share, agreed),
        peer_share,
    });
    finished.collect()
}

/// [`SigningKey::sign`] for each key and message. Those of one key share lanes, if it
/// [signs in batches](SigningKey::signs_in_batches).
pub fn sign(items: Vec<(Arc<SigningKey>, Vec<u8>)>) -> Vec<Result<Vec<u8>, Error>> {
    let messages = items.iter().map(|(key, message)| {
        let first_with_key = items.iter().position(|it| Arc::ptr_eq(&it.0, key))?;
        Some((first_with_key, &message[..]))
    });
    let signatures = by_kind(messages, |first, all| items[first].0.sign_each(all));
    signatures.into_iter().flatten().collect()
}

/// Converts each of a batch's `count` outputs. If the whole batch has failed, so has each item.
pub(crate) fn for_each_item<T, U, E: Clone + Into<F>, F>(
    outputs: Result<Vec<T>, E>,
    count: usize,
    convert: impl Fn(T) -> Result<U, F>,
) -> Vec<Result<U, F>> {
    match outputs {
        Ok(outputs) => outputs.into_iter().map(convert).collect(),
        Err(error) => (0..count).map(|_| Err(error.clone().into())).collect(),
    }
}

/// Calls `run` once for each kind, on all the inputs of that kind, and puts each output in its
/// input's place.
fn by_kind<K: Copy + PartialEq, I, O>(
    items: impl Iterator<Item = Option<(K, I)>>,
    run: impl Fn(K, &[I]) -> Vec<O>,
) -> Vec<Option<O>> {
    let mut items = Vec::from_iter(items);
    let mut outputs = Vec::from_iter(items.iter().map(|_| None));
    while let Some(&(kind, _)) = items.iter().flatten().next() {
        let take = |(place, item): (usize, &mut Option<(K, I)>)| {
            Some((place, item.take_if(|it| it.0 == kind)?.1))
        };
        let (places, inputs): (Vec<_>, Vec<_>) =
            items.iter_mut().enumerate().filter_map(take).unzip();
        let results = run(kind, &inputs);
        // A missing output would pass for a part that its group lacks.
        assert_eq!(results.len(), places.len());
        for (place, result) in places.into_iter().zip(results) {
            outputs[place] = Some(result);
        }
    }
    outputs
}
