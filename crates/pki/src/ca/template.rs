//! What a certificate is to say, and the extensions that say it.

use std::time::{Duration, SystemTime};

use der::Encode;
use der::asn1::OctetString;
use der::oid::AssociatedOid;
use der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages, SubjectKeyIdentifier,
};

use super::error::{Error, Fault, Usage};
use super::{PublicKey, Subject};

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
}

/// All that a certificate says, but for its key and its issuer.
#[derive(Clone, Debug)]
pub struct Template {
    pub(super) subject: Subject,
    pub(super) purpose: Purpose,
    pub(super) now: SystemTime,
    pub(super) lifetime: Option<Duration>,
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
            }),
        }
    }

    /// Asks for exactly this lifetime. An issuer that would expire sooner refuses.
    pub fn with_lifetime(mut self, lifetime: Duration) -> Result<Self, Error> {
        self.lifetime = Some(check_lifetime(lifetime)?);
        Ok(self)
    }

    pub(super) fn end(&self, is_root: bool) -> SystemTime {
        let years = match self.purpose {
            _ if is_root => 10,
            Purpose::Ca { .. } => 5,
            _ => 1,
        };
        self.now + self.lifetime.unwrap_or(years * YEAR)
    }

    /// Only those that RFC 5280 requires or TLS uses, since every handshake carries them.
    pub(super) fn extensions(&self, key: &PublicKey) -> Result<Vec<Extension>, Fault> {
        let algorithm = key.algorithm();
        let purposes = match self.purpose {
            Purpose::Ca { .. } if !algorithm.signs() => return Err(Fault::KemAsCa(algorithm)),
            Purpose::Ca { path_len } => return self.with_names(ca_extensions(key, path_len)?),
            _ if algorithm.is_stateful() => return Err(Fault::StatefulLeaf(algorithm)),
            Purpose::Server => vec![ID_KP_SERVER_AUTH],
            Purpose::Client => vec![ID_KP_CLIENT_AUTH],
            Purpose::ServerAndClient => vec![ID_KP_SERVER_AUTH, ID_KP_CLIENT_AUTH],
        };
        // An ML-KEM key has keyEncipherment and nothing else (RFC 9935).
        let usage = match algorithm.signs() {
            true => KeyUsages::DigitalSignature,
            false => KeyUsages::KeyEncipherment,
        };
        self.with_names(vec![
            critical(&KeyUsage(usage.into()))?,
            extension(&ExtendedKeyUsage(purposes))?,
        ])
    }

    fn with_names(&self, mut extensions: Vec<Extension>) -> Result<Vec<Extension>, Fault> {
        extensions.extend(self.subject.extension()?);
        Ok(extensions)
    }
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

pub(super) fn extension<T: AssociatedOid + Encode>(value: &T) -> der::Result<Extension> {
    Ok(Extension {
        extn_id: T::OID,
        critical: false,
        extn_value: OctetString::new(value.to_der()?)?,
    })
}

fn critical<T: AssociatedOid + Encode>(value: &T) -> der::Result<Extension> {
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
