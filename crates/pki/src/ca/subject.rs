//! Whom a certificate or a request names.

use rustls_pki_types::DnsName;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name as DistinguishedName;

use super::distinguished::{MAX_COMMON_NAME_CHARS, check, of_common_name, parse};
use super::error::{Error, Usage};
use crate::Name;

const MAX_NAME_LEN: usize = 1024;
const MAX_NAMES: usize = 100;

/// A distinguished name and alternative names, not both empty.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(super) distinguished: DistinguishedName,
    alternatives: Vec<GeneralName>,
}

impl Subject {
    /// `distinguished` is RFC 4514 text, such as `CN=Root,O=Example`, or a bare common name.
    /// Without it, the first of `names` is also the common name, if it fits.
    pub fn new(distinguished: Option<&str>, names: &[Name]) -> Result<Self, Error> {
        let first = names.first().map(Name::text);
        let distinguished = match (distinguished, first) {
            (Some(text), _) => parse(text)?,
            (None, Some(text)) if text.len() <= MAX_COMMON_NAME_CHARS => of_common_name(text)?,
            (None, _) => DistinguishedName::default(),
        };
        Ok(Self::checked(distinguished, names)?)
    }

    pub(super) fn checked(distinguished: DistinguishedName, names: &[Name]) -> Result<Self, Usage> {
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
        check(&distinguished).map_err(|why| {
            let text = distinguished.to_string();
            Usage::Subject(
                text.chars().take(MAX_COMMON_NAME_CHARS).collect(),
                why.into(),
            )
        })?;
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
        let extension = || names.to_extension(&self.distinguished, &[]);
        (!names.0.is_empty()).then(extension).transpose()
    }
}

fn alternative(name: &Name) -> Result<GeneralName, &'static str> {
    let text = name.text();
    if text.len() > MAX_NAME_LEN || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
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

fn is_domain(text: &str) -> bool {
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
