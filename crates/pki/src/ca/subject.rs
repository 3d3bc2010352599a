//! Whom a certificate or a request names.

use der::{Decode, Encode};
use rustls_pki_types::DnsName;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use super::distinguished::{MAX_COMMON_NAME_CHARS, check, of_common_name, parse};
use super::error::{Error, Usage};
use super::template::{critical, extension};
use crate::distinguished_name::DistinguishedName;
use crate::{Name, x509};

const MAX_NAME_LEN: usize = 1024;
const MAX_NAMES: usize = 100;

/// A distinguished name and alternative names, not both empty.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(super) distinguished: DistinguishedName,
    alternatives: Vec<GeneralName>,
}

impl Subject {
    /// `distinguished` is RFC 4514 text, such as `CN=Root,O=Example`; the same as OpenSSL takes it,
    /// `/O=Example/CN=Root`; or a bare common name. Without it, the first of `names` is also the
    /// common name, if it fits.
    pub fn new(distinguished: Option<&str>, names: &[Name]) -> Result<Self, Error> {
        let first = names.first().map(Name::text);
        let distinguished = match (distinguished, first) {
            (Some(text), _) => parse(text)?,
            (None, Some(text)) if text.len() <= MAX_COMMON_NAME_CHARS => of_common_name(text)?,
            (None, _) => Default::default(),
        };
        let subject = Self::checked(DistinguishedName::of(&distinguished)?, names)?;
        Ok(subject)
    }

    /// That of a request or a certificate. Names of other types than a [`Name`]'s are dropped.
    pub(super) fn found(
        distinguished: &DistinguishedName,
        names: &[x509::GeneralName],
    ) -> Result<Self, Usage> {
        use x509::GeneralName::{Dns, Email, Uri};
        let is_garbled =
            |it: &&_| matches!(it, Dns(text) | Email(text) | Uri(text) if !text.is_ascii());
        if let Some(name) = names.iter().find(is_garbled) {
            return Err(Usage::NotAscii(name.to_string()));
        }
        let names = Vec::from_iter(names.iter().filter_map(Name::of));
        Self::checked(distinguished.clone(), &names)
    }

    /// For a certificate whose alternative names are copied as they are.
    pub(super) fn bare(distinguished: &DistinguishedName) -> Self {
        Self {
            distinguished: distinguished.clone(),
            alternatives: Vec::new(),
        }
    }

    fn checked(distinguished: DistinguishedName, names: &[Name]) -> Result<Self, Usage> {
        if names.len() > MAX_NAMES {
            return Err(Usage::TooManyNames(names.len(), MAX_NAMES));
        }
        if names.is_empty() && distinguished.is_empty() {
            return Err(Usage::Nameless);
        }
        let mut alternatives = Vec::new();
        for name in names {
            let general = alternative(name).map_err(|why| Usage::Name(name.clone(), why))?;
            if !alternatives.contains(&general) {
                alternatives.push(general);
            }
        }
        let typed = (distinguished.to_der()).and_then(|der| Decode::from_der(&der));
        check(&typed.map_err(|_| Usage::SubjectType)?)?;
        Ok(Self {
            distinguished,
            alternatives,
        })
    }

    pub(super) fn can_name_a_server(&self) -> bool {
        let mut names = self.alternatives.iter();
        names.any(|name| !matches!(name, GeneralName::Rfc822Name(_)))
    }

    /// It is critical if there is no distinguished name (RFC 5280, section 4.2.1.6).
    pub(super) fn extension(&self) -> der::Result<Option<Extension>> {
        let names = SubjectAltName(self.alternatives.clone());
        match (names.0.is_empty(), self.distinguished.is_empty()) {
            (true, _) => Ok(None),
            (false, true) => critical(&names).map(Some),
            (false, false) => extension(&names).map(Some),
        }
    }
}

fn alternative(name: &Name) -> Result<GeneralName, &'static str> {
    let text = name.text();
    if !is_plain(text) {
        return Err("a name is ASCII without spaces, of up to 1024 characters");
    }
    let general = name
        .to_alternative()
        .ok_or("give a common name as --subject")?;
    match general {
        GeneralName::DnsName(_) if !is_domain(text.strip_prefix("*.").unwrap_or(text)) => {
            Err("a DNS name is like a.example or *.a.example")
        }
        GeneralName::DnsName(_) if text.starts_with("*.") && !text[2..].contains('.') => {
            Err("a wildcard needs two labels after it, as in *.a.example")
        }
        GeneralName::UniformResourceIdentifier(_) if !is_uri(text) => {
            Err("a URI is like spiffe://a.example/b, and a host has no port or brackets")
        }
        GeneralName::Rfc822Name(_) if !is_mailbox(text) => {
            Err("an email address is like a@b.example")
        }
        _ => Ok(general),
    }
}

pub(super) fn is_plain(text: &str) -> bool {
    text.len() <= MAX_NAME_LEN && text.bytes().all(|byte| byte.is_ascii_graphic())
}

pub(super) fn is_domain(text: &str) -> bool {
    DnsName::try_from(text).is_ok() && !text.ends_with('.')
}

/// `host:443/path` has a URI's syntax (RFC 3986, section 3.1), but is never meant as one.
fn is_uri(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        let port = rest.split('/').next().unwrap_or(rest);
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && (scheme.chars()).all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            && (rest.starts_with('/') || !port.chars().all(|c| c.is_ascii_digit()))
            && !rest.starts_with(':')
    })
}

/// Its first part is unquoted (RFC 5322, section 3.2.3), so that a list never passes for one.
pub(super) fn is_mailbox(text: &str) -> bool {
    let is_special = |c| "()<>[]:;\\,\" ".contains(c);
    let parts = text.split_once('@');
    parts.is_some_and(|(user, domain)| {
        !user.is_empty() && !user.contains(is_special) && is_domain(domain)
    })
}
