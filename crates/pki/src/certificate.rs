//! What Kemlane needs to know about an X.509 certificate.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use der::{Decode, Encode};
use kemlane_suite::{Kem, Signature};
use rustls_pki_types::CertificateDer;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, KeyUsage, NameConstraints, SubjectAltName,
    SubjectKeyIdentifier,
};
use x509_cert::{SubjectPublicKeyInfo, TbsCertificate, Version};

use crate::algorithm_id::{contents, key_name, oid_name};
use crate::document::CERTIFICATES;
use crate::error::Problem;
use crate::name::{Name, common_name};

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

    pub(crate) fn parse(der: &[u8]) -> Result<Self, Problem> {
        let parsed = x509_cert::Certificate::from_der(der)
            .map_err(|cause| Problem::malformed("certificate", cause))?;
        let der = der.to_vec().into();
        Ok(Self { der, parsed })
    }

    /// The subject, as RFC 4514 text.
    pub fn subject(&self) -> String {
        self.tbs().subject().to_string()
    }

    /// The issuer, as RFC 4514 text.
    pub fn issuer(&self) -> String {
        self.tbs().issuer().to_string()
    }

    /// When it is valid.
    pub fn validity(&self) -> RangeInclusive<SystemTime> {
        let validity = self.tbs().validity();
        validity.not_before.to_system_time()..=validity.not_after.to_system_time()
    }

    /// The start of its validity, as RFC 3339 text.
    #[doc(hidden)]
    pub fn start(&self) -> String {
        self.tbs().validity().not_before.to_string()
    }

    /// The end of its validity, as RFC 3339 text.
    #[doc(hidden)]
    pub fn expiry(&self) -> String {
        let validity = self.tbs().validity();
        validity.not_after.to_string()
    }

    /// Its DNS, IP, URI and email alternative names, and then its most specific common name.
    pub fn names(&self) -> Vec<Name> {
        let tbs = self.tbs();
        let extension = tbs.get_extension::<SubjectAltName>().ok().flatten();
        let alternatives = extension.iter().flat_map(|(_, names)| &names.0);
        let common = common_name(tbs.subject());
        alternatives
            .filter_map(Name::alternative)
            .chain(common.map(|name| Name::common(&name)))
            .collect()
    }

    /// Its [names](Self::names), with commas between. A comma within one is written `%2C`, so that
    /// no name can pass for two.
    #[doc(hidden)]
    pub fn name_list(&self) -> String {
        let item = |name: &Name| name.to_string().replace(',', "%2C");
        self.names().iter().map(item).collect::<Vec<_>>().join(", ")
    }

    /// The serial number in hexadecimal, as OpenSSL prints it.
    pub fn serial(&self) -> String {
        let bytes = match self.tbs().serial_number().as_bytes() {
            [0, rest @ ..] if !rest.is_empty() => rest,
            bytes => bytes,
        };
        bytes.iter().map(|byte| format!("{byte:02X}")).collect()
    }

    /// Its key's algorithm, if that is a KEM.
    pub fn kem(&self) -> Option<&'static Kem> {
        Kem::by_oid(&self.key_info().algorithm.oid.to_string())
    }

    /// Its key's algorithm, if that is one of the table's signatures.
    pub fn signer(&self) -> Option<&'static Signature> {
        Signature::of_public_key(&self.key_id(), self.public_key())
    }

    /// The name of its key's algorithm, or the OID of an unknown one.
    pub fn key_algorithm(&self) -> String {
        key_name(self.key_info())
    }

    /// The same for the algorithm with which its issuer signed it.
    pub fn signature_algorithm(&self) -> String {
        oid_name(self.parsed.signature_algorithm().oid)
    }

    /// The key itself, without its algorithm.
    pub fn public_key(&self) -> &[u8] {
        self.key_info().subject_public_key.raw_bytes()
    }

    /// The bytes of its issuer's signature.
    #[doc(hidden)]
    pub fn signature_len(&self) -> usize {
        self.parsed.signature().raw_bytes().len()
    }

    /// The whole certificate, in DER.
    pub fn as_der(&self) -> &[u8] {
        &self.der
    }

    /// Whether its issuer and its subject have one name, as a root's do.
    #[doc(hidden)]
    pub fn is_self_issued(&self) -> bool {
        self.names_issuer_of(self)
    }

    pub(crate) fn key_info(&self) -> &SubjectPublicKeyInfo {
        self.tbs().subject_public_key_info()
    }

    pub(crate) fn spki(&self) -> Vec<u8> {
        self.key_info().to_der().unwrap_or_default()
    }

    /// The contents of its key's AlgorithmIdentifier.
    pub(crate) fn key_id(&self) -> Vec<u8> {
        contents(&self.key_info().algorithm)
    }

    pub(crate) fn names_issuer_of(&self, child: &Self) -> bool {
        self.tbs().subject() == child.tbs().issuer()
    }

    /// A hint, for choosing among CAs of one name.
    pub(crate) fn has_key_id_for(&self, child: &Self) -> bool {
        let own = self.tbs().get_extension::<SubjectKeyIdentifier>();
        match (own, child.tbs().get_extension::<AuthorityKeyIdentifier>()) {
            (Ok(Some((_, own))), Ok(Some((_, wanted)))) => wanted.key_identifier == Some(own.0),
            _ => false,
        }
    }

    pub(crate) fn is_same_holder(&self, other: &Self) -> bool {
        self.tbs().subject() == other.tbs().subject() && self.key_info() == other.key_info()
    }

    pub(crate) fn has_alternative_names(&self) -> bool {
        let mut found = self.tbs().filter_extensions::<SubjectAltName>();
        found.any(|names| names.is_ok_and(|(_, names)| !names.0.is_empty()))
    }

    pub(crate) fn has_name_constraints(&self) -> bool {
        let mut found = self.tbs().filter_extensions::<NameConstraints>();
        found.next().is_some()
    }

    pub(crate) fn path_len_limit(&self) -> Option<u8> {
        let (_, constraints) = self.tbs().get_extension::<BasicConstraints>().ok()??;
        constraints.path_len_constraint
    }

    pub(crate) fn issuer_der(&self) -> Option<Vec<u8>> {
        self.tbs().issuer().to_der().ok()
    }

    pub(crate) fn tbs(&self) -> &TbsCertificate {
        self.parsed.tbs_certificate()
    }

    pub(crate) fn der(&self) -> &CertificateDer<'static> {
        &self.der
    }

    /// Whether it says `CA:TRUE`.
    pub fn is_ca(&self) -> bool {
        let tbs = self.tbs();
        matches!(
            tbs.get_extension(),
            Ok(Some((_, BasicConstraints { ca: true, .. })))
        )
    }

    /// Whether it may sign certificates (RFC 5280, sections 4.2.1.3 and 4.2.1.9). A version 1 root
    /// has no extensions with which to say so.
    pub(crate) fn may_issue(&self) -> bool {
        let tbs = self.tbs();
        if tbs.version() == Version::V1 {
            return tbs.subject() == tbs.issuer();
        }
        let usage = tbs.get_extension::<KeyUsage>();
        self.is_ca() && usage.is_ok_and(|usage| usage.is_none_or(|(_, bits)| bits.key_cert_sign()))
    }
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.der == other.der
    }
}

impl Eq for Certificate {}
