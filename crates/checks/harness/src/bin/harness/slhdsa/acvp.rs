//! ACVP's SLH-DSA cases. Those that sign and verify use the internal interface.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Case, Task, entries};
use crate::acvp::json;

/// A field that a case lacks is empty, which no check accepts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    tc_id: u32,
    test_passed: Option<bool>,
    #[serde(with = "hex")]
    sk_seed: Vec<u8>,
    #[serde(with = "hex")]
    sk_prf: Vec<u8>,
    #[serde(with = "hex")]
    pk_seed: Vec<u8>,
    #[serde(with = "hex")]
    sk: Vec<u8>,
    #[serde(with = "hex")]
    pk: Vec<u8>,
    #[serde(with = "hex")]
    message: Vec<u8>,
    #[serde(with = "hex")]
    signature: Vec<u8>,
}

pub(super) fn cases(dir: &Path) -> Result<Vec<Case>> {
    let mut cases = in_json(dir, "SLH-DSA-keyGen", |it| {
        Ok(Task::Generate {
            seed: [it.sk_seed, it.sk_prf, it.pk_seed].concat(),
            private: it.sk,
            public: it.pk,
        })
    })?;
    cases.extend(in_json(dir, "SLH-DSA-sigVer", |it| {
        Ok(Task::Verify {
            public: it.pk,
            encoded: it.message,
            signature: it.signature,
            is_valid: it.test_passed.context("a case has no verdict")?,
        })
    })?);
    for file in entries(&dir.join("SLH-DSA-sigGen-FIPS205"))? {
        cases.extend(in_text(&file).with_context(|| format!("cannot use {}", file.display()))?);
    }
    Ok(cases)
}

fn in_json(dir: &Path, kind: &'static str, task: fn(Fields) -> Result<Task>) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let sets = json::read::<Fields>(dir, kind)?;
    for group in sets.into_iter().flat_map(|set| set.test_groups) {
        let interface = group.signature_interface.as_deref().unwrap_or("internal");
        ensure!(interface == "internal", "{kind} has an {interface} group");
        for fields in group.tests {
            cases.push(Case {
                kind,
                place: format!("case {}", fields.tc_id),
                set: group.parameter_set.clone().unwrap_or_default(),
                task: task(fields)?,
            });
        }
    }
    Ok(cases)
}

/// `sigGen_SET.txt` has a paragraph of `name = value` lines for each case.
fn in_text(file: &Path) -> Result<Vec<Case>> {
    let set = (file
        .file_stem()
        .and_then(|stem| stem.to_str()?.strip_prefix("sigGen_")))
    .context("its name has no set")?;
    let text = fs::read_to_string(file)?.replace('\r', "");
    let case = |(index, paragraph): (usize, &str)| {
        let fields = paragraph.lines().filter_map(|line| line.split_once(" = "));
        let fields: HashMap<_, _> = fields.collect();
        let optional = |name| fields.get(name).map(hex::decode).transpose();
        let field = |name| optional(name)?.with_context(|| format!("case {index} has no {name}"));
        Ok(Case {
            kind: "SLH-DSA-sigGen",
            place: format!("{set}, case {index}"),
            set: set.into(),
            task: Task::Sign {
                private: field("sk")?,
                encoded: field("message")?,
                hedge: optional("additionalRandomness")?,
                signature: field("signature")?,
            },
        })
    };
    text.trim().split("\n\n").enumerate().map(case).collect()
}
