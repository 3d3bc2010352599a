//! Whether a certificate is for a host (RFC 9525, section 6).

use std::net::IpAddr;

use rustls_pki_types::{DnsName, ServerName};

use crate::Certificate;
use crate::x509::GeneralName;

/// Only alternative names count.
pub(super) fn is_for(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let mut names = certificate.extensions().names.iter();
    names.any(|name| match (name, host) {
        (GeneralName::Dns(name), ServerName::DnsName(host)) => {
            let host = host.as_ref();
            stands_for(name, host.strip_suffix('.').unwrap_or(host)) && is_pattern(name)
        }
        (_, ServerName::IpAddress(host)) => name.address() == Some(IpAddr::from(*host)),
        _ => false,
    })
}

/// A wildcard stands for one whole label.
pub(super) fn stands_for(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, parent))) => domain.eq_ignore_ascii_case(parent),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

/// A host name, or a wildcard before one of two labels or more.
pub(super) fn is_pattern(name: &str) -> bool {
    match name.strip_prefix("*.") {
        Some(domain) => domain.contains('.') && is_host(domain),
        None => is_host(name),
    }
}

/// It is in ASCII, is no IP address, and has no final dot.
pub(super) fn is_host(name: &str) -> bool {
    !name.ends_with('.') && DnsName::try_from(name).is_ok()
}
