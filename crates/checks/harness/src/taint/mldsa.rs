//! ML-DSA's operations on secrets. Verification has none.

use std::hint::black_box;

use anyhow::{Result, ensure};
use kemlane_mldsa::{Error, ExpandedKey, Message, MlDsa44, ParameterSet};
use kemlane_mldsa::{Seed, SigningKey, VerifyingKey, batch};
use rand_core::TryRng;

use super::{Operation, SecretRng, batch_sizes, published};
use crate::tracker::{classify, declassify, is_secret};

const MESSAGE: &[u8] = b"a public message";

/// An expanded key is `ρ ‖ K ‖ tr ‖ s₁ ‖ s₂ ‖ t₀`.
const RHO: std::ops::Range<usize> = 0..32;
const TR: std::ops::Range<usize> = 64..128;

pub(super) fn operations<P: ParameterSet>() -> Vec<Operation> {
    let name = P::NAME;
    let mut all = vec![
        Operation::new(format!("{name}, with a loaded key"), loaded::<P>),
        Operation::new(format!("{name}, with an expanded key"), expanded::<P>),
    ];
    all.extend(batch_sizes().iter().map(|&size| {
        Operation::new(format!("{name}, batches of {size}"), move |rng| {
            in_batches::<P>(size, rng)
        })
    }));
    all
}

/// RejNTTPoly rightly branches on ρ. With ρ secret, the report names the backend at work.
pub(super) fn leak_rho(rng: &mut SecretRng) -> Result<()> {
    let mut key = [0; MlDsa44::VERIFYING_KEY_LEN];
    rng.try_fill_bytes(&mut key[RHO])?;
    black_box(VerifyingKey::<MlDsa44>::from_bytes(&key)?);
    Ok(())
}

fn loaded<P: ParameterSet>(rng: &mut SecretRng) -> Result<()> {
    let generated = SigningKey::<P>::generate(rng)?;
    let mut bytes = as_from_a_file(&generated.to_expanded())?;
    let parsed = SigningKey::<P>::from_expanded(&bytes)?;
    require_secret(&parsed.to_expanded())?;
    for signature in [
        generated.sign(MESSAGE, rng)?,
        parsed.sign_deterministic(MESSAGE)?,
    ] {
        (generated.verifying_key()).verify(MESSAGE, &published(&signature))?;
    }
    damage(&mut bytes);
    require_refusal(SigningKey::<P>::from_expanded(&bytes).err())
}

fn expanded<P: ParameterSet>(rng: &mut SecretRng) -> Result<()> {
    let (public, generated) = P::key_pair_from_seed(&Seed::generate(rng)?)?;
    let mut bytes = as_from_a_file(&generated)?;
    let (_, parsed) = ExpandedKey::<P>::from_bytes(&bytes)?;
    require_secret(&parsed)?;
    let signature = published(&parsed.sign(MESSAGE, rng)?);
    P::verify(&published(public.as_ref()), MESSAGE, &signature)?;
    damage(&mut bytes);
    require_refusal(ExpandedKey::<P>::from_bytes(&bytes).err())
}

fn in_batches<P: ParameterSet>(size: usize, rng: &mut SecretRng) -> Result<()> {
    let keys = [SigningKey::<P>::generate(rng)?, SigningKey::generate(rng)?];
    for key in &keys {
        require_secret(&key.to_expanded())?;
    }
    let items = keys.iter().map(|key| (key, Message::from(MESSAGE)));
    let items: Vec<_> = items.cycle().take(size).collect();
    for ((key, _), signature) in items.iter().zip(batch::sign(&items, rng)?) {
        (key.verifying_key()).verify(MESSAGE, &published(&signature))?;
    }
    Ok(())
}

/// Every bit is marked but those of the public key.
fn as_from_a_file<P: ParameterSet>(key: &ExpandedKey<P>) -> Result<Vec<u8>> {
    require_secret(key)?;
    let mut bytes = key.expose_secret().to_vec();
    classify(&mut bytes);
    declassify(&mut bytes[RHO]);
    declassify(&mut bytes[TR]);
    Ok(bytes)
}

/// Changes t₀.
fn damage(key: &mut [u8]) {
    key[key.len() - 1] ^= 1;
}

fn require_refusal(error: Option<Error>) -> Result<()> {
    let is_refused = error == Some(Error::InconsistentKey);
    ensure!(is_refused, "a damaged key gave {error:?}");
    Ok(())
}

fn require_secret<P: ParameterSet>(key: &ExpandedKey<P>) -> Result<()> {
    let bytes = key.expose_secret();
    let (k, vectors) = (&bytes[RHO.end..TR.start], &bytes[TR.end..]);
    ensure!(
        is_secret(k) && is_secret(vectors),
        "a private key is not marked"
    );
    Ok(())
}
