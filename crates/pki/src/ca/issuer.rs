//! A CA, and the certificates that it signs.

use std::path::Path;
use std::time::{Duration, SystemTime};

use der::{DateTime, Sequence};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, SubjectKeyIdentifier};
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo, Version};

use super::error::{Error, Fault, read};
use super::template::extension;
use super::{PublicKey, Purpose, Serial, Signer, Template};
use crate::Certificate;
use crate::distinguished_name::DistinguishedName;
use crate::document::CERTIFICATE;
use crate::document::pem;
use crate::error::Problem;
use crate::verify::{MAX_CERTIFICATE_LEN, MAX_PATH_LEN};
use crate::x509;

/// A certificate starts this long before it is made, for peers whose clocks are behind.
pub(super) const CLOCK_SKEW: Duration = Duration::from_hours(1);

/// A CA's certificate, with the key that matches it.
#[derive(Debug)]
pub struct Issuer {
    /// Its own certificate, and then those above it that are known.
    chain: Vec<Certificate>,
    pub(super) signer: Signer,
}

/// A new certificate.
#[derive(Clone, Debug)]
pub struct Issued {
    chain: Vec<Certificate>,
    pem: String,
}

/// RFC 5280's TBSCertificate. x509-cert builds its own only for RustCrypto's kinds of key.
#[derive(Sequence)]
struct Body {
    #[asn1(context_specific = "0")]
    version: Version,
    serial: SerialNumber,
    algorithm: AlgorithmIdentifier,
    issuer: DistinguishedName,
    validity: Validity,
    subject: DistinguishedName,
    key: SubjectPublicKeyInfo,
    #[asn1(context_specific = "3")]
    extensions: Vec<Extension>,
}

impl Issuer {
    /// Reads a CA's key and its certificate, which may share a file with the CAs above it.
    pub fn open(certificate_file: &Path, key_file: &Path) -> Result<Self, Error> {
        let signer = Signer::read(key_file);
        let mut others = read(certificate_file, |file| {
            signer.iter().for_each(|signer| signer.witness(file));
            Ok(Certificate::parse_all(file)?)
        })?;
        let signer = signer?;
        let own = take(&mut others, |tbs| tbs.key == signer.public_key().info);
        let own = own.ok_or_else(|| Problem::KeyMismatch(certificate_file.into()).at(key_file))?;
        if !own.is_ca() && !own.may_issue() {
            return Err(Fault::NotCa.at(certificate_file));
        }
        let mut chain = vec![own];
        while let Some(below) = chain.last().filter(|below| !below.is_self_issued())
            && let Some(above) = take(&mut others, |tbs| tbs.subject == below.tbs().issuer)
        {
            chain.push(above);
        }
        Ok(Self { chain, signer })
    }

    /// A certificate that `signer` issues to itself.
    pub fn self_signed(signer: &Signer, template: &Template) -> Result<Issued, Error> {
        let (key, name) = (
            signer.public_key(),
            &DistinguishedName::of(&template.subject.distinguished)?,
        );
        let validity = [template.now - CLOCK_SKEW, template.end(true)];
        let extensions = template.extensions(key)?;
        let certificate = sign(signer, name, key, template, validity, extensions)?;
        Ok(Issued::new(certificate, &[])?)
    }

    /// The CA that has just been `issued` for the key of `signer`.
    pub fn new(issued: Issued, signer: Signer) -> Self {
        let chain = issued.chain;
        Self { chain, signer }
    }

    /// Its key.
    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    /// Certifies `key`, if this CA and those known above it may.
    pub fn issue(&self, key: &PublicKey, template: &Template) -> Result<Issued, Error> {
        let (name, subject) = (
            &self.tbs().subject,
            DistinguishedName::of(&template.subject.distinguished)?,
        );
        let mut taken = self
            .chain
            .iter()
            .flat_map(|ca| [&ca.tbs().subject, &ca.tbs().issuer]);
        if taken.any(|taken| *taken == subject) {
            return Err(Fault::SubjectOfCa.into());
        }
        if key.info == self.signer.public_key().info {
            return Err(Fault::KeyOfCa.into());
        }
        let mut extensions = template.extensions(key)?;
        extensions.push(self.key_id()?);
        self.check_rights(template.purpose)?;
        let validity = self.validity(template)?;
        let certificate = sign(&self.signer, name, key, template, validity, extensions)?;
        Ok(Issued::new(certificate, &self.chain)?)
    }

