//! Saying what a file holds, without verifying any of it.

use std::path::Path;

use der::Decode;
use kemlane_suite::Signature;
use pkcs8::PrivateKeyInfoRef;
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use crate::algorithm_id::{key_name, oid_name};
use crate::ca::{Asked, constraint};
use crate::document::{
    ANYTHING, CERTIFICATES, CRL, Document, ENCRYPTED_KEY, PKCS1_KEY, PKCS8_KEY, PUBLIC_KEY,
    REQUESTS, SEC1_KEY,
};
use crate::error::{Error, Problem};
use crate::private_key::decrypted;
use crate::verify::Crl;
use crate::x509::{GeneralName, Subtree};
use crate::{Certificate, Chain, Contents};

/// What a file holds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// Its certificates, in its own order.
    pub certificates: Vec<Certificate>,
    /// The same as a server would send them, if they start at a server's or client's certificate.
    pub chain: Option<Chain>,
    /// A phrase for each key, request and CRL. It holds no secret, but may quote the file.
    pub others: Vec<String>,
    /// What each request asks for.
    pub requests: Vec<RequestSummary>,
}

/// What a request asks for. Its text is its author's, and its signature has not been checked.
#[derive(Debug)]
#[non_exhaustive]
pub struct RequestSummary {
    /// The subject, as RFC 4514 text.
    pub subject: String,
    /// Its alternative names, of every type.
    pub names: Vec<String>,
    /// The name of its key's algorithm.
    pub key_algorithm: String,
}

impl Inspection {
    /// Reads any mix of certificates, keys, requests and CRLs.
    pub fn read(path: &Path) -> Result<Self, Error> {
        #[cfg(not(feature = "xmss"))]
        crate::xmss_file::refuse(path)?;
        #[cfg(feature = "xmss")]
        if let Some(key) = crate::xmss_file::open(path)? {
            let (set, left) = (key.parameter_set().name(), key.remaining());
            return Ok(Self {
                certificates: Vec::new(),
                chain: None,
                requests: Vec::new(),
                others: vec![format!("a private key ({set}) with {left} signatures left")],
            });
        }
        let contents = Contents::read(path)?;
        contents.parse(|file| {
            let (mut certificates, mut others) = (Vec::new(), Vec::new());
            let (mut requests, mut has_tried_one) = (Vec::new(), false);
            for document in ANYTHING.all(file)? {
                if REQUESTS.accepts(document.label).is_some() {
                    requests.push(RequestSummary::parse(&document.der)?);
                }
                match CERTIFICATES.accepts(document.label) {
                    Some(_) => certificates.push(Certificate::parse(&document.der)?),
                    // Each may take seconds to open.
                    None if document.label == ENCRYPTED_KEY && has_tried_one => {
                        others.push(UNOPENED.into());
                    }
                    None if document.label == ENCRYPTED_KEY => {
                        has_tried_one = true;
                        others.push(describe_encrypted(document, &contents)?);
                    }
                    None => others.push(describe(&document, path)?),
                }
            }
            let chain = Chain::sort(certificates.clone()).ok();
            Ok(Self {
                chain: chain.filter(|chain| {
                    let leaf = chain.leaf().certificate();
                    !leaf.may_issue() || leaf.has_alternative_names()
                }),
                certificates,
                others,
                requests,
            })
        })
    }
}

const UNOPENED: &str = "an encrypted private key";

/// Its algorithm is encrypted with it.
fn describe_encrypted(key: Document, contents: &Contents) -> Result<String, Problem> {
    match decrypted(key, contents) {
        Ok(key) => Ok(describe(&key, contents.path())? + ", encrypted"),
        Err(Problem::NoPassphrase(_)) => Ok(UNOPENED.into()),
        Err(problem) => Ok(format!("an encrypted private key: {problem}")),
    }
}

fn describe(Document { label, der }: &Document, path: &Path) -> Result<String, Problem> {
    Ok(match *label {
        PKCS1_KEY => "a private key (RSA)".into(),
        SEC1_KEY => "a private key (ECDSA)".into(),
        PKCS8_KEY => {
            let algorithm = match Signature::name_in_private_key(der) {
                Some(name) => name.into(),
                None => oid_name(PrivateKeyInfoRef::from_der(der)?.algorithm.oid),
            };
            format!("a private key ({algorithm})")
        }
        PUBLIC_KEY => {
            let key = SubjectPublicKeyInfoOwned::from_der(der)?;
            let len = key.subject_public_key.raw_bytes().len();
            format!("a public key ({}, {len} bytes)", key_name(&key))
        }
        CRL => {
            let crl = Crl::parse(der, path)?;
            let (issuer, start, end) = (&crl.issuer, crl.this_update, crl.next_update);
            let count = crl.len();
            format!("a CRL from {issuer}, valid from {start} to {end}, with {count} revoked")
        }
        _ => {
            let request = RequestSummary::parse(der)?;
            let (subject, key) = (request.subject, request.key_algorithm);
            format!("a certificate request for {subject} ({key})")
        }
    })
}

impl RequestSummary {
    fn parse(der: &[u8]) -> Result<Self, Problem> {
        let asked = Asked::parse(der)?;
        Ok(Self {
            subject: asked.subject.to_string(),
            names: asked.names.iter().map(ToString::to_string).collect(),
            key_algorithm: key_name(&asked.key),
        })
    }
}

#[doc(hidden)]
impl Certificate {
    /// The names that it permits below it, and those that it excludes, as they would be typed.
    pub fn constraints(&self) -> [Vec<String>; 2] {
        let describe = |it: &Subtree| constraint::describe(&it.base);
        let lists = (self.name_constraints()).map(|it| [&it.permitted[..], &it.excluded[..]]);
        (lists.unwrap_or_default()).map(|list| list.iter().map(describe).collect())
    }

    /// Where it says that its issuer's revocation lists are.
    pub fn crl_urls(&self) -> Vec<String> {
        let points = self.extensions().crl_points.iter();
        let urls = points
            .flat_map(|point| &point.names)
            .filter_map(|name| match name {
                GeneralName::Uri(url) => Some(url.clone()),
                _ => None,
            });
        urls.collect()
    }
}
