//! Many exchanges at once, one to a lane. Results are in order, and a bad peer fails alone.

use alloc::vec::Vec;

use kemlane_cpu::{Backend, wipe};

use crate::exchange::{self, BOTH, Output, Part};
use crate::keys::{answer_in, public_key_in, secret_in};
use crate::{Answer, LowOrderPoint, PrivateKey, SharedSecret};

/// [`PrivateKey::public_key`] for each key.
pub fn public_keys<'a>(
    backend: Backend,
    keys: impl IntoIterator<Item = &'a PrivateKey>,
) -> Vec<[u8; 32]> {
    let items = keys.into_iter().map(|key| (key, &[0; 32]));
    run(backend, items, &[Part::PublicKey], public_key_in)
}

/// [`PrivateKey::agree`] for each key and peer.
pub fn agree<'a, 'b>(
    backend: Backend,
    items: impl IntoIterator<Item = (&'a PrivateKey, &'b [u8; 32])>,
) -> Vec<Result<SharedSecret, LowOrderPoint>> {
    run(backend, items, &[Part::SharedSecret], secret_in)
}

/// [`PrivateKey::answer`] for each key and peer.
pub fn answer<'a, 'b>(
    backend: Backend,
    items: impl IntoIterator<Item = (&'a PrivateKey, &'b [u8; 32])>,
) -> Vec<Result<Answer, LowOrderPoint>> {
    run(backend, items, BOTH, answer_in)
}

fn run<'a, 'b, T>(
    backend: Backend,
    items: impl IntoIterator<Item = (&'a PrivateKey, &'b [u8; 32])>,
    parts: &[Part],
    read: fn(&Output) -> T,
) -> Vec<T> {
    let inputs = items
        .into_iter()
        .map(|(key, peer)| (key.expose_secret(), peer));
    let inputs = Vec::from_iter(inputs);
    let mut outputs = alloc::vec![Output::default(); inputs.len()];
    exchange::run(backend, &inputs, parts, &mut outputs);
    let results = outputs.iter().map(read).collect();
    outputs.iter_mut().for_each(wipe);
    results
}
