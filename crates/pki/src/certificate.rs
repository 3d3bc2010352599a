//! What Kemlane needs to know about an X.509 certificate.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::time::SystemTime;

use der::Decode;
use rustls::pki_types::CertificateDer;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};

use crate::document::CERTIFICATES;
use crate::error::Problem;

/// A well-formed certificate. Nothing about it has been verified, and its text is its author's.
#[derive(Clone, Debug)]
pub struct Certificate {
    der: CertificateDer<'static>,
    parsed: x509_cert::Certificate,
}

impl Certificate {
    /// Parses a peer's certificate; `None` if it is malformed.
    pub fn from_der(der: &[u8]) -> Option<Self> {
        Self::parse(der).ok()
    }

    /// Every certificate in the file: at least one.
    pub(crate) fn parse_all(file: &[u8]) -> Result<Vec<Self>, Problem> {
        let documents = CERTIFICATES.all(file)?;
        documents.iter().map(|doc| Self::parse(&doc.der)).collect()
    }

    fn parse(der: &[u8]) -> Result<Self, Problem> {
        let parsed = x509_cert::Certificate::from_der(der)
            .map_err(|cause| Problem::malformed("certificate", cause))?;
        let der = der.to_vec().into();
        Ok(Self { der, parsed })
    }

    /// The subject, as RFC 4514 text.
    pub fn subject(&self) -> String {
        self.parsed.tbs_certificate().subject().to_string()
    }

    /// The issuer, as RFC 4514 text.
    pub fn issuer(&self) -> String {
        self.parsed.tbs_certificate().issuer().to_string()
    }

    /// When it is valid.
    pub fn validity(&self) -> RangeInclusive<SystemTime> {
        let validity = self.parsed.tbs_certificate().validity();
        validity.not_before.to_system_time()..=validity.not_after.to_system_time()
    }

    /// The end of its validity, as RFC 3339 text.
    pub fn expiry(&self) -> String {
        let validity = self.parsed.tbs_certificate().validity();
        validity.not_after.to_string()
    }

    /// Its DNS, URI, email and IP alternative names. Only without that extension does the common
    /// name count, since name constraints do not bind it.
    pub fn names(&self) -> Vec<String> {
        let tbs = self.parsed.tbs_certificate();
        match tbs.get_extension::<SubjectAltName>() {
            Ok(Some((_, names))) => names.0.iter().filter_map(name_as_text).collect(),
            Ok(None) => {
                let common_name = tbs.subject().common_name().ok().flatten();
                common_name.iter().map(|name| name.value().into()).collect()
            }
            Err(_) => Vec::new(),
        }
    }

    /// Whether `wanted` is one of its [names](Self::names). DNS names match in any letter case,
    /// and a wildcard matches only itself.
    pub fn is_named(&self, wanted: &str) -> bool {
        let is_wanted_host = |name: &GeneralName| match name {
            GeneralName::DnsName(host) => host.as_str().eq_ignore_ascii_case(wanted),
            _ => false,
        };
        let alternatives = self
            .parsed
            .tbs_certificate()
            .get_extension::<SubjectAltName>();
        matches!(alternatives, Ok(Some((_, names))) if names.0.iter().any(is_wanted_host))
            || self.names().iter().any(|name| name == wanted)
    }

    pub(crate) fn der(&self) -> &CertificateDer<'static> {
        &self.der
    }

    pub(crate) fn is_ca(&self) -> bool {
        let tbs = self.parsed.tbs_certificate();
        matches!(
            tbs.get_extension(),
            Ok(Some((_, BasicConstraints { ca: true, .. })))
        )
    }
}

fn name_as_text(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DnsName(name)
        | GeneralName::UniformResourceIdentifier(name)
        | GeneralName::Rfc822Name(name) => Some(name.to_string()),
        GeneralName::IpAddress(octets) => {
            let v4 = <[u8; 4]>::try_from(octets.as_bytes()).map(IpAddr::from);
            let v6 = <[u8; 16]>::try_from(octets.as_bytes()).map(IpAddr::from);
            v4.or(v6).ok().map(|address| address.to_string())
        }
        _ => None,
    }
}
