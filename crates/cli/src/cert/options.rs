//! Arguments that the issuing commands share.

use std::time::Duration;

use kemlane_pki::Name;
use kemlane_pki::ca::{self, Subject};

#[derive(clap::Args)]
pub(super) struct SubjectArgs {
    /// A DNS name, IP address, URI or email address; repeat for several
    #[arg(long, value_name = "NAME", visible_alias = "host")]
    name: Vec<Name>,

    /// A common name, or a whole subject such as CN=Root,O=Example [default: the first --name]
    #[arg(long, value_name = "TEXT")]
    subject: Option<String>,
}

impl SubjectArgs {
    pub(super) fn is_given(&self) -> bool {
        !self.name.is_empty() || self.subject.is_some()
    }

    pub(super) fn resolve(&self) -> Result<Subject, ca::Error> {
        Subject::new(self.subject.as_deref(), &self.name)
    }
}

/// A unit is required: other tools count days, and Kemlane's other times count seconds.
pub(super) fn lifetime(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .map_err(|_| "expected a time with a unit, such as 12h, 90d or 10y")
}
