//! Saying what a file holds, without verifying any of it.

use std::path::Path;

use der::Decode;
use kemlane_suite::Signature;
use pkcs8::PrivateKeyInfoRef;
use x509_cert::request::CertReq;
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use crate::algorithm_id::{key_name, oid_name};
use crate::document::{
    ANYTHING, CERTIFICATES, CRL, Document, ENCRYPTED_KEY, PKCS1_KEY, PKCS8_KEY, PUBLIC_KEY,
    SEC1_KEY,
};
use crate::error::{Error, Problem};
use crate::private_key::decrypted;
use crate::verify::Crl;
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
                others: vec![format!("a private key ({set}) with {left} signatures left")],
            });
        }
        let contents = Contents::read(path)?;
        contents.parse(|file| {
            let (mut certificates, mut others) = (Vec::new(), Vec::new());
            for document in ANYTHING.all(file)? {
                match CERTIFICATES.accepts(document.label) {
                    Some(_) => certificates.push(Certificate::parse(&document.der)?),
                    None if document.label == ENCRYPTED_KEY => {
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
            })
        })
    }
}

/// Its algorithm is encrypted with it.
fn describe_encrypted(key: Document, contents: &Contents) -> Result<String, Problem> {
    match decrypted(key, contents) {
        Ok(key) => Ok(describe(&key, contents.path())? + ", encrypted"),
        Err(Problem::NoPassphrase(_)) => Ok("an encrypted private key".into()),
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
            let request = CertReq::from_der(der);
            let request = request.map_err(|cause| Problem::malformed("request", cause))?;
            let (subject, key) = (request.info.subject, key_name(&request.info.public_key));
            format!("a certificate request for {subject} ({key})")
        }
    })
}
