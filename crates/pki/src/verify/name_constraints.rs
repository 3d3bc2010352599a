//! Holding a path's names to its CAs' constraints (RFC 5280, sections 4.2.1.10 and 6.1.3 b and c).
//!
//! A name is compared with the constraints of each CA above it in turn, which is the same as with
//! their intersection. Whatever cannot be compared is refused.

use std::borrow::Cow;
use std::mem::discriminant;

use der::asn1::ObjectIdentifier;

use super::chain::{Link, shorten};
use super::host::{is_host, is_pattern, stands_for};
use super::refusal::{Reason, Refusal};
use crate::Certificate;
use crate::x509::{GeneralName, NameConstraints, Subtree};

/// Pairs of a name and a constraint, in one path.
pub(super) const MAX_COMPARISONS: usize = 250_000;

/// An otherName that constraints on email addresses bind (RFC 9598, section 6).
const SMTP_UTF8_MAILBOX: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.8.9");

/// How a name fails a CA's constraints.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Breach {
    #[error("is outside")]
    Outside,
    #[error("is excluded by")]
    Excluded,
    #[error("is not well-formed, so it cannot be compared with")]
    MalformedName,
    #[error("cannot be compared with a malformed entry in")]
    MalformedBase,
    #[error("is of a form that is not supported under")]
    Form,
    #[error("falls under a minimum or maximum depth, which is not supported, in")]
    Bounds,
}

/// Requires that the names in `new` are within the constraints of `cas`, from its issuer upwards.
pub(crate) fn check_names(new: &Certificate, cas: &[Certificate]) -> Result<(), Refusal> {
    let chain = (1..).zip([new].into_iter().chain(cas));
    let path = chain.map(|(position, certificate)| Link::at(position, certificate));
    check(&Vec::from_iter(path))
}

pub(super) fn check(path: &[Link<'_>]) -> Result<(), Refusal> {
    let mut budget = MAX_COMPARISONS;
    for (depth, link) in path.iter().enumerate() {
        let cas = path[depth + 1..].iter();
        let cas = cas.filter_map(|ca| Some((ca, ca.certificate().name_constraints()?)));
        // A CA's new key is certified under the CA's own name, whatever that allows to others.
        if cas.clone().next().is_none() || (depth > 0 && link.certificate().is_self_issued()) {
            continue;
        }
        let names = names(link.certificate());
        for (ca, limits) in cas {
            let pairs = names.len() * (limits.permitted.len() + limits.excluded.len());
            budget = (budget.checked_sub(pairs))
                .ok_or_else(|| link.refuse(Reason::TooManyNames(ca.to_string())))?;
            for name in &names {
                admit(name, limits).map_err(|breach| {
                    let (name, ca) = (shorten(name.to_string()), ca.to_string());
                    link.refuse(Reason::NameConstraint { name, breach, ca })
                })?;
            }
        }
    }
    Ok(())
}

fn names(certificate: &Certificate) -> Vec<Cow<'_, GeneralName>> {
    let subject = &certificate.tbs().subject;
    let own = (!subject.is_empty()).then(|| GeneralName::Directory(subject.clone()));
    let own = (own.into_iter()).chain(subject.emails().map(GeneralName::Email));
    let alternatives = certificate.extensions().names.iter().map(Cow::Borrowed);
    own.map(Cow::Owned).chain(alternatives).collect()
}

fn admit(name: &GeneralName, limits: &NameConstraints) -> Result<(), Breach> {
    let binds = |subtree: &&Subtree| is_same_form(name, &subtree.base);
    let permitted = limits.permitted.iter().filter(binds);
    let excluded = limits.excluded.iter().filter(binds);
    if permitted.clone().chain(excluded.clone()).next().is_none() {
        return Ok(());
    }
    let host = host_of(name)?;
    let is_within = |subtree: &Subtree| match subtree.is_bounded {
        true => Err(Breach::Bounds),
        false => is_within(name, host, &subtree.base),
    };
    for subtree in excluded {
        // A wildcard may stand for an excluded host without lying below it.
        let overlaps = matches!(&subtree.base, GeneralName::Dns(base)
            if !base.starts_with('.') && stands_for(host, base));
        if is_within(subtree)? || overlaps {
            return Err(Breach::Excluded);
        }
    }
    let mut verdict = Ok(());
    for subtree in permitted {
        verdict = match is_within(subtree) {
            Ok(true) => return Ok(()),
            Ok(false) => verdict.and(Err(Breach::Outside)),
            Err(breach) => Err(breach),
        };
    }
    verdict
}

