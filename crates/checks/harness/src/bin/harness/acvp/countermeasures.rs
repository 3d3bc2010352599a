//! ACVP's ML-KEM cases, under each countermeasure.

use anyhow::{Context, Result, bail, ensure};
use chacha20::ChaCha8Rng;
use kemlane_mlkem::{Countermeasure, MlKem512, MlKem768, MlKem1024, ParameterSet, hazmat};
use rand_core::SeedableRng;

use super::mlkem::Case;
use super::report;

const SIX: &[Countermeasure] = Countermeasure::ALL.split_at(1).1;

/// Each level's cases, with their functions.
pub(super) fn check(levels: &[Vec<(String, Case)>; 3]) -> Result<()> {
    let checks = [
        check_case::<MlKem512>,
        check_case::<MlKem768>,
        check_case::<MlKem1024>,
    ];
    for &choice in SIX {
        let (rng, mut passed) = (&mut ChaCha8Rng::seed_from_u64(0), 0);
        for (cases, check) in levels.iter().zip(checks) {
            for (function, case) in cases {
                check(choice, function, case, rng)
                    .with_context(|| format!("ML-KEM {function}, {choice}, case {}", case.tc_id))?;
                passed += 1;
            }
        }
        report(&format!("ML-KEM, with {choice}"), passed)?;
    }
    Ok(())
}

fn check_case<P: ParameterSet>(
    choice: Countermeasure,
    function: &str,
    case: &Case,
    rng: &mut ChaCha8Rng,
) -> Result<()> {
    let is_right = match function {
        "keyGen" => {
            let (ek, dk) = choice.key_pair_from_seed::<P, _>(&case.seed()?, rng)?;
            ek.as_ref() == case.ek && dk.expose_secret() == case.dk
        }
        "encapsulation" => {
            let m = case.m[..].try_into()?;
            let (c, k) = hazmat::encapsulate_protected::<P, _>(choice, &case.ek, m, rng)?;
            c.as_ref() == case.c && k.expose_secret()[..] == case.k
        }
        "decapsulation" => {
            let k = choice.decapsulate::<P, _>(&case.dk, &case.c, rng)?;
            k.expose_secret()[..] == case.k
        }
        "encapsulationKeyCheck" => {
            case.test_passed == Some(choice.encapsulate::<P, _>(&case.ek, rng).is_ok())
        }
        "decapsulationKeyCheck" => {
            let c = vec![0; P::CIPHERTEXT_LEN];
            case.test_passed == Some(choice.decapsulate::<P, _>(&case.dk, &c, rng).is_ok())
        }
        _ => bail!("unknown function"),
    };
    ensure!(is_right, "wrong result");
    Ok(())
}
