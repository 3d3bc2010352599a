//! The JSON of NIST's Automated Cryptographic Validation Protocol.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VectorSet<C> {
    pub(crate) algorithm: String,
    pub(crate) mode: Option<String>,
    pub(crate) test_groups: Vec<TestGroup<C>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TestGroup<C> {
    pub(crate) tg_id: u32,
    /// A file of answers has none.
    #[serde(default)]
    pub(crate) test_type: String,
    pub(crate) parameter_set: Option<String>,
    pub(crate) function: Option<String>,
    pub(crate) signature_interface: Option<String>,
    pub(crate) pre_hash: Option<String>,
    #[serde(default)]
    pub(crate) external_mu: bool,
    pub(crate) tests: Vec<C>,
}

/// Reads every vector set whose folder's name starts with `prefix`. There must be one.
pub(crate) fn read<C: DeserializeOwned>(dir: &Path, prefix: &str) -> Result<Vec<VectorSet<C>>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(dir).with_context(|| format!("cannot list {}", dir.display()))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            folders.push(entry.path());
        }
    }
    folders.sort();
    ensure!(
        !folders.is_empty(),
        "{} has no {prefix}* folder",
        dir.display()
    );
    let files = folders
        .iter()
        .map(|folder| folder.join("internalProjection.json"));
    files.map(|file| read_file(&file)).collect()
}

pub(crate) fn read_file<C: DeserializeOwned>(file: &Path) -> Result<VectorSet<C>> {
    read_set(file).with_context(|| format!("cannot use {}", file.display()))
}

fn read_set<C: DeserializeOwned>(file: &Path) -> Result<VectorSet<C>> {
    let set: VectorSet<C> = serde_json::from_slice(&fs::read(file)?)?;
    ensure!(!set.test_groups.is_empty(), "it has no groups");
    for group in &set.test_groups {
        ensure!(
            !group.tests.is_empty(),
            "group {} has no cases",
            group.tg_id
        );
    }
    Ok(set)
}
