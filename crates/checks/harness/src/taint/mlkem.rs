//! ML-KEM's operations.

use std::hint::black_box;

use anyhow::{Result, ensure};
use kemlane_mlkem::batch::{self, KeySlot};
use kemlane_mlkem::{Countermeasure, ParameterSet, Seed, SharedSecret};
use kemlane_mlkem::{DecapsulationKey, EncapsulationKey, MlKem768};
use rand_core::TryRng;

use super::{Operation, SecretRng, batch_sizes, experimental, is_emulated};
use crate::tracker::{classify, declassify, is_secret};

pub(super) fn operations<P: ParameterSet>() -> Vec<Operation> {
    let name = P::NAME;
    let mut all = vec![
        Operation::new(format!("{name}, singly"), |rng| {
            singly(&Exchange::<P>::new(rng)?, rng)
        }),
        Operation::new(
            format!("{name}, experimental"),
            experimental::every_operation::<P>,
        ),
    ];
    // Their transforms are portable code, and take longer than all the rest.
    if !is_emulated() {
        let name = format!("{name}, with countermeasures");
        all.push(Operation::new(name, |rng| {
            protected(&Exchange::<P>::new(rng)?, rng)
        }));
    }
    all.extend(batch_sizes().iter().map(|&size| {
        Operation::new(format!("{name}, batches of {size}"), move |rng| {
            generation_in_batches::<P>(size, rng)?;
            let exchanges: Result<Vec<_>> = (0..size).map(|_| Exchange::<P>::new(rng)).collect();
            exchanges_in_batches(&exchanges?, rng)
        })
    }));
    all
}

pub(super) fn shared_secret(rng: &mut SecretRng) -> Result<[u8; 32]> {
    let Exchange { dk, c, .. } = Exchange::<MlKem768>::new(rng)?;
    Ok(*MlKem768::decapsulate(&dk, &c)?.expose_secret())
}

/// SampleNTT rightly branches on ρ. With ρ secret, the report names the backend at work.
pub(super) fn leak_rho(rng: &mut SecretRng) -> Result<()> {
    let mut ek = [0; MlKem768::ENCAPSULATION_KEY_LEN];
    rng.try_fill_bytes(&mut ek[MlKem768::ENCAPSULATION_KEY_LEN - 32..])?;
    black_box(EncapsulationKey::<MlKem768>::from_bytes(&ek)?);
    Ok(())
}

fn singly<P: ParameterSet>(exchange: &Exchange<P>, rng: &mut SecretRng) -> Result<()> {
    let Exchange { ek, dk, key, .. } = exchange;
    require_secret_key(&DecapsulationKey::<P>::generate(rng)?)?;
    require_secret_key(&key.clone())?;
    require_secret(&P::encapsulate(ek, rng)?.1)?;
    require_secret(&key.encapsulation_key().encapsulate(rng)?.1)?;
    for (c, is_valid) in [(&exchange.c, true), (&exchange.forged, false)] {
        for secret in [P::decapsulate(dk, c)?, key.decapsulate(c)?] {
            require_agreement(&secret, &exchange.secret, is_valid)?;
        }
    }
    Ok(())
}

/// A countermeasure's own seed is declassified: its masks and orders are indices.
fn protected<P: ParameterSet>(exchange: &Exchange<P>, rng: &mut SecretRng) -> Result<()> {
    for choice in Countermeasure::ALL {
        let (_, dk) = choice.key_pair_from_seed::<P, _>(&Seed::generate(rng)?, rng)?;
        require_secret_key_bytes::<P>(dk.expose_secret())?;
        require_secret(&choice.encapsulate::<P, _>(&exchange.ek, rng)?.1)?;
        for (c, is_valid) in [(&exchange.c, true), (&exchange.forged, false)] {
            let secret = choice.decapsulate::<P, _>(&exchange.dk, c, rng)?;
            require_agreement(&secret, &exchange.secret, is_valid)?;
        }
    }
    Ok(())
}

