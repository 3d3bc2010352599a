//! The default property query, property(7), which picks among providers of one algorithm.

use crate::PROVIDER;
use crate::error::{Error, Result};
use crate::openssl::Version;
use crate::settings::Settings;

/// Without the question mark, nothing that Kemlane lacks could be fetched.
pub(crate) const PREFERENCE: &str = "?provider=kemlane";

/// The query that prefers Kemlane and keeps the other clauses, if it is not the present one.
pub(crate) fn preferring_us(settings: &Settings, version: Version) -> Result<Option<String>> {
    if let Some(entry) = settings.fips_mode {
        return Err(fips(&entry.place, "fips_mode"));
    }
    // Being preferred would silently displace validated code.
    if settings.is_active("fips") {
        return Err(fips("the base's providers", "fips"));
    }
    let Some(entry) = settings.properties else {
        return Ok(Some(PREFERENCE.into()));
    };
    let texts = entry.value.split(',').map(str::trim);
    let clauses: Vec<_> = texts
        .filter(|text| !text.is_empty())
        .map(Clause::new)
        .collect();
    if let Some(Clause { text, name, .. }) = clauses.iter().find(|clause| clause.excludes_us()) {
        return Err(match name.as_str() {
            "fips" => fips(&entry.place, text),
            _ => Error::new(
                format!("{}: `{text}` excludes Kemlane", entry.place),
                "remove it from default_properties",
            ),
        });
    }
    // A query may name each property once.
    match clauses.iter().find(|clause| clause.name == "provider") {
        Some(clause) if clause.names_us() && clause.optional => return Ok(None),
        Some(clause) if clause.names_us() => {}
        // Before 3.5, nothing competes with Kemlane.
        Some(_) if !version.has_mlkem() => return Ok(None),
        Some(Clause { text, .. }) => {
            return Err(Error::new(
                format!(
                    "{}: `{text}` leaves no room for `{PREFERENCE}`, \
                     since a query names `provider` once",
                    entry.place
                ),
                "remove it from default_properties, if this service can do without it",
            ));
        }
        None => {}
    }
    let others = clauses.iter().filter(|clause| !clause.names_us());
    let texts: Vec<_> = others
        .map(|clause| clause.text)
        .chain([PREFERENCE])
        .collect();
    Ok(Some(texts.join(",")))
}

/// Whether the query has `provider=kemlane` without its question mark.
pub(crate) fn demands_us(query: &str) -> bool {
    let mut clauses = query.split(',').map(Clause::new);
    clauses.any(|clause| clause.names_us() && !clause.optional)
}

fn fips(place: &str, setting: &str) -> Error {
    Error::new(
        format!("{place}: `{setting}` asks for FIPS-validated code, which Kemlane is not"),
        "leave Kemlane off where FIPS mode is required",
    )
}

struct Clause<'a> {
    text: &'a str,
    optional: bool,
    name: String,
    equal: bool,
    value: String,
}

impl<'a> Clause<'a> {
    fn new(text: &'a str) -> Self {
        let bare = text
            .replace([' ', '\t', '"', '\''], "")
            .to_ascii_lowercase();
        let (name, value) = bare.split_once('=').unwrap_or((&bare, "yes"));
        Self {
            text,
            // `-name` asks for nothing.
            optional: name.starts_with(['?', '-']),
            name: name.trim_matches(['?', '-', '!']).into(),
            equal: !name.ends_with('!'),
            value: value.into(),
        }
    }

    fn names_us(&self) -> bool {
        self.name == "provider" && self.equal && self.value == PROVIDER
    }

    /// A property that a provider does not define counts as `no`.
    fn excludes_us(&self) -> bool {
        let ours = if self.name == "provider" {
            PROVIDER
        } else {
            "no"
        };
        // Even `?fips=yes` would tie with our clause, and OpenSSL would then pick either.
        let binds = !self.optional || (self.name == "fips" && self.text.trim().starts_with('?'));
        binds && (self.value == ours) != self.equal
    }
}
