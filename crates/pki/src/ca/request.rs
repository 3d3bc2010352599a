//! Certificate requests (RFC 2986).

use std::path::{Path, PathBuf};

use der::oid::AssociatedOid;
use der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::name::Name as DistinguishedName;
use x509_cert::request::{CertReqInfo, ExtensionReq, Version};

use super::error::{Error, Fault, read};
use super::issuer::check_len;
use super::{PublicKey, Signer, Subject};
use crate::Name;
use crate::document::pem;
use crate::document::{REQUEST, REQUESTS};
use crate::error::Problem;
use crate::signed::{Algorithms, Signed};

/// A key whose holder has proved itself, and the names that it asks for. Whatever else a request
/// asks for, such as being a CA, is dropped as it is read.
#[derive(Debug)]
pub struct Request {
    path: PathBuf,
    key: PublicKey,
    distinguished: DistinguishedName,
    names: Vec<Name>,
}

impl Request {
    /// A new request, as PEM.
    pub fn create(signer: &Signer, subject: &Subject) -> Result<String, Error> {
        let mut info = CertReqInfo {
            version: Version::V1,
            subject: subject.distinguished.clone(),
            public_key: signer.public_key().info.clone(),
            attributes: Default::default(),
        };
        if let Some(names) = subject.extension()? {
            (info.attributes).insert(ExtensionReq(vec![names]).try_into()?)?;
        }
        // The certificate has all that this has, but for the signature.
        let der = signer.sign(&info, |_| Ok(check_len(info.to_der()?.len())?))?;
        Ok(pem(REQUEST, &der)?)
    }

    /// Reads a request, and checks its signature.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path, |file| {
            let malformed = |cause| Problem::malformed("request", cause);
            let der = REQUESTS.one(file)?.der;
            let signed = Signed::split(&der).map_err(malformed)?;
            let info: CertReqInfo = signed.body.decode_as().map_err(malformed)?;
            let key = PublicKey::new(info.public_key.clone())?;
            let verdict = signed.verify(&key.info, &Algorithms::new(true));
            verdict.map_err(|flaw| Fault::from_flaw(flaw, Fault::RequestSignature))?;
            Ok(Self {
                path: path.into(),
                key,
                names: names(&info).map_err(malformed)?,
                distinguished: info.subject,
            })
        })
    }

    /// The key that signed it.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// Its subject, and its DNS, IP, URI and email names, if they are fit for a certificate.
    pub fn subject(&self) -> Result<Subject, Error> {
        Subject::checked(self.distinguished.clone(), &self.names)
            .map_err(|usage| Fault::RequestNames(usage).at(&self.path))
    }
}

fn names(info: &CertReqInfo) -> der::Result<Vec<Name>> {
    let requests = info
        .attributes
        .iter()
        .filter(|a| a.oid == ExtensionReq::OID);
    let mut names = Vec::new();
    for value in requests.flat_map(|attribute| attribute.values.iter()) {
        for extension in value.decode_as::<ExtensionReq>()?.0 {
            if extension.extn_id == SubjectAltName::OID {
                let alternatives = SubjectAltName::from_der(extension.extn_value.as_bytes())?;
                names.extend(alternatives.0.iter().filter_map(Name::alternative));
            }
        }
    }
    Ok(names)
}
