//! The record's file: a JSON object to a line, each an event. Lines are added, and never changed.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use der::DateTime;
use kemlane_files::{Draft, LOCK_WAIT, Turn, directory_of};
use serde::{Deserialize, Serialize};

use crate::ca::error::Fault;
use crate::error::Problem;

const VERSION: u32 = 1;
/// About 200,000 certificates.
const MAX_MIB: u64 = 128;

/// A serial number is as `issue` prints it, and `ca` is its issuer's [`ca_id`](super::ca_id).
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Event {
    /// The format's version. It comes first, and again where two records were joined.
    KemlaneRecord(u32),
    /// A certificate has been signed, and is about to be written.
    Issued(Box<Facts>),
    /// Its file is on disk.
    Saved { ca: String, serial: String },
    /// It is on its CA's list.
    Revoked {
        ca: String,
        serial: String,
        compromised: bool,
    },
}

/// What the record keeps of a certificate. Its text is its requester's.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Facts {
    pub(super) ca: String,
    /// The serial number, in hexadecimal.
    pub serial: String,
    /// The subject, as RFC 4514 text.
    pub subject: String,
    /// The issuer, likewise.
    pub issuer: String,
    /// Its names, each with its type.
    pub names: Vec<String>,
    /// Whether it is a CA's.
    pub is_ca: bool,
    /// Whether it is a root's own.
    pub is_root: bool,
    /// Its key's algorithm.
    pub key_algorithm: String,
    /// The SHA-256 of its SubjectPublicKeyInfo, in hexadecimal.
    pub key_sha256: String,
    /// The start of its validity.
    pub not_before: Moment,
    /// The end.
    pub not_after: Moment,
    /// The serial number of the certificate that it renews.
    pub renews: Option<String>,
}

/// A second in UTC, as RFC 3339 text.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(pub(super) DateTime);

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        (text.parse().map(Self)).map_err(|_| "expected a time such as 2030-01-31T12:00:00Z")
    }
}

impl From<Moment> for String {
    fn from(Moment(time): Moment) -> Self {
        time.to_string()
    }
}

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<Vec<Event>>, Fault> {
    load(path)?.map(|text| parse(&text)).transpose()
}

/// Adds what `news` makes of the events so far. Writers take turns, and a reader or a crash sees
/// all of the new lines or none.
pub(super) fn extend(path: &Path, news: impl FnOnce(&[Event]) -> Vec<Event>) -> Result<(), Fault> {
    let folder = directory_of(path).canonicalize().map_err(Problem::Write)?;
    let turn = Turn::take(&folder).map_err(Problem::Write)?;
    let turn = turn.ok_or(Problem::FolderLocked(LOCK_WAIT.as_secs()))?;
    let old = load(path)?;
    let (exists, mut text) = (old.is_some(), old.unwrap_or_default());
    let events = parse(&text)?;
    let news = news(&events);
    if news.is_empty() {
        return Ok(());
    }
    if text.last().is_some_and(|&last| last != b'\n') {
        text.push(b'\n');
    }
    let start = events.is_empty().then_some(Event::KemlaneRecord(VERSION));
    for event in start.iter().chain(&news) {
        serde_json::to_writer(&mut text, event).map_err(Fault::BadRecord)?;
        text.push(b'\n');
    }
    check_len(&text)?;
    let save = || {
        let draft = Draft::beside(path, 0o600)?;
        exists.then(|| draft.inherit(path)).transpose()?;
        draft.fill(&text)?;
        draft.replace(path)?;
        turn.sync()
    };
    Ok(save().map_err(Problem::Write)?)
}

fn load(path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    match path.symlink_metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => return Err(Problem::NotOrdinary.into()),
        _ => {}
    }
    let mut text = Vec::new();
    let read = File::open(path).and_then(|it| it.take((MAX_MIB << 20) + 1).read_to_end(&mut text));
    read.map_err(Problem::Read)?;
    check_len(&text)?;
    Ok(Some(text))
}

fn check_len(text: &[u8]) -> Result<(), Fault> {
    match text.len() as u64 > MAX_MIB << 20 {
        true => Err(Fault::LargeRecord(MAX_MIB)),
        false => Ok(()),
    }
}

fn parse(text: &[u8]) -> Result<Vec<Event>, Fault> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut events = Vec::new();
    for event in serde_json::Deserializer::from_slice(text).into_iter() {
        match event {
            Ok(Event::KemlaneRecord(version)) if version != VERSION => {
                return Err(Fault::RecordVersion(version));
            }
            Ok(event @ Event::KemlaneRecord(_)) => events.push(event),
            _ if events.is_empty() => return Err(Fault::NotRecord),
            event => events.push(event.map_err(Fault::BadRecord)?),
        }
    }
    Ok(events)
}
