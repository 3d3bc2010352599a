//! What Kemlane needs to know about an X.509 certificate.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use der::{Decode, Encode};
use rustls::pki_types::CertificateDer;
use x509_cert::Version;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, SubjectAltName};

use crate::document::CERTIFICATES;
use crate::error::Problem;
use crate::name::Name;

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

    /// Its DNS, IP, URI and email alternative names, and then its common name.
    pub fn names(&self) -> Vec<Name> {
        let tbs = self.parsed.tbs_certificate();
        let extension = tbs.get_extension::<SubjectAltName>().ok().flatten();
        let alternatives = extension.iter().flat_map(|(_, names)| &names.0);
        let common = tbs.subject().common_name().ok().flatten();
        alternatives
            .filter_map(Name::alternative)
            .chain(common.map(|name| Name::common(&name.value())))
            .collect()
    }

    /// Its [names](Self::names), with commas between. A comma within one is written `%2C`, so that
    /// no name can pass for two.
    pub fn name_list(&self) -> String {
        let item = |name: &Name| name.to_string().replace(',', "%2C");
        self.names().iter().map(item).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn issuer_der(&self) -> Option<Vec<u8>> {
        self.parsed.tbs_certificate().issuer().to_der().ok()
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

    /// Whether it may sign certificates (RFC 5280, sections 4.2.1.3 and 4.2.1.9). A version 1 root
    /// has no extensions with which to say so.
    pub(crate) fn may_issue(&self) -> bool {
        let tbs = self.parsed.tbs_certificate();
        if tbs.version() == Version::V1 {
            return tbs.subject() == tbs.issuer();
        }
        let usage = tbs.get_extension::<KeyUsage>();
        self.is_ca() && usage.is_ok_and(|usage| usage.is_none_or(|(_, bits)| bits.key_cert_sign()))
    }
}
