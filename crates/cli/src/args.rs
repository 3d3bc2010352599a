//! Arguments that several commands share.

use std::fmt;
use std::time::Duration;

use kemlane_net::Groups;
use kemlane_suite::{Group, UnknownAlgorithm};

const MAX_DURATION: Duration = Duration::from_hours(24 * 365);
const MINUTES_OR_MONTHS: &str =
    "that unit may mean minutes or months; spell it out, as in 6min or 6months";

/// A mistake in the arguments that clap cannot see. The exit status is 2, as for those it can.
#[derive(Debug)]
pub(crate) struct UsageError(pub(crate) String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

#[derive(clap::Args)]
pub(crate) struct GroupArgs {
    /// Key exchange groups, most preferred first [default: the standard ones, post-quantum first]
    ///
    /// Other groups are used only when named: oqs-provider's hybrids, such as x25519_mlkem512, and
    /// the experimental ones, such as X25519MLKEM768TRH and hqc1. A wrong name gets the list.
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = group)]
    groups: Vec<&'static Group>,

    /// Refuse any key exchange that is not post-quantum, and so TLS 1.2
    #[arg(long)]
    require_pq: bool,
}

impl GroupArgs {
    pub(crate) fn is_default(&self) -> bool {
        self.groups.is_empty()
    }

    pub(crate) fn resolve(&self) -> Result<Groups, kemlane_net::Error> {
        Groups::new(&self.groups, self.require_pq)
    }
}

pub(crate) fn group(name: &str) -> Result<&'static Group, UnknownAlgorithm> {
    Group::by_name(name.trim())
}

/// Seconds, or a number with a unit. Nobody waits for months, so `m` is minutes.
pub(crate) fn duration(text: &str) -> Result<humantime::Duration, &'static str> {
    if units(text).any(|unit| unit == "M") {
        return Err(MINUTES_OR_MONTHS);
    }
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed
        .filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION)
        .map(Into::into)
        .ok_or("expected a time above zero and up to 365 days, such as 30, 500ms or 5m")
}

/// How long a certificate, a CRL or a key lasts.
///
/// A unit is required: other tools count days, and Kemlane's other times count seconds.
pub(crate) fn lifetime(text: &str) -> Result<Duration, &'static str> {
    // After hours, as in 1h30m, it can only be minutes.
    let mut before_hours = units(text).take_while(|unit| !unit.starts_with('h'));
    if before_hours.any(|unit| unit == "m") || units(text).any(|unit| unit == "M") {
        return Err(MINUTES_OR_MONTHS);
    }
    humantime::parse_duration(text)
        .map_err(|_| "expected a time with a unit, such as 12h, 90d or 10y")
}

fn units(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
}
