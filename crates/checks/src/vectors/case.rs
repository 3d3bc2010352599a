//! A test case as named fields, and ACVP's files of them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::report;

/// A case's fields, with those of its group.
#[derive(Default)]
pub(crate) struct Case(pub(crate) HashMap<String, String>);

impl Case {
    pub(crate) fn is(&self, field: &str, value: &str) -> bool {
        self.0.get(field).is_some_and(|actual| actual == value)
    }

    pub(crate) fn bytes(&self, field: &str) -> Result<Vec<u8>> {
        Ok(hex::decode(
            self.0.get(field).with_context(|| format!("no {field}"))?,
        )?)
    }
}

pub(super) fn run(what: &str, cases: Vec<Case>, check: impl Fn(&Case) -> Result<()>) -> Result<()> {
    for (index, case) in cases.iter().enumerate() {
        check(case).with_context(|| format!("{what}, case {index}"))?;
    }
    report(what, cases.len())
}

/// Joins a folder's `prompt.json` and `expectedResults.json`.
pub(crate) fn acvp_cases_with_answers(folder: &Path) -> Result<Vec<Case>> {
    let mut cases = acvp_cases(&folder.join("prompt.json"))?;
    let answers = acvp_cases(&folder.join("expectedResults.json"))?;
    for (case, answer) in cases.iter_mut().zip(answers) {
        let is_its = case.0.get("tcId") == answer.0.get("tcId");
        ensure!(is_its, "the answers are out of order");
        case.0.extend(answer.0);
    }
    Ok(cases)
}

pub(crate) fn acvp_cases(file: &Path) -> Result<Vec<Case>> {
    let text = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let root: Value = serde_json::from_slice(&text)?;
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) => Some((name.clone(), text.clone())),
        Value::Array(_) => None,
        other => Some((name.clone(), other.to_string())),
    };
    let mut cases = Vec::new();
    for group in root["testGroups"].as_array().context("no groups")? {
        for test in group["tests"].as_array().context("no tests")? {
            let objects = [group, test].into_iter().filter_map(Value::as_object);
            cases.push(Case(objects.flatten().filter_map(field).collect()));
        }
    }
    Ok(cases)
}
