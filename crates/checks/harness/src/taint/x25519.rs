//! X25519's operations, alone and in lanes.

use anyhow::{Result, ensure};
use kemlane_x25519::{Backend, LowOrderPoint, PrivateKey, SharedSecret, batch};

use super::{Operation, SecretRng, is_emulated};
use crate::tracker::is_secret;

const GOOD: [u8; 32] = [9; 32];
const LOW_ORDER: [u8; 32] = [0; 32];

pub(super) fn operations() -> Vec<Operation> {
    // A vector that is not full, and then full ones with an exchange left over.
    let sizes: &[usize] = if is_emulated() { &[5] } else { &[5, 17] };
    let batches = sizes.iter().map(|&size| {
        Operation::new(format!("X25519, batches of {size}"), move |rng| {
            in_batches(size, rng)
        })
    });
    let alone = Operation::new("X25519, alone".into(), alone);
    batches.chain([alone]).collect()
}

fn alone(rng: &mut SecretRng) -> Result<()> {
    let (backend, key) = (Backend::selected()?, PrivateKey::generate(rng)?);
    let answer = PrivateKey::generate(rng)?.answer(backend, &key.public_key(backend))?;
    require(&GOOD, Ok(answer.secret))?;
    require(&GOOD, key.agree(backend, &answer.public_key))
}

fn in_batches(size: usize, rng: &mut SecretRng) -> Result<()> {
    let keys = (0..size).map(|_| PrivateKey::generate(rng));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let peers = [GOOD, LOW_ORDER, GOOD].iter().cycle();
    let answers = batch::answer(Backend::selected()?, keys.iter().zip(peers.clone()));
    (peers.zip(answers)).try_for_each(|(peer, answer)| require(peer, answer.map(|it| it.secret)))
}

fn require(peer: &[u8; 32], secret: Result<SharedSecret, LowOrderPoint>) -> Result<()> {
    match *peer {
        LOW_ORDER => ensure!(secret.is_err(), "a point of low order was accepted"),
        _ => ensure!(
            is_secret(secret?.expose_secret()),
            "the secret is not marked"
        ),
    }
    Ok(())
}
