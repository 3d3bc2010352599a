//! What a certificate is to say, and the extensions that say it.

use std::time::{Duration, SystemTime};

use der::Encode;
use der::asn1::{Any, Ia5String, OctetString};
use der::oid::AssociatedOid;
use der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::crl::dp::DistributionPoint;
use x509_cert::ext::pkix::name::{DistributionPointName, GeneralName};
use x509_cert::ext::pkix::{
    BasicConstraints, CrlDistributionPoints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    SubjectKeyIdentifier,
};

use super::constraint::{check_kept, describe_all};
use super::error::{Error, Fault, Usage};
use super::issuer::CLOCK_SKEW;
use super::original::{Occasion, encode};
use super::subject::is_plain;
use super::{Constraint, Original, PublicKey, Subject, constraint};

pub(super) const DAY: Duration = Duration::from_hours(24);
const YEAR: Duration = DAY.saturating_mul(365);
const MAX_LIFETIME: Duration = DAY.saturating_mul(36_525);

/// What a certificate's key may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Authenticate a TLS server.
    Server,
    /// Authenticate a TLS client.
    Client,
    /// Authenticate either.
    ServerAndClient,
    /// Sign certificates and revocation lists.
    Ca {
        /// The most CAs that may stand between this one and a leaf; `None` for no limit.
        path_len: Option<u8>,
    },
    /// Whatever the leaf that is being renewed could do.
    AsBefore,
}

/// All that a certificate says, but for its key and its issuer.
#[derive(Clone, Debug)]
pub struct Template {
    pub(super) subject: Subject,
    pub(super) purpose: Purpose,
    pub(super) now: SystemTime,
    pub(super) lifetime: Option<Duration>,
    pub(super) original: Option<(Original, Occasion)>,
    /// Extensions that were asked for. Each replaces the original's.
    chosen: Vec<Extension>,
}

impl Template {
    /// A certificate issued at `now`. It lasts ten years if it is a root's, five if another CA's,
    /// and one if a leaf's; or until its issuer expires, if that is sooner.
    pub fn new(subject: Subject, purpose: Purpose, now: SystemTime) -> Result<Self, Error> {
        match purpose {
            Purpose::Server | Purpose::ServerAndClient if !subject.can_name_a_server() => {
                Err(Usage::ServerWithoutName.into())
            }
            Purpose::Ca { .. } if subject.distinguished.is_empty() => {
                Err(Usage::CaWithoutSubject.into())
            }
            _ => Ok(Self {
                subject,
                purpose,
                now,
                lifetime: None,
                original: None,
                chosen: Vec::new(),
            }),
        }
    }

    /// All that `original` says, for as long again. Only its own issuer signs this.
    pub fn renewal(original: &Original, now: SystemTime) -> Result<Self, Error> {
        Self::copy(original, Occasion::Renewal, now)
    }

    /// What `original` says of its CA, until it ends, for another issuer to sign.
    pub fn cross_signing(original: &Original, now: SystemTime) -> Result<Self, Error> {
        Self::copy(original, Occasion::CrossSigning, now)
    }

    fn copy(original: &Original, occasion: Occasion, now: SystemTime) -> Result<Self, Error> {
        (original.check(occasion)).map_err(|fault| fault.at(&original.path))?;
        let subject = Subject::bare(&original.certificate.tbs().subject);
        Ok(Self {
            original: Some((original.clone(), occasion)),
            ..Self::new(subject, original.purpose(), now)?
        })
    }

    /// What the key may do.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Asks for exactly this lifetime. An issuer that would expire sooner refuses.
    pub fn with_lifetime(mut self, lifetime: Duration) -> Result<Self, Error> {
        self.lifetime = Some(check_lifetime(lifetime)?);
        Ok(self)
    }

    /// Allows no more than `path_len` CAs below this one.
    pub fn with_path_len(mut self, path_len: u8) -> Result<Self, Error> {
        self.require_ca("--path-len")?;
        let path_len = Some(path_len);
        self.purpose = Purpose::Ca { path_len };
        Ok(self)
    }

