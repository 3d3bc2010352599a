//! OpenSSL's configuration format, config(5), read as OpenSSL reads it.

mod read;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use read::read_file;
pub(crate) use value::quote;

use crate::error::Result;

/// The section of the lines before the first header.
pub(crate) const DEFAULT_SECTION: &str = "default";

/// A configuration, with its includes read and its variables expanded.
#[derive(Default)]
pub(crate) struct Conf {
    sections: BTreeMap<String, Vec<Entry>>,
    pub(crate) included: Vec<PathBuf>,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) value: String,
    /// The file and the line.
    pub(crate) place: String,
}

impl Entry {
    /// The name without the prefix that lets a section repeat it, as in `2.Groups`.
    pub(crate) fn command(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(_, end)| end)
    }
}

impl Conf {
    /// Parses `text`, which errors say is from `path`.
    pub(crate) fn parse(text: &[u8], path: &Path) -> Result<Self> {
        read::parse(text, path)
    }

    pub(crate) fn section(&self, name: &str) -> Option<&[Entry]> {
        self.sections.get(name).map(Vec::as_slice)
    }

    pub(crate) fn get(&self, section: &str, name: &str) -> Option<&Entry> {
        let mut entries = self.section(section)?.iter();
        entries.find(|entry| entry.name == name)
    }

    /// Looks in every section, and returns the section's name too.
    pub(crate) fn find_anywhere(&self, name: &str) -> Option<(&str, &Entry)> {
        let mut sections = self.sections.keys();
        sections.find_map(|section| Some((section.as_str(), self.get(section, name)?)))
    }

    fn open(&mut self, section: &str) -> &mut Vec<Entry> {
        self.sections.entry(section.into()).or_default()
    }

    /// A second assignment replaces the first, and takes the last place in its section.
    fn set(&mut self, section: &str, entry: Entry) {
        let entries = self.open(section);
        entries.retain(|earlier| earlier.name != entry.name);
        entries.push(entry);
    }
}
