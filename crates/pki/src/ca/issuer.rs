//! A CA, and what it may sign.

use std::path::Path;
use std::time::{Duration, SystemTime};

use der::asn1::Any;
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, SubjectKeyIdentifier};

use super::error::{Error, Fault, read};
use super::issued::{Body, time};
use super::original::Occasion;
use super::template::extension;
use super::{Issued, PublicKey, Purpose, Signer, Template};
use crate::Certificate;
use crate::algorithm_id::is_same_key;
use crate::distinguished_name::DistinguishedName;
use crate::error::Problem;
use crate::signed::Signed;
use crate::verify::MAX_PATH_LEN;
use crate::x509::{self, Unusable};

/// A certificate starts this long before it is made, for peers whose clocks are behind.
pub(super) const CLOCK_SKEW: Duration = Duration::from_hours(1);

/// A CA's certificate, with the key that matches it.
#[derive(Debug)]
pub struct Issuer {
    /// Its own certificate, and then those above it that are known.
    chain: Vec<Certificate>,
    pub(super) signer: Signer,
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
        let own = take(&mut others, |tbs| {
            is_same_key(&tbs.key, &signer.public_key().info)
        });
        let own = own.ok_or_else(|| Problem::KeyMismatch(certificate_file.into()).at(key_file))?;
        if !own.is_ca() && !own.may_issue() {
            return Err(Fault::NotCa.at(certificate_file));
        }
        let mut chain = vec![own];
        while let Some(below) = chain.last().filter(|below| !below.is_root())
            && let Some(above) = take(&mut others, |tbs| tbs.subject == below.tbs().issuer)
        {
            chain.push(above);
        }
        Ok(Self { chain, signer })
    }

    /// A certificate that `signer` issues to itself.
    pub fn self_signed(signer: &Signer, template: &Template) -> Result<Issued, Error> {
        let (key, name) = (signer.public_key(), &template.subject.distinguished);
        let validity = [template.now - CLOCK_SKEW, template.end(true)?];
        let body = Body::new(signer, name, key, template, validity)?;
        body.sign(signer, template, &[])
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

    /// Its own certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.chain[0]
    }

    /// When the first of it and those known above it expires.
    pub fn end(&self) -> SystemTime {
        let ends = self.chain.iter().map(|ca| *ca.validity().end());
        ends.fold(*self.certificate().validity().end(), Ord::min)
    }

    /// Certifies `key`, if this CA and those known above it may.
    pub fn issue(&self, key: &PublicKey, template: &Template) -> Result<Issued, Error> {
        let is_own_key = is_same_key(&key.info, &self.signer.public_key().info);
        match &template.original {
            Some((original, Occasion::Renewal)) => {
                let old = &original.certificate;
                (self.check_own(&old.tbs().issuer, &Signed::split(old.der())?))
                    .map_err(|fault| fault.at(&original.path))?;
                match (old.is_same_holder(self.certificate()), is_own_key) {
                    (true, true) => return Self::self_signed(&self.signer, template),
                    (true, false) => return Err(Fault::RekeysRoot.at(&original.path)),
                    // It has no extensions, and only its names made it look like a root.
                    _ if old.may_issue() && !old.is_ca() => {
                        return Err(Fault::LeafNamedAsCa.at(&original.path));
                    }
                    _ => {}
                }
            }
            // A CA may take a new key under its old name.
            Some((_, Occasion::CrossSigning)) => {}
            None => self.check_subject(&template.subject.distinguished)?,
        }
        if is_own_key {
            return Err(Fault::KeyOfCa.into());
        }
        let validity = self.validity(template)?;
        let mut body = Body::new(&self.signer, &self.tbs().subject, key, template, validity)?;
        body.extensions.push(Any::encode_from(&self.key_id()?)?);
        self.check_rights(template.purpose)?;
        body.sign(&self.signer, template, &self.chain)
    }

    fn check_subject(&self, subject: &DistinguishedName) -> Result<(), Fault> {
        let cas = self.chain.iter().map(Certificate::tbs);
        let mut taken = cas.flat_map(|ca| [&ca.subject, &ca.issuer]);
        match taken.any(|taken| taken == subject) {
            true => Err(Fault::SubjectOfCa),
            false => Ok(()),
        }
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
        for ca in &self.chain {
            if let Some(flaw @ Unusable::Malformed(_)) = &ca.tbs().unusable {
                return Err(Fault::UnusableCa(ca.subject(), flaw.clone()));
            }
        }
        // The new certificate and the root, which the file may leave out.
        let depth = 2 + self.chain.iter().filter(|ca| !ca.is_root()).count();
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

    fn validity(&self, template: &Template) -> Result<[SystemTime; 2], Error> {
        let (mut start, mut end) = (template.now - CLOCK_SKEW, template.end(false)?);
        for ca in &self.chain {
            let stated = ca.tbs();
            let (first, last) = ca.validity().into_inner();
            if template.now < first {
                return Err(Fault::CaNotYetValid(stated.not_before).into());
            }
            if template.now > last {
                return Err(Fault::CaExpired(stated.not_after).into());
            }
            if template.lifetime.is_some() && time(end)?.to_system_time() > last {
                return Err(Fault::OutlivesCa(stated.not_after).into());
            }
            (start, end) = (start.max(first), end.min(last));
        }
        Ok([start, end])
    }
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
