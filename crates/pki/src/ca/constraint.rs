//! Name constraints as people type them (RFC 5280, section 4.2.1.10).

use std::net::IpAddr;
use std::str::FromStr;

use der::asn1::Ia5String;
use der::{Decode, Encode};
use ipnet::IpNet;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::NameConstraints;
use x509_cert::ext::pkix::constraints::name::GeneralSubtree;
use x509_cert::ext::pkix::name::GeneralName;

use super::distinguished;
use super::error::{Error, Usage};
use super::subject::{is_domain, is_mailbox};
use super::template::critical;
use crate::{Certificate, x509};

/// A set of names of one type: `a.example`, `10.0.0.0/8`, `email:a.example`, `URI:.a.example` or
/// `DN:O=Acme,C=DE`.
#[derive(Clone, Debug)]
pub struct Constraint(GeneralName);

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let after = |prefix: &str| {
            let (start, rest) = text.split_at_checked(prefix.len())?;
            start.eq_ignore_ascii_case(prefix).then_some(rest)
        };
        let base = if let Some(name) = after("DN:").filter(|name| name.contains('=')) {
            let name = distinguished::parse(name)?;
            distinguished::check(&name)?;
            Ok(GeneralName::DirectoryName(name))
        } else if let Some(place) = after("email:").or(text.contains('@').then_some(text)) {
            mail(place).map(GeneralName::Rfc822Name)
        } else if let Some(place) = after("URI:") {
            host(place).map(GeneralName::UniformResourceIdentifier)
        } else if let Some(place) = after("DNS:") {
            host(place).map(GeneralName::DnsName)
        } else if let Some(network) = network(after("IP:").unwrap_or(text)) {
            range(network)
        } else {
            host(text).map(GeneralName::DnsName)
        };
        Ok(Self(base.map_err(Usage::Constraint)?))
    }
}

const SYNTAX: &str = "write it as a.example, .a.example, 10.0.0.0/8, email:a.example, \
    URI:a.example or DN:O=Acme,C=DE";

/// A host, or with a leading dot all that are below it.
fn host(text: &str) -> Result<Ia5String, &'static str> {
    match text.strip_prefix('.').unwrap_or(text) {
        _ if text.starts_with('*') => Err("it has no wildcard; write .a.example for all below"),
        domain if is_domain(domain) => Ia5String::new(text).map_err(|_| SYNTAX),
        _ => Err(SYNTAX),
    }
}

fn mail(text: &str) -> Result<Ia5String, &'static str> {
    match is_mailbox(text) {
        true => Ia5String::new(text).map_err(|_| SYNTAX),
        false => host(text),
    }
}

fn network(text: &str) -> Option<IpNet> {
    (text.parse().ok()).or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

fn range(network: IpNet) -> Result<GeneralName, &'static str> {
    if network != network.trunc() {
        return Err("its address has bits set after the prefix; give the network's first address");
    }
    let octets = match network {
        IpNet::V4(it) => [it.addr().octets(), it.netmask().octets()].concat(),
        IpNet::V6(it) => [it.addr().octets(), it.netmask().octets()].concat(),
    };
    let octets = der::asn1::OctetString::new(octets).map_err(|_| SYNTAX)?;
    Ok(GeneralName::IpAddress(octets))
}

/// One list, at least, is not empty.
pub(super) fn extension(
    permitted: &[Constraint],
    excluded: &[Constraint],
) -> der::Result<Extension> {
    let subtree = |Constraint(base): &Constraint| GeneralSubtree {
        base: base.clone(),
        minimum: 0,
        maximum: None,
    };
    let list = |all: &[Constraint]| (!all.is_empty()).then(|| all.iter().map(subtree).collect());
    critical(&NameConstraints {
        permitted_subtrees: list(permitted),
        excluded_subtrees: list(excluded),
    })
}

/// Requires that `new` still limits each type of name that `old` does, and excludes as much.
pub(super) fn check_kept(old: &Certificate, new: &[Vec<String>; 2]) -> Result<(), Usage> {
    let ([permitted, excluded], [was_permitted, was_excluded]) = (new, old.constraints());
    let is_same_type = |a: &str, b: &str| a.split(':').next() == b.split(':').next();
    let is_lost = |old: &String| !permitted.iter().any(|new| is_same_type(new, old));
    if let Some(lost) = was_permitted.into_iter().find(is_lost) {
        return Err(Usage::DroppedConstraint("--permit", lost));
    }
    let lost = was_excluded.into_iter().find(|it| !excluded.contains(it));
    lost.map_or(Ok(()), |it| Err(Usage::DroppedConstraint("--exclude", it)))
}

pub(super) fn describe_all(list: &[Constraint]) -> der::Result<Vec<String>> {
    let parse = |it: &Constraint| x509::GeneralName::from_der(&it.0.to_der()?);
    list.iter().map(|it| Ok(describe(&parse(it)?))).collect()
}

/// A certificate's constraint, as it would be typed.
pub(crate) fn describe(base: &x509::GeneralName) -> String {
    let network = |octets: &[u8]| {
        let (address, mask) = octets.split_at(octets.len() / 2);
        let [address, mask] = [address, mask].map(|it| x509::GeneralName::Ip(it.into()).address());
        IpNet::with_netmask(address?, mask?).ok()
    };
    match base {
        x509::GeneralName::Directory(name) => format!("DN:{name}"),
        x509::GeneralName::Ip(octets) if let Some(it) = network(octets) => format!("IP:{it}"),
        _ => base.to_string(),
    }
}
