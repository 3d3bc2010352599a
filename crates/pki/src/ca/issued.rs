//! A certificate, from its fields to its signed form.

use std::time::SystemTime;

use der::asn1::Any;
use der::{DateTime, Sequence};
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo, Version};

use super::error::{Error, Fault};
use super::original::Occasion;
use super::{PublicKey, Serial, Signer, Template};
use crate::Certificate;
use crate::distinguished_name::DistinguishedName;
use crate::document::{CERTIFICATE, pem};
use crate::verify::{MAX_CERTIFICATE_LEN, check_names};

/// A new certificate.
#[derive(Clone, Debug)]
pub struct Issued {
    pub(super) chain: Vec<Certificate>,
    pem: String,
    pub(super) renews: Option<Certificate>,
}

/// RFC 5280's TBSCertificate. x509-cert builds its own only for RustCrypto's kinds of key.
#[derive(Sequence)]
pub(super) struct Body {
    #[asn1(context_specific = "0")]
    version: Version,
    serial: SerialNumber,
    algorithm: AlgorithmIdentifier,
    issuer: DistinguishedName,
    validity: Validity,
    subject: DistinguishedName,
    key: SubjectPublicKeyInfo,
    #[asn1(context_specific = "3")]
    pub(super) extensions: Vec<Any>,
}

impl Issued {
    /// The certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// The certificate and then the intermediates above it, as a TLS peer sends them.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    /// A root is its own.
    pub(super) fn issuer(&self) -> &Certificate {
        self.chain.get(1).unwrap_or(self.certificate())
    }
}

impl Body {
    pub(super) fn new(
        signer: &Signer,
        issuer: &DistinguishedName,
        key: &PublicKey,
        template: &Template,
        [start, end]: [SystemTime; 2],
    ) -> Result<Self, Fault> {
        Ok(Self {
            version: Version::V3,
            serial: Serial::random()?.0,
            algorithm: signer.signature_algorithm()?,
            issuer: issuer.clone(),
            validity: Validity::new(time(start)?, time(end)?),
            subject: template.subject.distinguished.clone(),
            key: key.info.clone(),
            extensions: template.extensions(key)?,
        })
    }

    /// Signs it, if verifiers can read it and its names are within the constraints of those `above`.
    pub(super) fn sign(
        &self,
        signer: &Signer,
        template: &Template,
        above: &[Certificate],
    ) -> Result<Issued, Error> {
        let parse = |der: &[u8]| Certificate::parse(der).map_err(Fault::from);
        let certificate = parse(&signer.sign(self, |der| {
            check_len(der.len())?;
            Ok(check_names(&parse(der)?, above).map_err(Fault::Constrained)?)
        })?)?;
        let mut text = pem(CERTIFICATE, certificate.der())?;
        for intermediate in above.iter().filter(|ca| !ca.is_root()) {
            text += &pem(CERTIFICATE, intermediate.der())?;
        }
        let renewed = template.original.as_ref();
        let renewed = renewed.filter(|(_, occasion)| *occasion == Occasion::Renewal);
        Ok(Issued {
            chain: [&[certificate], above].concat(),
            pem: text,
            renews: renewed.map(|(original, _)| original.certificate.clone()),
        })
    }
}

pub(super) fn check_len(len: usize) -> Result<(), Fault> {
    match len {
        ..=MAX_CERTIFICATE_LEN => Ok(()),
        _ => Err(Fault::LargeCertificate(len)),
    }
}

/// UTCTime until 2049, and GeneralizedTime after (RFC 5280, section 4.1.2.5).
pub(super) fn time(time: SystemTime) -> der::Result<Time> {
    DateTime::from_system_time(time).map(Time::from)
}
