//! Certificate requests (RFC 2986).

use std::path::{Path, PathBuf};

use der::asn1::OctetString;
use der::oid::AssociatedOid;
use der::{Decode, Encode, Sequence};
use x509_cert::SubjectPublicKeyInfo;
use x509_cert::attr::Attributes;
use x509_cert::ext::pkix::{SubjectAltName, SubjectKeyIdentifier};
use x509_cert::request::{ExtensionReq, Version};

use super::error::{Error, Fault, read};
use super::issued::check_len;
use super::template::extension;
use super::{Original, PublicKey, Signer, Subject};
use crate::algorithm_id::is_same_key;
use crate::distinguished_name::DistinguishedName;
use crate::document::{REQUEST, REQUESTS, pem};
use crate::error::Problem;
use crate::signed::{Algorithms, Signed};
use crate::x509::{Extension, GeneralName};

/// A key whose holder has proved itself, and the names that it asks for. Whatever else a request
/// asks for, such as being a CA, is dropped as it is read.
#[derive(Debug)]
pub struct Request {
    path: PathBuf,
    key: PublicKey,
    asked: Asked,
}

/// What a request says, whoever signed it.
#[derive(Debug)]
pub(crate) struct Asked {
    pub(crate) subject: DistinguishedName,
    pub(crate) key: SubjectPublicKeyInfo,
    pub(crate) names: Vec<GeneralName>,
    key_id: Option<OctetString>,
}

/// CertificationRequestInfo. x509-cert's own would encode the subject afresh.
#[derive(Sequence)]
struct Body {
    version: Version,
    subject: DistinguishedName,
    key: SubjectPublicKeyInfo,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT")]
    attributes: Attributes,
}

impl Request {
    /// A new request, as PEM.
    pub fn create(signer: &Signer, subject: &Subject) -> Result<String, Error> {
        Self::sign(signer, subject, None)
    }

    /// A request for the names in `original`, and for its key identifier if the key is the same.
    pub fn create_like(signer: &Signer, original: &Original) -> Result<String, Error> {
        let certificate = &original.certificate;
        let keeps_key = is_same_key(certificate.key_info(), &signer.public_key().info);
        let key_id = certificate.extensions().key_id.as_deref();
        Self::sign(signer, &original.subject()?, key_id.filter(|_| keeps_key))
    }

    fn sign(signer: &Signer, subject: &Subject, key_id: Option<&[u8]>) -> Result<String, Error> {
        let mut body = Body {
            version: Version::V1,
            subject: subject.distinguished.clone(),
            key: signer.public_key().info.clone(),
            attributes: Attributes::default(),
        };
        let mut extensions = Vec::from_iter(subject.extension()?);
        if let Some(id) = key_id {
            extensions.push(extension(&SubjectKeyIdentifier(OctetString::new(id)?))?);
        }
        if !extensions.is_empty() {
            (body.attributes).insert(ExtensionReq(extensions).try_into()?)?;
        }
        // The certificate has all that this has, but for the signature.
        let der = signer.sign(&body, |_| Ok(check_len(body.to_der()?.len())?))?;
        Ok(pem(REQUEST, &der)?)
    }

    /// Reads a request, and checks its signature.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path, |file| {
            let der = REQUESTS.one(file)?.der;
            let asked = Asked::parse(&der)?;
            let key = PublicKey::new(asked.key.clone())?;
            let verdict = Signed::split(&der)?.verify(&key.info, &Algorithms::new(true));
            verdict.map_err(|flaw| Fault::from_flaw(flaw, Fault::RequestSignature))?;
            Ok(Self {
                path: path.into(),
                key: key.known_as(asked.key_id.as_ref().map(OctetString::as_bytes)),
                asked,
            })
        })
    }

    /// The key that signed it, under the identifier that it asks for.
    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// Its subject, and its DNS, IP, URI and email names, if they are fit for a certificate.
    pub fn subject(&self) -> Result<Subject, Error> {
        Subject::found(&self.asked.subject, &self.asked.names)
            .map_err(|usage| Fault::RequestNames(usage).at(&self.path))
    }
}

impl Asked {
    pub(crate) fn parse(der: &[u8]) -> Result<Self, Problem> {
        Self::decode(der).map_err(|cause| Problem::malformed("request", cause))
    }

    fn decode(der: &[u8]) -> der::Result<Self> {
        let body: Body = Signed::split(der)?.body.decode_as()?;
        let (mut names, mut key_id) = (Vec::new(), None);
        let lists = body.attributes.iter();
        let lists = lists.filter(|attribute| attribute.oid == ExtensionReq::OID);
        for list in lists.flat_map(|attribute| attribute.values.iter()) {
            for Extension { id, value, .. } in list.decode_as::<Vec<_>>()? {
                if id.is(SubjectAltName::OID) {
                    names.extend(Vec::<GeneralName>::from_der(value)?);
                } else if id.is(SubjectKeyIdentifier::OID) {
                    key_id = Some(OctetString::from_der(value)?);
                }
            }
        }
        Ok(Self {
            subject: body.subject,
            key: body.key,
            names,
            key_id,
        })
    }
}
