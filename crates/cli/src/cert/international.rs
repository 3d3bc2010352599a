//! International domain names, which certificates hold as A-labels (RFC 5280, section 7.2).

use std::str::FromStr;

use anyhow::{Context, ensure};
use idna::AsciiDenyList;

/// Parses a name or a constraint, once its domain is in ASCII.
pub(super) fn parse<T>(text: &str) -> anyhow::Result<T>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    Ok(to_ascii(text)?.parse()?)
}

/// Converts a DNS name, or the domain of an email address, as browsers do (UTS #46).
pub(super) fn to_ascii(text: &str) -> anyhow::Result<String> {
    let is_typed = |kind: &str| ["dns", "email"].contains(&&*kind.to_ascii_lowercase());
    let is_other = text.contains('=') || text.split_once(':').is_some_and(|it| !is_typed(it.0));
    if text.is_ascii() || is_other {
        return Ok(text.into());
    }
    let start = text.rfind('@').or(text.find(':')).map_or(0, |at| at + 1);
    let (before, domain) = text.split_at(start);
    ensure!(
        before.is_ascii(),
        "an email address that is not ASCII before its @ is not supported"
    );
    let domain = idna::domain_to_ascii_cow(domain.as_bytes(), AsciiDenyList::URL).ok();
    let domain = domain.context("it is not a valid international domain name")?;
    Ok(format!("{before}{domain}"))
}
