//! What `kemlane lab --json` prints. These are not the lab's own types, and so check its names.

use std::fmt;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::process::Process;

/// Level 5 makes two XMSS keys, and many SLH-DSA signatures.
const DEADLINE: Duration = Duration::from_mins(20);

#[derive(Deserialize)]
pub(super) struct Row {
    pub(super) level: u8,
    pub(super) link: String,
    pub(super) mutual: bool,
    pub(super) profile: String,
    pub(super) intermediate: bool,
    pub(super) protocol: String,
    pub(super) source: String,
    pub(super) client_got_response_ms: f64,
    pub(super) modelled_response_ms: Option<f64>,
    pub(super) percentiles: Option<Percentiles>,
    pub(super) round_trips: u32,
    pub(super) public_key_bytes: usize,
    pub(super) objects: Vec<Object>,
    pub(super) flights: Vec<Flight>,
}

#[derive(Deserialize)]
pub(super) struct Percentiles {
    pub(super) p99_ms: f64,
}

#[derive(Deserialize)]
pub(super) struct Object {
    pub(super) name: String,
    pub(super) algorithm: String,
    pub(super) flight: usize,
    pub(super) bytes: usize,
}

#[derive(Deserialize)]
pub(super) struct Flight {
    pub(super) bytes: usize,
}

impl Row {
    pub(super) fn all_in(json: &str, source: &str) -> Result<Vec<Self>> {
        let rows: Vec<Self> = serde_json::from_str(json)?;
        let is_right = !rows.is_empty() && rows.iter().all(|row| row.source == source);
        ensure!(is_right, "expected {source} rows: {json}");
        Ok(rows)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = ["one-way", "mutual"][usize::from(self.mutual)];
        let chain = ["leaf alone", "with intermediate"][usize::from(self.intermediate)];
        let (profile, protocol, level) = (&self.profile, &self.protocol, self.level);
        write!(
            f,
            "{profile} {protocol}, level {level}, {who}, {chain}, {}",
            self.link
        )
    }
}

/// The JSON of `kemlane lab WORDS`.
pub(super) fn lab(kemlane: &mut Command, words: &str) -> Result<String> {
    lab_with(kemlane, &Vec::from_iter(words.split_whitespace()))
}

pub(super) fn lab_with(kemlane: &mut Command, args: &[&str]) -> Result<String> {
    kemlane.args(["lab", "--json"]).args(args);
    Ok(Process::start(kemlane)?.within(DEADLINE).succeed()?.stdout)
}
