//! The certificates that are trusted.

use std::path::Path;
use std::time::SystemTime;

use der::asn1::AnyRef;
use der::{Encode, Tag};
use rustls_pki_types::{CertificateDer, TrustAnchor};

use crate::certificate::Certificate;
use crate::error::{Error, Problem};
use crate::input::Contents;

/// Well below the 64 KiB of an extension, and the limits that clients put on a message.
const MAX_ISSUERS_LEN: usize = 16 << 10;

/// A set of trusted certificates, never empty. Each is trusted as itself, and only the CAs among
/// them vouch for others. A [`Policy`](crate::Policy) applies it.
#[derive(Clone, Debug)]
pub struct Roots {
    certificates: Vec<Certificate>,
    allows_experimental: bool,
}

impl Roots {
    /// Trusts every certificate in the file, and nothing else. Experimental algorithms are accepted
    /// under them.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&Contents::read(path)?)
    }

    /// The same, from memory.
    pub fn parse(contents: &Contents) -> Result<Self, Error> {
        let (path, certificates) = (contents.path(), contents.parse(Certificate::parse_all)?);
        for certificate in &certificates {
            let anchor = webpki::anchor_from_trusted_cert(certificate.der());
            anchor.map_err(|cause| Problem::UnusableCertificate(cause).at(path))?;
        }
        Ok(Self {
            certificates,
            allows_experimental: true,
        })
    }

    /// Trusts `certificate` alone, as if a file held it.
    pub fn only(certificate: Certificate) -> Self {
        Self {
            certificates: vec![certificate],
            allows_experimental: true,
        }
    }

    /// The operating system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    pub fn system() -> Result<Self, Error> {
        let found = rustls_native_certs::load_native_certs().certs;
        let usable = |der: &CertificateDer<'_>| {
            webpki::anchor_from_trusted_cert(der).ok()?;
            Certificate::from_der(der)
        };
        let certificates: Vec<_> = found.iter().filter_map(usable).collect();
        if certificates.is_empty() {
            return Err(Problem::NoSystemRoots.at(Path::new("trusted root certificates")));
        }
        Ok(Self {
            certificates,
            allows_experimental: false,
        })
    }

    /// Whether paths from these roots may use Falcon, XMSS and NTRU.
    pub(crate) fn allows_experimental(&self) -> bool {
        self.allows_experimental
    }

    /// The CAs that are valid at present, as rustls's verifiers take them. There may be none.
    #[doc(hidden)]
    pub fn anchors(&self) -> impl Iterator<Item = TrustAnchor<'static>> {
        let now = SystemTime::now();
        let is_usable =
            move |root: &&Certificate| root.may_issue() && root.validity().contains(&now);
        let usable = self.certificates.iter().filter(is_usable);
        usable.filter_map(|root| {
            Some(
                webpki::anchor_from_trusted_cert(root.der())
                    .ok()?
                    .to_owned(),
            )
        })
    }

    /// The issuers of what is trusted, by which a client chooses among its certificates.
    /// If they are too many for a handshake there are none, which leaves the client free.
    pub(crate) fn issuers(&self) -> Vec<Vec<u8>> {
        let issuer = |root: &Certificate| match webpki::anchor_from_trusted_cert(root.der()) {
            Ok(anchor) if root.may_issue() => AnyRef::new(Tag::Sequence, &anchor.subject)
                .ok()?
                .to_der()
                .ok(),
            _ => root.issuer_der(),
        };
        let mut issuers: Vec<_> = self.certificates.iter().filter_map(issuer).collect();
        issuers.dedup();
        let lengths = issuers.iter().map(|name| 2 + name.len());
        if lengths.sum::<usize>() > MAX_ISSUERS_LEN {
            issuers.clear();
        }
        issuers
    }

    pub(crate) fn contains(&self, certificate: &Certificate) -> bool {
        self.certificates.contains(certificate)
    }

    /// All of them.
    #[doc(hidden)]
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    /// Those with the name of `child`'s issuer, the likeliest first.
    pub(crate) fn issuers_of(&self, child: &Certificate) -> impl Iterator<Item = &Certificate> {
        let mut named: Vec<_> = (self.certificates.iter())
            .filter(|root| root.names_issuer_of(child))
            .collect();
        if named.len() > 1 {
            named.sort_by_cached_key(|root| !root.has_key_id_for(child));
        }
        named.into_iter()
    }
}

#[cfg(all(test, feature = "falcon"))]
mod tests {
    use std::time::UNIX_EPOCH;

    use kemlane_crypto::{Presented, Verifier};
    use kemlane_suite::{Kem, Signature};

    use super::*;
    use crate::ca::{Profile, write_chain};
    use crate::{Chain, Policy};

    #[test]
    fn the_systems_roots_admit_no_experimental_leaf() {
        let falcon = Signature::by_name("Falcon-512").unwrap();
        let kems = (Kem::all().iter()).map(|kem| (kem.name(), kem.is_experimental()));
        for (name, is_experimental) in kems.chain([(falcon.name(), true)]) {
            let (dir, hosts) = (tempfile::tempdir().unwrap(), ["a".parse().unwrap()]);
            let profile = Profile::new(&format!("K:{name}:D:D"), "1".parse().unwrap()).unwrap();
            write_chain(&profile, &hosts, dir.path(), SystemTime::now(), &|_, _| ()).unwrap();
            let chain = Chain::read(&dir.path().join("server.pem")).unwrap();
            let server = chain.identity(()).unwrap();

            let mut roots = Roots::read(&dir.path().join("root.pem")).unwrap();
            roots.allows_experimental = false;
            let policy = Policy::new(roots, &[]).unwrap();
            assert_eq!(
                policy.schemes().contains(&server.schemes()[0]),
                !is_experimental
            );
            match policy.verify_chain(&Presented::new(
                server.chain(),
                Some("a"),
                UNIX_EPOCH.elapsed().unwrap(),
            )) {
                Ok(_) => assert!(!is_experimental, "{name}"),
                Err(rejection) => {
                    let reason = rejection.reason.to_string();
                    assert!(
                        is_experimental && reason.contains("is experimental"),
                        "{reason}"
                    );
                }
            }
        }
    }
}
