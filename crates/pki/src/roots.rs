//! The certificates that are trusted.
//!
//! rustls takes an anchor for a name and a key, whatever else its certificate says. So whether it
//! may sign, and when, is decided here.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rustls::pki_types::{CertificateDer, TrustAnchor, UnixTime};
use rustls::{CertificateError, DistinguishedName, OtherError, RootCertStore};

use crate::certificate::Certificate;
use crate::error::{Error, Problem};
use crate::input;

/// Well below the 64 KiB of an extension, and the limits that clients put on a message.
const MAX_ISSUERS_LEN: usize = 16 << 10;

/// A set of trusted certificates, never empty. Each is trusted as itself, and only the CAs among
/// them vouch for others.
#[derive(Clone, Debug)]
pub struct Roots(Vec<Root>);

#[derive(Clone, Debug)]
struct Root {
    certificate: Certificate,
    /// `None` if it may not sign certificates.
    anchor: Option<TrustAnchor<'static>>,
}

/// Why a CA vouches for nothing at some time.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
enum Lapse {
    #[error("its CA has expired")]
    Expired,
    #[error("its CA is not valid yet; check the clocks")]
    NotYet,
}

impl Root {
    fn new(certificate: Certificate) -> Result<Self, rustls::Error> {
        let mut store = RootCertStore::empty();
        store.add(certificate.der().clone())?;
        Ok(Self {
            anchor: store.roots.pop().filter(|_| certificate.may_issue()),
            certificate,
        })
    }

    fn lapse(&self, now: UnixTime) -> Option<Lapse> {
        let now = UNIX_EPOCH + Duration::from_secs(now.as_secs());
        match self.certificate.validity() {
            validity if now < *validity.start() => Some(Lapse::NotYet),
            validity if now > *validity.end() => Some(Lapse::Expired),
            _ => None,
        }
    }
}

impl Roots {
    /// Trusts every certificate in the file, and nothing else.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let certificates = input::read(path, Certificate::parse_all)?;
        let roots: Result<_, _> = certificates.into_iter().map(Root::new).collect();
        roots
            .map(Self)
            .map_err(|cause| Problem::UnusableCertificate(cause).at(path))
    }

    /// The operating system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    pub fn system() -> Result<Self, Error> {
        let found = rustls_native_certs::load_native_certs().certs;
        let usable = |der: &CertificateDer<'_>| Root::new(Certificate::from_der(der)?).ok();
        let roots: Vec<_> = found.iter().filter_map(usable).collect();
        if roots.is_empty() {
            return Err(Problem::NoSystemRoots.at(Path::new("trusted root certificates")));
        }
        Ok(Self(roots))
    }

    /// The CAs that are valid at present, as rustls's verifiers take them. There may be none.
    pub fn store(&self) -> Arc<RootCertStore> {
        self.anchors(UnixTime::now(), None)
    }

    /// The issuers of what is trusted, by which a client chooses among its certificates.
    /// If they are too many for a handshake there are none, which leaves the client free.
    pub fn issuers(&self) -> Vec<DistinguishedName> {
        let issuer = |root: &Root| match &root.anchor {
            Some(anchor) => Some(DistinguishedName::in_sequence(&anchor.subject)),
            None => root.certificate.issuer_der().map(Into::into),
        };
        let mut issuers: Vec<_> = self.0.iter().filter_map(issuer).collect();
        issuers.dedup_by(|a, b| a.as_ref() == b.as_ref());
        if issuers
            .iter()
            .map(|name| 2 + name.as_ref().len())
            .sum::<usize>()
            > MAX_ISSUERS_LEN
        {
            issuers.clear();
        }
        issuers
    }

    /// Accepts `leaf` if it is one of these certificates and within its dates, or if `find_path`
    /// leads from it to a CA that is. The caller checks its name, and the proof of its key.
    ///
    /// `find_path` never gets an empty store, and gets only the intermediates that may issue:
    /// rustls does not look at their key usage (RFC 5280, section 6.1.4 n).
    pub fn verify(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
        find_path: impl Fn(Arc<RootCertStore>, &[CertificateDer<'_>]) -> Result<(), rustls::Error>,
    ) -> Result<(), rustls::Error> {
        if let Some(pin) = self.0.iter().find(|root| root.certificate.der() == leaf) {
            return match pin.lapse(now) {
                Some(Lapse::Expired) => Err(CertificateError::Expired.into()),
                Some(Lapse::NotYet) => Err(CertificateError::NotValidYet.into()),
                None => Ok(()),
            };
        }
        let may_issue =
            |der: &&CertificateDer<'_>| Certificate::from_der(der).is_none_or(|ca| ca.may_issue());
        let intermediates: Vec<_> = intermediates.iter().filter(may_issue).cloned().collect();
        let path_to = |lapse| match self.anchors(now, lapse) {
            anchors if anchors.is_empty() => Err(CertificateError::UnknownIssuer.into()),
            anchors => find_path(anchors, &intermediates),
        };
        path_to(None).map_err(|error| {
            // The CAs that are out of date serve only to explain the refusal.
            let mut lapses = [Lapse::Expired, Lapse::NotYet].into_iter();
            match lapses.find(|&lapse| path_to(Some(lapse)).is_ok()) {
                Some(lapse) => CertificateError::Other(OtherError(Arc::new(lapse))).into(),
                None => error,
            }
        })
    }

    fn anchors(&self, now: UnixTime, lapse: Option<Lapse>) -> Arc<RootCertStore> {
        let roots = self.0.iter().filter(|root| root.lapse(now) == lapse);
        Arc::new(roots.filter_map(|root| root.anchor.clone()).collect())
    }
}
