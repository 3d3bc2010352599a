//! ACVP's ML-KEM cases in batches of every size, with the key checks among the good items.

use anyhow::{Context, Result, ensure};
use kemlane_mlkem::{Backend, DecapsulationKey, EncapsulationKey, ParameterSet, Seed};
use kemlane_mlkem::{Error, SharedSecret, batch, hazmat};

use super::mlkem::Case;
use super::{at_each_size, report};

/// Takes one parameter set's cases, each with the name of its function.
pub(super) fn check<P: ParameterSet>(all: &[(String, Case)], backend: Backend) -> Result<()> {
    let of = |function: &str| -> Result<Vec<Case>> {
        let cases = all.iter().filter(|(name, _)| name == function);
        let cases: Vec<_> = cases.map(|(_, case)| case.clone()).collect();
        ensure!(!cases.is_empty(), "{} has no {function} cases", P::NAME);
        Ok(cases)
    };
    let (sent, received) = (of("encapsulation")?, of("decapsulation")?);
    let (mut eks, mut dks) = (of("encapsulationKeyCheck")?, of("decapsulationKeyCheck")?);
    // A key check comes with a verdict alone. The single operation supplies a good key's result.
    for case in &mut eks {
        case.m = vec![0; 32];
        if let Ok((c, k)) = hazmat::encapsulate::<P>(backend, &case.ek, &[0; 32]) {
            (case.c, case.k) = (c.as_ref().to_vec(), k.expose_secret().to_vec());
        }
    }
    for case in &mut dks {
        case.c = vec![0; P::CIPHERTEXT_LEN];
        if let Ok(k) = P::decapsulate(&case.dk, &case.c) {
            case.k = k.expose_secret().to_vec();
        }
    }

    let to_encapsulate = interleave(&[&sent, &eks]);
    let to_decapsulate = interleave(&[&sent, &received, &dks]);
    let passed = [
        at_each_size(&of("keyGen")?, |cases| generation::<P>(cases, backend)),
        at_each_size(&to_encapsulate, |cases| encapsulation::<P>(cases, backend)),
        at_each_size(&to_decapsulate, decapsulation::<P>),
        at_each_size(&sent, on_one_key::<P>),
    ];
    let passed = passed.into_iter().sum::<Result<_>>().context(P::NAME)?;
    report(&format!("{} items, in batches", P::NAME), passed)
}

fn interleave(lists: &[&[Case]]) -> Vec<Case> {
    let longest = lists.iter().map(|list| list.len()).max().unwrap_or(0);
    let rows = (0..longest).flat_map(|i| lists.iter().filter_map(move |list| list.get(i)));
    rows.cloned().collect()
}

fn generation<P: ParameterSet>(cases: &[&Case], backend: Backend) -> Result<()> {
    let seeds: Vec<Seed> = cases.iter().map(|c| c.seed()).collect::<Result<_>>()?;
    let pairs = batch::key_pairs_from_seeds::<P>(&seeds)?;
    compare(cases, pairs, |case, (ek, dk)| {
        ek.as_ref() == case.ek && dk.expose_secret() == case.dk
    })?;
    let keys = hazmat::batch::generate::<P>(backend, &seeds);
    compare(cases, keys, |case, key| {
        key.to_expanded().expose_secret() == case.dk
    })
}

fn encapsulation<P: ParameterSet>(cases: &[&Case], backend: Backend) -> Result<()> {
    let items = cases.iter().map(|c| Ok((&c.ek, c.m[..].try_into()?)));
    let results = hazmat::batch::encapsulate::<P>(backend, &items.collect::<Result<Vec<_>>>()?);
    compare(cases, results, is_sent::<P>)
}

fn decapsulation<P: ParameterSet>(cases: &[&Case]) -> Result<()> {
    let items: Vec<_> = cases.iter().map(|case| (&case.dk, &case.c)).collect();
    compare(cases, batch::decapsulate::<P>(&items)?, is_received)
}

/// ACVP has one message for each key, so the first case fills the whole batch.
fn on_one_key<P: ParameterSet>(cases: &[&Case]) -> Result<()> {
    let Some(&case) = cases.first() else {
        return Ok(());
    };
    let (size, cases) = (cases.len(), &vec![case; cases.len()]);
    let key = EncapsulationKey::<P>::from_bytes(&case.ek)?;
    let results = hazmat::batch::encapsulate_to(&key, &vec![case.m[..].try_into()?; size])?;
    compare(cases, results, |case, sent| is_sent::<P>(case, Ok(sent)))?;
    let key = DecapsulationKey::<P>::from_expanded(&case.dk)?;
    let results = batch::decapsulate_with(&key, &vec![&case.c; size]);
    compare(cases, results, is_received)
}

fn is_sent<P: ParameterSet>(
    case: &Case,
    sent: Result<(P::Ciphertext, SharedSecret), Error>,
) -> bool {
    let wrong_ciphertext = sent.as_ref().is_ok_and(|(c, _)| c.as_ref() != case.c);
    !wrong_ciphertext && is_received(case, sent.map(|(_, k)| k))
}

fn is_received(case: &Case, secret: Result<SharedSecret, Error>) -> bool {
    match case.test_passed {
        Some(false) => secret.is_err(),
        _ => secret.is_ok_and(|k| k.expose_secret()[..] == case.k),
    }
}

fn compare<T>(cases: &[&Case], results: Vec<T>, is_right: impl Fn(&Case, T) -> bool) -> Result<()> {
    ensure!(results.len() == cases.len(), "{} results", results.len());
    for (position, (case, result)) in cases.iter().zip(results).enumerate() {
        let id = case.tc_id;
        ensure!(is_right(case, result), "case {id} is wrong at {position}");
    }
    Ok(())
}
