//! Which of a verified certificate's names the upstream is told.

use kemlane_pki::{Certificate, Name};

use crate::failure::Failure;

/// With its prefix. A DNS name has at most 253 bytes, and a common name 64 characters.
const MAX_NAME_LEN: usize = 1024;

#[derive(Default)]
pub(super) struct Names {
    /// With its prefix, so that no type of name can pass for another.
    pub(super) verified: Option<String>,
    pub(super) common: Option<String>,
}

impl Names {
    /// A certificate that `allowed` admits by one name may bear any others, even past its CA's name
    /// constraints, which bind only the types that they list. Those others are never told.
    pub(super) fn of(certificate: &Certificate, allowed: &[Name]) -> Result<Self, Failure> {
        let own = certificate.names();
        let candidates = if allowed.is_empty() { &own } else { allowed };
        let admitted = candidates.iter().filter(|name| own.contains(name));
        let admitted: Vec<String> = admitted.map(Name::to_string).collect();

        let common = own.last().map(Name::to_string);
        let common = common.as_deref().and_then(|name| name.strip_prefix("CN="));
        let common = common.filter(|&text| admitted.iter().any(|name| text_of(name) == text));
        let names = Self {
            verified: admitted.first().cloned(),
            common: common.map(Into::into),
        };
        let common = common.map(|text| format!("CN={text}"));
        // Leaving a name out would let its owner pass an upstream's list of banned names.
        if !names.verified.iter().chain(&common).all(|it| is_plain(it)) {
            return Err(Failure::Refused(format!(
                "--proxy-protocol cannot pass on the client's name, which is empty, has a control \
                 character or an outer space, or is over {MAX_NAME_LEN} bytes; issue another \
                 certificate"
            )));
        }
        Ok(names)
    }
}

fn text_of(name: &str) -> &str {
    name.split_once([':', '=']).map_or(name, |(_, text)| text)
}

/// An upstream may end a name at a NUL, or copy it into an HTTP header, which a line break would
/// split and whose outer spaces are dropped.
fn is_plain(name: &str) -> bool {
    let text = text_of(name);
    name.len() <= MAX_NAME_LEN
        && !text.is_empty()
        && text == text.trim()
        && !text.contains(char::is_control)
}
