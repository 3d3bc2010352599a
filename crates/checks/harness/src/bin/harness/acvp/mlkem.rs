//! ACVP's ML-KEM cases, each through the bytes API and through parsed keys.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kemlane_mlkem::{
    Backend, DecapsulationKey, EncapsulationKey, MlKem512, MlKem768, MlKem1024, ParameterSet, Seed,
    hazmat,
};
use serde::Deserialize;

use super::{batches, countermeasures, json, report};

const FUNCTIONS: [&str; 5] = [
    "keyGen",
    "encapsulation",
    "decapsulation",
    "encapsulationKeyCheck",
    "decapsulationKeyCheck",
];

/// A field that a case lacks is empty, which no check accepts.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Case {
    pub(super) tc_id: u32,
    pub(super) test_passed: Option<bool>,
    #[serde(with = "hex")]
    d: Vec<u8>,
    #[serde(with = "hex")]
    z: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) ek: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) dk: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) m: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) c: Vec<u8>,
    #[serde(with = "hex")]
    pub(super) k: Vec<u8>,
}

impl Case {
    pub(super) fn seed(&self) -> Result<Seed> {
        let d_and_z = [&self.d[..], &self.z].concat();
        Ok(Seed::from_bytes(d_and_z[..].try_into()?))
    }
}

pub(super) fn check(dir: &Path, backend: Backend) -> Result<()> {
    let mut levels = [const { Vec::new() }; 3];
    for set in json::read::<Case>(dir, "ML-KEM")? {
        for group in set.test_groups {
            let function = group.function.or(set.mode.clone()).unwrap_or_default();
            let level = match group.parameter_set.as_deref() {
                Some(MlKem512::NAME) => &mut levels[0],
                Some(MlKem768::NAME) => &mut levels[1],
                Some(MlKem1024::NAME) => &mut levels[2],
                other => bail!(
                    "group {} has the unknown parameter set {other:?}",
                    group.tg_id
                ),
            };
            level.extend(group.tests.into_iter().map(|case| (function.clone(), case)));
        }
    }
    check_level::<MlKem512>(&levels[0], backend)?;
    check_level::<MlKem768>(&levels[1], backend)?;
    check_level::<MlKem1024>(&levels[2], backend)?;
    for function in FUNCTIONS {
        let cases = levels.iter().flatten().filter(|(name, _)| name == function);
        report(
            &format!("ML-KEM {function}, on bytes and parsed"),
            cases.count(),
        )?;
    }
    countermeasures::check(&levels)
}

fn check_level<P: ParameterSet>(cases: &[(String, Case)], backend: Backend) -> Result<()> {
    for (function, case) in cases {
        check_case::<P>(function, case, backend)
            .with_context(|| format!("ML-KEM {function}, case {}", case.tc_id))?;
    }
    batches::check::<P>(cases, backend)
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
    let seed = case.seed()?;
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
