//! NIST's ML-DSA cases, through the provider's parameters.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::installation::Installation;

pub(super) fn check(openssl: &Installation, dir: &Path) -> Result<String> {
    let mut counts = Vec::new();
    for (mode, prompts, results) in [
        ("keyGen", "internalProjection", "internalProjection"),
        ("sigGen", "prompt", "expectedResults"),
        ("sigVer", "internalProjection", "internalProjection"),
    ] {
        let read = |name| -> Result<Value> {
            let path = dir.join(format!("ML-DSA-{mode}-FIPS204/{name}.json"));
            let json =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(serde_json::from_slice(&json)?)
        };
        let (prompts, results) = (read(prompts)?, read(results)?);
        let requests: Vec<_> = cases(&prompts).map(|case| request(mode, case)).collect();
        ensure!(!requests.is_empty(), "{mode} has no cases");
        let requests: Vec<_> = requests.iter().map(String::as_str).collect();
        for ((_, test), answer) in cases(&prompts).zip(openssl.ask("acvp", &requests)?) {
            let id = &test["tcId"];
            let (_, result) = (cases(&results).find(|(_, result)| result["tcId"] == *id))
                .with_context(|| format!("{mode} case {id} has no result"))?;
            let expected = match mode {
                "keyGen" => [text(result, "pk"), text(result, "sk")].concat(),
                "sigGen" => text(result, "signature").into(),
                _ => result["testPassed"].to_string(),
            };
            ensure!(
                answer.eq_ignore_ascii_case(&expected),
                "{mode} case {id} differs"
            );
        }
        counts.push(format!("{} {mode}", requests.len()));
    }
    Ok(counts.join(", "))
}

/// Each test, after its group.
fn cases(file: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    fn items(array: &Value) -> impl Iterator<Item = &Value> {
        array.as_array().into_iter().flatten()
    }
    items(&file["testGroups"])
        .flat_map(|group| items(&group["tests"]).map(move |test| (group, test)))
}

/// A hyphen stands for a field that is absent or empty.
fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    (object[field].as_str().filter(|text| !text.is_empty())).unwrap_or("-")
}

fn request(mode: &str, (group, test): (&Value, &Value)) -> String {
    let (interface, message) = match (text(group, "signatureInterface"), text(group, "preHash")) {
        ("internal", _) if group["externalMu"] == true => ("mu", "mu"),
        ("internal", _) => ("internal", "message"),
        (_, "preHash") => (text(test, "hashAlg"), "message"),
        _ => ("pure", "message"),
    };
    let (key, extra) = match mode {
        "keyGen" => ("seed", "rnd"),
        "sigGen" => ("sk", "rnd"),
        _ => ("pk", "signature"),
    };
    let fields = [key, message, "context", extra].map(|field| text(test, field));
    let algorithm = text(group, "parameterSet");
    format!("{mode} {algorithm} {interface} {}", fields.join(" "))
}
