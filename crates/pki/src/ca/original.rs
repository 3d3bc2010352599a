//! A certificate that is to be renewed or cross-signed, and what carries over from it.
//!
//! Verifiers link a certificate to its issuer by name and by key identifier, and some compare bytes.
//! So whatever carries over is copied, and never encoded afresh.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use der::asn1::{Any, AnyRef, ObjectIdentifier, OctetStringRef};
use der::oid::db::rfc5280::{
    ID_CE_AUTHORITY_KEY_IDENTIFIER, ID_CE_BASIC_CONSTRAINTS, ID_CE_CERTIFICATE_POLICIES,
    ID_CE_EXT_KEY_USAGE, ID_CE_INHIBIT_ANY_POLICY, ID_CE_KEY_USAGE, ID_CE_NAME_CONSTRAINTS,
    ID_CE_POLICY_CONSTRAINTS, ID_CE_SUBJECT_ALT_NAME, ID_CE_SUBJECT_KEY_IDENTIFIER,
};
use der::oid::db::rfc6962::CT_PRECERT_SCTS;
use der::{Encode, Tag};

use super::error::{Error, Fault, read};
use super::{PublicKey, Purpose, Subject};
use crate::error::Problem;
use crate::signed::{Algorithms, Flaw, Signed};
use crate::x509::{self, Unusable};
use crate::{Certificate, document};

/// What a CA's certificate says of the CA itself, and not of its issuer.
const OF_THE_HOLDER: [ObjectIdentifier; 7] = [
    ID_CE_KEY_USAGE,
    ID_CE_EXT_KEY_USAGE,
    ID_CE_SUBJECT_ALT_NAME,
    ID_CE_NAME_CONSTRAINTS,
    ID_CE_CERTIFICATE_POLICIES,
    ID_CE_POLICY_CONSTRAINTS,
    ID_CE_INHIBIT_ANY_POLICY,
];
/// The first is written afresh, and the logs' timestamps hold for one certificate only.
const NEVER_RENEWED: [ObjectIdentifier; 2] = [ID_CE_AUTHORITY_KEY_IDENTIFIER, CT_PRECERT_SCTS];
const OF_THE_KEY: [ObjectIdentifier; 2] = [ID_CE_KEY_USAGE, ID_CE_SUBJECT_KEY_IDENTIFIER];

/// The lowest certificate in a file.
#[derive(Clone, Debug)]
pub struct Original {
    pub(super) certificate: Certificate,
    /// All in its file, itself included.
    pub(super) chain: Vec<Certificate>,
    pub(super) path: PathBuf,
    is_only_a_chain: bool,
}

/// Why a certificate is copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Occasion {
    Renewal,
    CrossSigning,
}

impl Original {
    /// Reads a certificate, which may share its file with the CAs above it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path, |file| {
            let all = Certificate::parse_all(file)?;
            Ok(Self {
                is_only_a_chain: all.len() == document::count(file),
                certificate: lowest(all.clone())?,
                chain: all,
                path: path.into(),
            })
        })
    }

    /// The certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// Whether its file can be replaced with no loss of anything else, such as a key.
    pub fn is_only_a_chain(&self) -> bool {
        self.is_only_a_chain
    }

    /// Its key, under the identifier that it gives it.
    pub fn public_key(&self) -> Result<PublicKey, Error> {
        let key = PublicKey::new(self.certificate.key_info().clone());
        let key = key.map_err(|fault| fault.at(&self.path))?;
        Ok(key.known_as(self.certificate.extensions().key_id.as_deref()))
    }

    /// Its subject, and its DNS, IP, URI and email names, if they are fit for a certificate.
    pub fn subject(&self) -> Result<Subject, Error> {
        let (tbs, names) = (self.certificate.tbs(), &self.certificate.extensions().names);
        Subject::found(&tbs.subject, names).map_err(|usage| Fault::FoundNames(usage).at(&self.path))
    }

    pub(super) fn purpose(&self) -> Purpose {
        let certificate = &self.certificate;
        match certificate.is_ca() || certificate.may_issue() {
            true => Purpose::Ca {
                path_len: certificate.path_len_limit(),
            },
            false => Purpose::AsBefore,
        }
    }

    /// A limit that cannot be read cannot be kept.
    pub(super) fn check(&self, occasion: Occasion) -> Result<(), Fault> {
        let certificate = &self.certificate;
        match (&certificate.tbs().unusable, occasion) {
            (None, _) | (Some(Unusable::Critical(_)), Occasion::Renewal) => {}
            (Some(unusable), _) => return Err(Fault::Unusable(unusable.clone())),
        }
        if occasion == Occasion::Renewal {
            return Ok(());
        }
        if self.purpose() == Purpose::AsBefore {
            return Err(Fault::CrossSignsLeaf);
        }
        // A root's signature shows only that it is whole, so a weak one is no obstacle.
        let signed = Signed::split(certificate.der())?;
        match signed.verify(certificate.key_info(), &Algorithms::new(true)) {
            Err(Flaw::Invalid) if certificate.is_root() => Err(Fault::RootSignature),
            _ => Ok(()),
        }
    }

    /// The extensions that a new certificate for `key` takes over.
    pub(super) fn extensions(
        &self,
        occasion: Occasion,
        key: &PublicKey,
    ) -> Vec<x509::Extension<'_>> {
        let is_same_key = key.info == *self.certificate.key_info();
        let mut kept = self.certificate.tbs().listed();
        kept.retain(|extension| {
            let is_among = |ids: &[_]| ids.iter().any(|&id| extension.id.is(id));
            match occasion {
                // A CA's are written afresh, with the path length that is asked for.
                _ if extension.id.is(ID_CE_BASIC_CONSTRAINTS) => !self.certificate.is_ca(),
                Occasion::CrossSigning => is_among(&OF_THE_HOLDER),
                Occasion::Renewal if is_same_key => !is_among(&NEVER_RENEWED),
                Occasion::Renewal => !is_among(&NEVER_RENEWED) && !is_among(&OF_THE_KEY),
            }
        });
        kept
    }
}

/// x509-cert's own type cannot hold every OID.
pub(super) fn encode(extension: &x509::Extension<'_>) -> der::Result<Any> {
    let fields = [
        AnyRef::new(Tag::ObjectIdentifier, extension.id.as_bytes())?.to_der()?,
        extension.is_critical.then_some(true).to_der()?,
        OctetStringRef::new(extension.value)?.to_der()?,
    ];
    Any::new(Tag::Sequence, fields.concat())
}

/// The one certificate that issued none of the others.
pub(super) fn lowest(certificates: Vec<Certificate>) -> Result<Certificate, Problem> {
    let issuers: HashSet<_> = (certificates.iter())
        .filter(|certificate| !certificate.is_self_issued())
        .map(|certificate| &certificate.tbs().issuer)
        .collect();
    let mut lowest: Vec<_> = (certificates.iter())
        .filter(|certificate| !issuers.contains(&certificate.tbs().subject))
        .collect();
    lowest.dedup();
    match lowest[..] {
        [certificate] => Ok(certificate.clone()),
        _ => Err(Problem::Several {
            count: certificates.len(),
            what: "certificates, which are not one chain",
        }),
    }
}
