//! SLH-DSA's operations. Key generation runs the same chains and trees as signing, in a twentieth of the time.

use anyhow::{Result, ensure};
use kemlane_slhdsa::{ParameterSet, SigningKey};
use kemlane_slhdsa::{SlhDsaSha2_128f, SlhDsaSha2_192f, SlhDsaSha2_256f};
use kemlane_slhdsa::{SlhDsaShake128f, SlhDsaShake192f, SlhDsaShake256f};

use super::{Operation, SecretRng, is_emulated};
use crate::tracker::is_secret;

/// An `s` set runs its `f` set's code.
pub(super) fn operations() -> Vec<Operation> {
    let mut operations = vec![
        keys::<SlhDsaSha2_128f>(),
        keys::<SlhDsaSha2_192f>(),
        keys::<SlhDsaSha2_256f>(),
        keys::<SlhDsaShake128f>(),
        keys::<SlhDsaShake192f>(),
        keys::<SlhDsaShake256f>(),
        signing::<SlhDsaSha2_128f>(),
    ];
    if !is_emulated() {
        operations.extend([signing::<SlhDsaSha2_192f>(), signing::<SlhDsaShake128f>()]);
    }
    operations
}

fn keys<P: ParameterSet>() -> Operation {
    Operation::new(format!("{}, keys", P::NAME), |rng| {
        SigningKey::<P>::from_bytes(generate::<P>(rng)?.expose_secret())?;
        Ok(())
    })
}

fn signing<P: ParameterSet>() -> Operation {
    Operation::new(format!("{}, signing", P::NAME), |rng| {
        generate::<P>(rng)?.sign(b"text", rng)?;
        Ok(())
    })
}

fn generate<P: ParameterSet>(rng: &mut SecretRng) -> Result<SigningKey<P>> {
    let key = SigningKey::<P>::generate(rng)?;
    let secrets = &key.expose_secret()[..P::SIGNING_KEY_LEN / 2];
    ensure!(is_secret(secrets), "the key is not marked");
    Ok(key)
}
