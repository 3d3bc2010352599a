//! ACVP's ML-KEM cases, each through the bytes API and through parsed keys.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kemlane_mlkem::{
    Backend, DecapsulationKey, EncapsulationKey, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed,
    hazmat,
};
use serde::Deserialize;

use super::{acvp, report};

const FUNCTIONS: [&str; 5] = [
    "keyGen",
    "encapsulation",
    "decapsulation",
    "encapsulationKeyCheck",
    "decapsulationKeyCheck",
];

/// A field that a case lacks is empty, which no check accepts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Case {
    tc_id: u32,
    test_passed: Option<bool>,
    #[serde(with = "hex")]
    d: Vec<u8>,
    #[serde(with = "hex")]
    z: Vec<u8>,
    #[serde(with = "hex")]
    ek: Vec<u8>,
    #[serde(with = "hex")]
    dk: Vec<u8>,
    #[serde(with = "hex")]
    m: Vec<u8>,
    #[serde(with = "hex")]
    c: Vec<u8>,
    #[serde(with = "hex")]
    k: Vec<u8>,
}

pub(super) fn check(dir: &Path, backend: Backend) -> Result<()> {
    let mut passed = Vec::new();
    for set in acvp::read::<Case>(dir, "ML-KEM")? {
        for group in set.test_groups {
            let function = group.function.or(set.mode.clone()).unwrap_or_default();
            let check_case = match group.parameter_set.as_deref() {
                Some("ML-KEM-512") => check_case::<MlKem512>,
                Some("ML-KEM-768") => check_case::<MlKem768>,
                Some("ML-KEM-1024") => check_case::<MlKem1024>,
                other => bail!(
                    "group {} has the unknown parameter set {other:?}",
                    group.tg_id
                ),
            };
            for case in &group.tests {
                check_case(&function, case, backend)
                    .with_context(|| format!("ML-KEM {function}, case {}", case.tc_id))?;
                passed.push(function.clone());
            }
        }
    }
    for function in FUNCTIONS {
        let count = passed.iter().filter(|passed| *passed == function).count();
        report(&format!("ML-KEM {function}, on bytes and parsed"), count)?;
    }
    Ok(())
}

fn check_case<P: ParameterSet>(function: &str, case: &Case, backend: Backend) -> Result<()> {
    match function {
        "keyGen" => key_generation::<P>(case),
        "encapsulation" => {
            encapsulation::<P>(case, backend).and_then(|()| decapsulation::<P>(case))
        }
        "decapsulation" => decapsulation::<P>(case),
        "encapsulationKeyCheck" => {
            let on_bytes = hazmat::encapsulate::<P>(backend, &case.ek, &[0; 32]).is_ok();
            let parsed = EncapsulationKey::<P>::from_bytes(&case.ek).is_ok();
            verdicts(case, on_bytes, parsed)
        }
        "decapsulationKeyCheck" => {
            let on_bytes = P::decapsulate(&case.dk, &vec![0; P::CIPHERTEXT_LEN]).is_ok();
            let parsed = DecapsulationKey::<P>::from_expanded(&case.dk).is_ok();
            verdicts(case, on_bytes, parsed)
        }
        _ => bail!("unknown function"),
    }
}

fn key_generation<P: ParameterSet>(case: &Case) -> Result<()> {
    let seed = Seed::from_bytes([&case.d[..], &case.z].concat()[..].try_into()?);
    let (ek, dk) = P::key_pair_from_seed(&seed)?;
    ensure!(
        ek.as_ref() == case.ek && dk.expose_secret() == case.dk,
        "wrong keys on bytes"
    );
    let key = DecapsulationKey::<P>::from_seed(&seed)?;
    let (ek, dk) = (key.encapsulation_key().as_bytes(), key.to_expanded());
    ensure!(
        ek.as_ref() == case.ek && dk.expose_secret() == case.dk,
        "wrong parsed keys"
    );
    Ok(())
}

fn encapsulation<P: ParameterSet>(case: &Case, backend: Backend) -> Result<()> {
    let m = case.m[..].try_into()?;
    let (c, k) = hazmat::encapsulate::<P>(backend, &case.ek, m)?;
    ensure!(
        c.as_ref() == case.c && k.expose_secret()[..] == case.k,
        "wrong result on bytes"
    );
    let (c, k) = hazmat::encapsulate_parsed(&EncapsulationKey::<P>::from_bytes(&case.ek)?, m);
    ensure!(
        c.as_ref() == case.c && k.expose_secret()[..] == case.k,
        "wrong result with a parsed key"
    );
    Ok(())
}

fn decapsulation<P: ParameterSet>(case: &Case) -> Result<()> {
    let k = P::decapsulate(&case.dk, &case.c)?;
    ensure!(k.expose_secret()[..] == case.k, "wrong secret on bytes");
    let k = DecapsulationKey::<P>::from_expanded(&case.dk)?.decapsulate(&case.c)?;
    ensure!(
        k.expose_secret()[..] == case.k,
        "wrong secret with a parsed key"
    );
    Ok(())
}

fn verdicts(case: &Case, on_bytes: bool, parsed: bool) -> Result<()> {
    let valid = case.test_passed.context("the case has no verdict")?;
    ensure!(
        on_bytes == valid && parsed == valid,
        "the key is valid: {valid}; accepted on bytes: {on_bytes}; parsed: {parsed}"
    );
    Ok(())
}