fn generation_in_batches<P: ParameterSet>(size: usize, rng: &mut SecretRng) -> Result<()> {
    for key in batch::generate::<P, _>(size, rng)? {
        require_secret_key(&key)?;
    }
    let seeds: Result<Vec<_>, _> = (0..size).map(|_| Seed::generate(rng)).collect();
    for (_, dk) in batch::key_pairs_from_seeds::<P>(&seeds?)? {
        require_secret_key_bytes::<P>(dk.expose_secret())?;
    }
    let mut slots: Vec<_> = (0..size).map(|_| KeySlot::<P>::EMPTY).collect();
    KeySlot::fill(&mut slots, rng)?;
    for slot in &mut slots {
        require_secret_key(&slot.take().expect("it was filled"))?;
    }
    Ok(())
}

fn exchanges_in_batches<P: ParameterSet>(all: &[Exchange<P>], rng: &mut SecretRng) -> Result<()> {
    let (eks, key): (Vec<_>, _) = (all.iter().map(|one| &one.ek).collect(), &all[0].key);
    for sent in batch::encapsulate::<P, _>(&eks, rng)? {
        require_secret(&sent?.1)?;
    }
    for (_, secret) in batch::encapsulate_to(key.encapsulation_key(), all.len(), rng)? {
        require_secret(&secret)?;
    }
    let valid: Vec<_> = all.iter().map(|one| (&one.dk, &one.c)).collect();
    let forged: Vec<_> = all.iter().map(|one| (&one.dk, &one.forged)).collect();
    // The first of these is valid for `key`, and the others are not.
    let mixed: Vec<_> = all.iter().map(|one| &one.c).collect();
    for secrets in [
        batch::decapsulate::<P>(&valid)?,
        batch::decapsulate::<P>(&forged)?,
        batch::decapsulate_with(key, &mixed),
    ] {
        for secret in secrets {
            require_secret(&secret?)?;
        }
    }
    Ok(())
}

/// A key pair and a ciphertext. What would be sent is public, and all else is secret.
struct Exchange<P: ParameterSet> {
    ek: Vec<u8>,
    dk: Vec<u8>,
    key: DecapsulationKey<P>,
    c: Vec<u8>,
    forged: Vec<u8>,
    secret: SharedSecret,
}

impl<P: ParameterSet> Exchange<P> {
    fn new(rng: &mut SecretRng) -> Result<Self> {
        let (mut ek, dk) = P::key_pair_from_seed(&Seed::generate(rng)?)?;
        let mut dk = dk.expose_secret().to_vec();
        require_secret_key_bytes::<P>(&dk)?;
        classify(&mut dk);
        declassify(&mut dk[public_part::<P>()]);
        declassify(ek.as_mut());

        let (mut c, secret) = P::encapsulate(ek.as_ref(), rng)?;
        declassify(c.as_mut());
        let mut forged = c.as_ref().to_vec();
        forged[0] ^= 1;
        Ok(Self {
            ek: ek.as_ref().to_vec(),
            key: DecapsulationKey::from_expanded(&dk)?,
            dk,
            c: c.as_ref().to_vec(),
            forged,
            secret,
        })
    }
}

/// Where `ek ‖ H(ek)` lies in an expanded key, between ŝ and z.
pub fn public_part<P: ParameterSet>() -> std::ops::Range<usize> {
    P::ENCAPSULATION_KEY_LEN - 32..P::DECAPSULATION_KEY_LEN - 32
}

fn require_secret(secret: &SharedSecret) -> Result<()> {
    ensure!(is_secret(secret.expose_secret()), "a secret is not marked");
    Ok(())
}

/// Both are marked, and they are equal just if `expected`.
pub(super) fn require_agreement(
    received: &SharedSecret,
    sent: &SharedSecret,
    expected: bool,
) -> Result<()> {
    require_secret(received)?;
    require_secret(sent)?;
    let mut agrees = [u8::from(received == sent)];
    declassify(&mut agrees);
    ensure!(agrees == [u8::from(expected)], "wrong shared secret");
    Ok(())
}

fn require_secret_key<P: ParameterSet>(key: &DecapsulationKey<P>) -> Result<()> {
    require_secret_key_bytes::<P>(key.to_expanded().expose_secret())
}

fn require_secret_key_bytes<P: ParameterSet>(dk: &[u8]) -> Result<()> {
    let public = public_part::<P>();
    let (s, z) = (&dk[..public.start], &dk[public.end..]);
    ensure!(is_secret(s) && is_secret(z), "a private key is not marked");
    Ok(())
}