    pub(super) fn tbs(&self) -> &x509::Body {
        self.chain[0].tbs()
    }

    /// The extension by which what it signs points to its certificate.
    pub(super) fn key_id(&self) -> der::Result<Extension> {
        let id = match self.tbs().get_extension()? {
            Some((_, SubjectKeyIdentifier(id))) => id,
            None => self.signer.public_key().id()?,
        };
        extension(&AuthorityKeyIdentifier {
            key_identifier: Some(id),
            ..Default::default()
        })
    }

    /// RFC 5280, sections 4.2.1.3 and 4.2.1.9.
    fn check_rights(&self, purpose: Purpose) -> Result<(), Fault> {
        if !self.chain[0].may_issue() {
            return Err(Fault::MissingUsage("keyCertSign"));
        }
        // The new certificate and the root, which the file may leave out.
        let depth = 2 + self.chain.iter().filter(|ca| !ca.is_self_issued()).count();
        if depth > MAX_PATH_LEN {
            return Err(Fault::DeepChain(depth));
        }
        let Purpose::Ca { path_len } = purpose else {
            return Ok(());
        };
        for (cas_below, ca) in (1..=u8::MAX).zip(&self.chain) {
            if let Some(limit) = ca.path_len_limit() {
                let room = limit.checked_sub(cas_below).ok_or(Fault::NoRoomForCa)?;
                if path_len.is_some_and(|wanted| wanted > room) {
                    return Err(Fault::PathTooLong(room));
                }
            }
        }
        Ok(())
    }

    fn validity(&self, template: &Template) -> Result<[SystemTime; 2], Fault> {
        let (mut start, mut end) = (template.now - CLOCK_SKEW, template.end(false));
        for ca in &self.chain {
            let stated = ca.tbs();
            let (first, last) = ca.validity().into_inner();
            if template.now < first {
                return Err(Fault::CaNotYetValid(stated.not_before));
            }
            if template.now > last {
                return Err(Fault::CaExpired(stated.not_after));
            }
            if template.lifetime.is_some() && time(end)?.to_system_time() > last {
                return Err(Fault::OutlivesCa(stated.not_after));
            }
            (start, end) = (start.max(first), end.min(last));
        }
        Ok([start, end])
    }
}

impl Issued {
    fn new(certificate: Certificate, above: &[Certificate]) -> Result<Self, Fault> {
        let mut text = pem(CERTIFICATE, certificate.der())?;
        for intermediate in above.iter().filter(|ca| !ca.is_self_issued()) {
            text += &pem(CERTIFICATE, intermediate.der())?;
        }
        Ok(Self {
            chain: [&[certificate], above].concat(),
            pem: text,
        })
    }

    /// The certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// The certificate and then the intermediates above it, as a TLS peer sends them.
    pub fn pem(&self) -> &str {
        &self.pem
    }
}

fn sign(
    signer: &Signer,
    issuer: &DistinguishedName,
    key: &PublicKey,
    template: &Template,
    [start, end]: [SystemTime; 2],
    extensions: Vec<Extension>,
) -> Result<Certificate, Error> {
    let body = Body {
        version: Version::V3,
        serial: Serial::random()?.0,
        algorithm: signer.signature_algorithm()?,
        issuer: issuer.clone(),
        validity: Validity::new(time(start)?, time(end)?),
        subject: DistinguishedName::of(&template.subject.distinguished)?,
        key: key.info.clone(),
        extensions,
    };
    let parse = |der: &[u8]| Ok(Certificate::parse(der).map_err(Fault::from)?);
    parse(&signer.sign(&body, |der| {
        check_len(der.len())?;
        parse(der).map(drop)
    })?)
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

/// Removes the matching certificate that lasts longest, as a renewed one does.
fn take(
    certificates: &mut Vec<Certificate>,
    matches: impl Fn(&x509::Body) -> bool,
) -> Option<Certificate> {
    let index = (0..certificates.len())
        .filter(|&index| matches(certificates[index].tbs()))
        .max_by_key(|&index| *certificates[index].validity().end())?;
    Some(certificates.swap_remove(index))
}