    /// Limits the names below this CA, unless both lists are empty.
    pub fn with_constraints(
        mut self,
        permitted: &[Constraint],
        excluded: &[Constraint],
    ) -> Result<Self, Error> {
        let is_given = !permitted.is_empty() || !excluded.is_empty();
        if is_given {
            self.require_ca("a name constraint")?;
            (self.chosen).push(constraint::extension(permitted, excluded)?);
        }
        if let Some((original, occasion)) = &self.original {
            let new = match is_given {
                true => [describe_all(permitted)?, describe_all(excluded)?],
                false => original.certificate.constraints(),
            };
            // Under another issuer, the CAs that were above it bind it no more.
            let binding = match occasion {
                Occasion::Renewal => std::slice::from_ref(&original.certificate),
                Occasion::CrossSigning => &original.chain,
            };
            binding.iter().try_for_each(|old| check_kept(old, &new))?;
        }
        Ok(self)
    }

    /// Says where its issuer's revocation list is: at any one of `urls`, if there are some.
    pub fn with_crl_urls(mut self, urls: &[String]) -> Result<Self, Error> {
        let names: Vec<_> = (urls.iter().map(|url| crl_url(url))).collect::<Result<_, _>>()?;
        if !names.is_empty() {
            let point = DistributionPoint {
                distribution_point: Some(DistributionPointName::FullName(names)),
                reasons: None,
                crl_issuer: None,
            };
            (self.chosen).push(extension(&CrlDistributionPoints(vec![point]))?);
        }
        Ok(self)
    }

    fn require_ca(&self, what: &'static str) -> Result<(), Usage> {
        let is_ca = matches!(self.purpose, Purpose::Ca { .. });
        is_ca.then_some(()).ok_or(Usage::OnlyForCa(what))
    }

    pub(super) fn end(&self, is_root: bool) -> Result<SystemTime, Error> {
        let usual = match (&self.original, self.purpose) {
            _ if let Some(lifetime) = self.lifetime => lifetime,
            (Some((original, occasion)), _) => return self.end_of_copy(original, *occasion),
            _ if is_root => 10 * YEAR,
            (_, Purpose::Ca { .. }) => 5 * YEAR,
            _ => YEAR,
        };
        Ok(self.now + usual)
    }

    fn end_of_copy(&self, original: &Original, occasion: Occasion) -> Result<SystemTime, Error> {
        let (start, end) = original.certificate.validity().into_inner();
        let span = end.duration_since(start).unwrap_or_default();
        match occasion {
            // The early start is part of the span, which would otherwise grow with each renewal.
            Occasion::Renewal if span > 2 * CLOCK_SKEW => {
                Ok(self.now + (span - CLOCK_SKEW).min(MAX_LIFETIME))
            }
            Occasion::Renewal => Ok(self.now + span.min(CLOCK_SKEW)),
            Occasion::CrossSigning if end > self.now => Ok(end),
            Occasion::CrossSigning => {
                Err(Fault::CaExpired(original.certificate.tbs().not_after).at(&original.path))
            }
        }
    }

    /// Those that were chosen, then the original's, then the usual ones: the first of each kind.
    pub(super) fn extensions(&self, key: &PublicKey) -> Result<Vec<Any>, Fault> {
        let is_in =
            |list: &[Extension], id: &[u8]| list.iter().any(|it| it.extn_id.as_bytes() == id);
        let mut kept = match &self.original {
            Some((original, occasion)) => original.extensions(*occasion, key),
            None => Vec::new(),
        };
        kept.retain(|old| !is_in(&self.chosen, old.id.as_bytes()));
        let mut usual = self.usual_extensions(key)?;
        if let Some(usage) = self.usage_of_new_key(key)? {
            usual.retain(|it| it.extn_id != KeyUsage::OID);
            usual.push(usage);
        }
        usual.retain(|new| !kept.iter().any(|old| old.id.is(new.extn_id)));
        let new = usual.iter().chain(&self.chosen).map(Any::encode_from);
        Ok((new.chain(kept.iter().map(encode))).collect::<der::Result<_>>()?)
    }

