//! ACVP's SHA-3 and SHAKE cases: each alone, then all at once, so that they share the lanes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_keccak::{Backend, Function, hash_many};
use serde::Deserialize;

use super::{json, report};

const FUNCTIONS: [(&str, Function); 4] = [
    ("SHA3-256", Function::Sha3_256),
    ("SHA3-512", Function::Sha3_512),
    ("SHAKE-128", Function::Shake128),
    ("SHAKE-256", Function::Shake256),
];

/// Lengths count bits.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    tc_id: u32,
    #[serde(with = "hex")]
    msg: Vec<u8>,
    len: usize,
    #[serde(with = "hex")]
    md: Vec<u8>,
    out_len: Option<usize>,
}

impl Case {
    fn is_whole_bytes(&self) -> bool {
        self.len.is_multiple_of(8)
            && self.len / 8 <= self.msg.len()
            && !self.md.is_empty()
            && self.out_len.is_none_or(|bits| bits == 8 * self.md.len())
    }
}

pub(super) fn check(dir: &Path, backend: Backend) -> Result<()> {
    let sets = json::read::<Case>(dir, "SHA")?;
    for set in &sets {
        let known = FUNCTIONS.iter().any(|(name, _)| *name == set.algorithm);
        ensure!(known, "unknown algorithm {:?}", set.algorithm);
    }
    for (name, function) in FUNCTIONS {
        let sets = sets.iter().filter(|set| set.algorithm == name);
        let mut cases = Vec::new();
        for group in sets.flat_map(|set| &set.test_groups) {
            let (id, kind) = (group.tg_id, group.test_type.as_str());
            ensure!(
                matches!(kind, "AFT" | "VOT"),
                "{name} group {id} has the unknown type {kind:?}"
            );
            ensure!(
                group.tests.iter().all(Case::is_whole_bytes),
                "{name} group {id} is not in whole bytes"
            );
            cases.extend(&group.tests);
        }
        for case in &cases {
            check_together(&[case], function, backend).with_context(|| format!("{name}, alone"))?;
        }
        check_together(&cases, function, backend).with_context(|| format!("{name}, in lanes"))?;
        report(&format!("{name}, alone and in lanes"), cases.len())?;
    }
    Ok(())
}

fn check_together(cases: &[&Case], function: Function, backend: Backend) -> Result<()> {
    let mut outputs: Vec<_> = cases.iter().map(|case| vec![0; case.md.len()]).collect();
    let messages = cases.iter().map(|case| &case.msg[..case.len / 8]);
    let mut pairs: Vec<_> = messages
        .zip(outputs.iter_mut().map(Vec::as_mut_slice))
        .collect();
    hash_many(backend, function, &mut pairs);
    for (case, output) in cases.iter().zip(outputs) {
        ensure!(
            output == case.md,
            "case {} has the wrong output",
            case.tc_id
        );
    }
    Ok(())
}
