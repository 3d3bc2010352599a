//! What has become of each certificate in a record.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::time::SystemTime;

use super::file::{Event, Facts};
use crate::Name;

/// A certificate in a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// What it says.
    pub facts: Facts,
    /// What has become of it.
    pub status: Status,
}

/// The first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its CA has put it on a list.
    Revoked,
    /// The CA has since renewed it, or certified the same key and names again.
    Renewed,
    /// Its end has passed.
    Expired,
    /// It was signed, but the run ended before it had noted the file as written.
    Unconfirmed,
    /// None of those.
    Valid,
}

impl Entry {
    /// Whether it bears this very name. A wildcard stands for no other.
    pub fn has_name(&self, name: &Name) -> bool {
        let mut names = self.facts.names.iter();
        names.any(|own| own.parse::<Name>().is_ok_and(|own| own == *name))
    }

    /// Its end.
    pub fn end(&self) -> SystemTime {
        self.facts.not_after.0.to_system_time()
    }

    /// Whether it has ended by `time`, and nothing has taken its place.
    pub fn is_due(&self, time: SystemTime) -> bool {
        !matches!(self.status, Status::Revoked | Status::Renewed) && self.end() <= time
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Revoked => "revoked",
            Self::Renewed => "renewed",
            Self::Expired => "expired",
            Self::Unconfirmed => "unconfirmed",
            Self::Valid => "valid",
        })
    }
}

/// A CA's id, and a serial number.
pub(super) type Key<'a> = (&'a str, &'a str);

pub(super) fn issued(events: &[Event]) -> impl DoubleEndedIterator<Item = &Facts> {
    events.iter().filter_map(|event| match event {
        Event::Issued(facts) => Some(&**facts),
        _ => None,
    })
}

/// Each revoked certificate, and whether its key is compromised.
pub(super) fn revoked(events: &[Event]) -> HashMap<Key<'_>, bool> {
    let each = events.iter().filter_map(|event| match event {
        Event::Revoked {
            ca,
            serial,
            compromised,
        } => Some(((&ca[..], &serial[..]), *compromised)),
        _ => None,
    });
    each.collect()
}

fn saved(events: &[Event]) -> HashSet<Key<'_>> {
    let each = events.iter().filter_map(|event| match event {
        Event::Saved { ca, serial } => Some((&ca[..], &serial[..])),
        _ => None,
    });
    each.collect()
}

/// Soonest end first.
pub(super) fn entries(events: &[Event], now: SystemTime) -> Vec<Entry> {
    let (revoked, saved) = (revoked(events), saved(events));
    let (mut renewed, mut holders, mut seen) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut entries = Vec::new();
    for facts in issued(events).rev() {
        let (ca, key) = (&facts.ca[..], (&facts.ca[..], &facts.serial[..]));
        let holder = (ca, &facts.key_sha256, &facts.subject, &facts.names);
        if !seen.insert(key) {
            continue;
        }
        let status = match facts.not_after.0.to_system_time() {
            _ if revoked.contains_key(&key) => Status::Revoked,
            _ if renewed.contains(&key) || holders.contains(&holder) => Status::Renewed,
            end if end < now => Status::Expired,
            _ if !saved.contains(&key) => Status::Unconfirmed,
            _ => Status::Valid,
        };
        // One that may never have reached its file, or is revoked and not renewed, replaces nothing.
        if saved.contains(&key) && (status != Status::Revoked || renewed.contains(&key)) {
            renewed.extend(facts.renews.as_deref().map(|serial| (ca, serial)));
            holders.insert(holder);
        }
        let facts = facts.clone();
        entries.push(Entry { facts, status });
    }
    entries.reverse();
    entries.sort_by_key(|entry| entry.facts.not_after);
    entries
}