    /// Only those that RFC 5280 requires or TLS uses, since every handshake carries them.
    fn usual_extensions(&self, key: &PublicKey) -> Result<Vec<Extension>, Fault> {
        let algorithm = key.algorithm();
        let purposes = match self.purpose {
            Purpose::Ca { .. } if !algorithm.signs() => return Err(Fault::KemAsCa(algorithm)),
            Purpose::Ca { path_len } => return self.with_names(ca_extensions(key, path_len)?),
            _ if algorithm.is_stateful() => return Err(Fault::StatefulLeaf(algorithm)),
            Purpose::Server => vec![ID_KP_SERVER_AUTH],
            Purpose::Client => vec![ID_KP_CLIENT_AUTH],
            Purpose::ServerAndClient => vec![ID_KP_SERVER_AUTH, ID_KP_CLIENT_AUTH],
            Purpose::AsBefore => return Ok(Vec::new()),
        };
        let purposes = extension(&ExtendedKeyUsage(purposes))?;
        self.with_names(vec![leaf_usage(key)?, purposes])
    }

    /// A key that replaces another may sign just what that one could.
    fn usage_of_new_key(&self, key: &PublicKey) -> der::Result<Option<Extension>> {
        use KeyUsages::{CRLSign, DigitalSignature, KeyCertSign, NonRepudiation};
        let old = self.original.as_ref().map(|(it, _)| &it.certificate);
        let Some(old) = old.filter(|old| *old.key_info() != key.info) else {
            return Ok(None);
        };
        let signing = DigitalSignature | NonRepudiation | KeyCertSign | CRLSign;
        match old.extensions().usage.map(|usage| usage & signing) {
            Some(kept) if key.algorithm().signs() && !kept.is_empty() => {
                critical(&KeyUsage(kept)).map(Some)
            }
            _ if self.purpose == Purpose::AsBefore => leaf_usage(key).map(Some),
            _ => Ok(None),
        }
    }

    fn with_names(&self, mut extensions: Vec<Extension>) -> Result<Vec<Extension>, Fault> {
        extensions.extend(self.subject.extension()?);
        Ok(extensions)
    }
}

/// An ML-KEM key has keyEncipherment and nothing else (RFC 9935).
fn leaf_usage(key: &PublicKey) -> der::Result<Extension> {
    let usage = match key.algorithm().signs() {
        true => KeyUsages::DigitalSignature,
        false => KeyUsages::KeyEncipherment,
    };
    critical(&KeyUsage(usage.into()))
}

fn ca_extensions(key: &PublicKey, path_len: Option<u8>) -> der::Result<Vec<Extension>> {
    Ok(vec![
        critical(&BasicConstraints {
            ca: true,
            path_len_constraint: path_len,
        })?,
        critical(&KeyUsage(KeyUsages::KeyCertSign | KeyUsages::CRLSign))?,
        extension(&SubjectKeyIdentifier(key.id()?))?,
    ])
}

/// RFC 5280, section 4.2.1.13. An LDAP URL may leave out its host.
fn crl_url(text: &str) -> Result<GeneralName, Usage> {
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    let is_url = match &*scheme.to_ascii_lowercase() {
        "http" | "https" | "ftp" => !rest.is_empty() && !rest.starts_with('/'),
        "ldap" | "ldaps" => !rest.is_empty(),
        _ => false,
    };
    let url = Ia5String::new(text).ok();
    let url = url.filter(|_| is_url && is_plain(text));
    (url.map(GeneralName::UniformResourceIdentifier)).ok_or_else(|| Usage::CrlUrl(text.into()))
}

pub(super) fn extension<T: AssociatedOid + Encode>(value: &T) -> der::Result<Extension> {
    Ok(Extension {
        extn_id: T::OID,
        critical: false,
        extn_value: OctetString::new(value.to_der()?)?,
    })
}

pub(super) fn critical<T: AssociatedOid + Encode>(value: &T) -> der::Result<Extension> {
    Ok(Extension {
        critical: true,
        ..extension(value)?
    })
}

pub(super) fn check_lifetime(lifetime: Duration) -> Result<Duration, Usage> {
    let allowed = Duration::from_secs(1)..=MAX_LIFETIME;
    (allowed.contains(&lifetime))
        .then_some(lifetime)
        .ok_or(Usage::Lifetime)
}
