//! Finding a row by the name that a user typed.

use std::fmt;

use crate::LeftOut;

/// A name that is not in the table, or not for this role. Its message lists those that are.
#[derive(Clone, Debug)]
pub struct UnknownAlgorithm {
    pub(crate) fault: String,
    known: Vec<&'static str>,
}

impl fmt::Display for UnknownAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} choose one of {}", self.fault, self.known.join(", "))
    }
}

impl std::error::Error for UnknownAlgorithm {}

/// Letter case, hyphens and underscores do not count.
pub fn is_same_name(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

pub(crate) fn find<T>(
    kind: &'static str,
    rows: &'static [T],
    name_of: fn(&T) -> &'static str,
    name: &str,
) -> Result<&'static T, UnknownAlgorithm> {
    rows.iter()
        .find(|row| is_same_name(name_of(row), name))
        .ok_or_else(|| UnknownAlgorithm {
            fault: match LeftOut::by_name(name) {
                Some(row) => format!("{row}; otherwise"),
                None => format!("unknown {kind} {name:?};"),
            },
            known: rows.iter().map(name_of).collect(),
        })
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    let significant = name.chars().filter(|c| !matches!(c, '-' | '_'));
    significant.map(|c| c.to_ascii_lowercase())
}
