//! The names that a certificate gives its holder.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use der::Encode;
use der::asn1::Ia5String;
use x509_cert::ext::pkix::name::GeneralName;

use crate::distinguished_name::DistinguishedName;
use crate::x509;

/// A name and its type, written as in `DNS:a.example`.
///
/// A name constraint binds only names of its own type (RFC 5280, section 4.2.1.10), so the same
/// text under two types is two names. DNS names are equal in any letter case.
#[derive(Clone, Debug)]
pub struct Name {
    kind: Kind,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Dns,
    Ip,
    Uri,
    Email,
    Common,
}

/// Text that is not a [`Name`].
#[derive(Debug, thiserror::Error)]
#[error("expected a DNS name, an IP address, a URI, an email address, or CN=NAME")]
#[non_exhaustive]
pub struct InvalidName;

impl Kind {
    const ALL: [Self; 5] = [Self::Dns, Self::Ip, Self::Uri, Self::Email, Self::Common];

    fn prefix(self) -> &'static str {
        match self {
            Self::Dns => "DNS:",
            Self::Ip => "IP:",
            Self::Uri => "URI:",
            Self::Email => "email:",
            Self::Common => "CN=",
        }
    }

    fn by_syntax(text: &str) -> Self {
        match text {
            _ if text.parse::<IpAddr>().is_ok() => Self::Ip,
            _ if text.contains(':') => Self::Uri,
            _ if text.contains('@') => Self::Email,
            _ => Self::Dns,
        }
    }

    fn name(self, text: impl ToString) -> Name {
        let text = text.to_string();
        Name { kind: self, text }
    }
}

impl Name {
    pub(crate) fn common(text: &str) -> Self {
        Kind::Common.name(text)
    }

    pub(crate) fn dns(text: &str) -> Self {
        Kind::Dns.name(text)
    }

    /// The name without its type.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// `None` for a common name, and for text that is not ASCII.
    pub(crate) fn to_alternative(&self) -> Option<GeneralName> {
        let text = Ia5String::new(&self.text).ok()?;
        match self.kind {
            Kind::Dns => Some(GeneralName::DnsName(text)),
            Kind::Ip => self.text.parse::<IpAddr>().ok().map(GeneralName::from),
            Kind::Uri => Some(GeneralName::UniformResourceIdentifier(text)),
            Kind::Email => Some(GeneralName::Rfc822Name(text)),
            Kind::Common => None,
        }
    }

    /// `None` for the other forms, and for text that is not ASCII.
    pub(crate) fn of(name: &x509::GeneralName) -> Option<Self> {
        let (kind, text) = match name {
            x509::GeneralName::Dns(text) => (Kind::Dns, text),
            x509::GeneralName::Uri(text) => (Kind::Uri, text),
            x509::GeneralName::Email(text) => (Kind::Email, text),
            _ => return name.address().map(|address| Kind::Ip.name(address)),
        };
        text.is_ascii().then(|| kind.name(text))
    }
}

pub(crate) fn common_name(subject: &impl Encode) -> Option<String> {
    DistinguishedName::of(subject).ok()?.common_name()
}

/// Without a prefix, the syntax gives the type, which is then never the common name.
impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let prefixed = Kind::ALL.into_iter().find_map(|kind| {
            let (prefix, rest) = text.split_at_checked(kind.prefix().len())?;
            let matches = prefix.eq_ignore_ascii_case(kind.prefix());
            matches.then_some((kind, rest))
        });
        let (kind, text) = prefixed.unwrap_or_else(|| (Kind::by_syntax(text), text));
        let in_host = |c: char| c.is_ascii_alphanumeric() || "-._*".contains(c);
        match kind {
            _ if text.is_empty() => Err(InvalidName),
            Kind::Dns if !text.chars().all(in_host) => Err(InvalidName),
            Kind::Ip => Ok(kind.name(IpAddr::from_str(text).map_err(|_| InvalidName)?)),
            _ => Ok(kind.name(text)),
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && match self.kind {
                Kind::Dns => self.text.eq_ignore_ascii_case(&other.text),
                _ => self.text == other.text,
            }
    }
}

impl Eq for Name {}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind.prefix(), self.text)
    }
}