fn is_same_form(name: &GeneralName, base: &GeneralName) -> bool {
    match (name, base) {
        (GeneralName::Other(id), GeneralName::Email(_)) => id.is(SMTP_UTF8_MAILBOX),
        (GeneralName::Other(id), GeneralName::Other(other)) => id == other,
        (GeneralName::Opaque(form, _), GeneralName::Opaque(other, _)) => form == other,
        _ => discriminant(name) == discriminant(base),
    }
}

/// The host in a name, if its form has one.
fn host_of(name: &GeneralName) -> Result<&str, Breach> {
    let host = match name {
        GeneralName::Dns(name) => Some(&name[..]).filter(|name| is_pattern(name)),
        GeneralName::Email(address) => mailbox(address).map(|(_, host)| host),
        GeneralName::Uri(uri) => uri_host(uri),
        GeneralName::Ip(_) => name.address().map(|_| ""),
        GeneralName::Directory(_) => Some(""),
        GeneralName::Other(_) | GeneralName::Opaque(..) => return Err(Breach::Form),
    };
    host.ok_or(Breach::MalformedName)
}

/// Its local part and its host. A quoted local part is refused, since it has other spellings.
fn mailbox(address: &str) -> Option<(&str, &str)> {
    let (local, host) = address.split_once('@')?;
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    (!local.is_empty() && local.bytes().all(is_plain) && is_host(host)).then_some((local, host))
}

/// RFC 3986, section 3.2. A URI without a host name is refused, as is one that parsers differ on.
fn uri_host(uri: &str) -> Option<&str> {
    let (scheme, rest) = uri.split_once("://")?;
    let authority = rest.split(['/', '?', '#']).next()?;
    let (user, place) = authority.split_once('@').unwrap_or(("", authority));
    let (host, port) = place.split_once(':').unwrap_or((place, ""));
    let is_scheme = scheme.starts_with(|it: char| it.is_ascii_alphabetic())
        && (scheme.bytes()).all(|it| it.is_ascii_alphanumeric() || b"+-.".contains(&it));
    let is_plain = user.bytes().all(|it| it.is_ascii_graphic() && it != b'\\')
        && port.bytes().all(|it| it.is_ascii_digit());
    (is_scheme && is_plain && is_host(host)).then_some(host)
}

fn is_within(name: &GeneralName, host: &str, base: &GeneralName) -> Result<bool, Breach> {
    use GeneralName::{Directory, Dns, Email, Ip, Uri};
    let verdict = match (name, base) {
        (Directory(name), Directory(base)) => Some(name.is_within(base)),
        (Ip(address), Ip(network)) => is_in_network(address, network),
        (_, Dns(base)) => is_at(host, base).map(|is_it| is_it || is_below(host, base)),
        (Email(address), Email(base)) if base.contains('@') => mailbox(base).map(|(local, at)| {
            address[..address.len() - host.len() - 1] == *local && host.eq_ignore_ascii_case(at)
        }),
        (_, Email(base) | Uri(base)) => is_at(host, base),
        _ => None,
    };
    verdict.ok_or(Breach::MalformedBase)
}

/// `base` is one host, or with a leading dot all below a domain. If empty, it is every host.
fn is_at(host: &str, base: &str) -> Option<bool> {
    match base.strip_prefix('.') {
        _ if base.is_empty() => Some(true),
        Some(domain) => is_host(domain).then(|| is_below(host, domain)),
        None => is_host(base).then(|| host.eq_ignore_ascii_case(base)),
    }
}

fn is_below(host: &str, domain: &str) -> bool {
    let split = (host.len().checked_sub(domain.len())).and_then(|at| host.split_at_checked(at));
    split.is_some_and(|(labels, rest)| labels.ends_with('.') && rest.eq_ignore_ascii_case(domain))
}

fn is_in_network(address: &[u8], network: &[u8]) -> Option<bool> {
    if !matches!(network.len(), 8 | 32) {
        return None;
    }
    let (base, mask) = network.split_at(network.len() / 2);
    let number = |octets: &[u8]| {
        let value = octets.iter().fold(0, |sum, &it| sum << 8 | u128::from(it));
        value << (128 - 8 * octets.len())
    };
    let mask = number(mask);
    let is_prefix = mask.leading_ones() + mask.trailing_zeros() == u128::BITS;
    is_prefix.then(|| address.len() == base.len() && (number(address) ^ number(base)) & mask == 0)
}
