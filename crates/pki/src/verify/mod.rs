//! Deciding whether a chain is trusted: one policy, for files and for peers.
//!
//! [`search`] lists the paths that the names allow. Each goes through [`rules`], then rustls-webpki,
//! then [`revocation`]. rustls-webpki has the last word on an end entity's path. The rules add what
//! it leaves out, and repeat a little of it because it does not tell which certificate failed.

mod batch;
mod chain;
mod crl;
mod handshake;
mod outlook;
mod pin;
mod refusal;
mod renewal;
mod revocation;
mod rules;
mod search;

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use rustls_pki_types::{ServerName, UnixTime};
use webpki::{Cert, EndEntityCert, KeyUsage, VerifiedPath};

use self::batch::Batch;
pub use self::chain::{Chain, Link};
pub(crate) use self::crl::Crl;
pub use self::outlook::CrlInUse;
pub use self::pin::PinnedCertificate;
use self::refusal::Reason;
pub use self::refusal::{Refusal, RefusalKind};
use self::revocation::{Listed, Lists};
pub(crate) use self::{rules::MAX_CERTIFICATE_LEN, search::MAX_PATH_LEN};

use crate::schemes::Schemes;
use crate::signed::{Algorithms, Flaw, Signed};
use crate::{Certificate, Contents, Error, Roots};

/// The end of a TLS connection that a certificate must be fit for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Peer {
    /// It needs serverAuth, if it lists purposes.
    Server,
    /// It needs clientAuth, if it lists purposes.
    Client,
}

/// What a chain must be good for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Demand {
    /// The moment at which it must be valid.
    pub time: SystemTime,
    /// Without one, a server's or a client's certificate will do, or a CA's if there is no host.
    pub peer: Option<Peer>,
    /// A name that it must bear.
    pub host: Option<ServerName<'static>>,
}

impl Demand {
    /// Any certificate that is valid at `time`.
    pub fn at(time: SystemTime) -> Self {
        Self {
            time,
            peer: None,
            host: None,
        }
    }

    fn takes_a_ca(&self) -> bool {
        self.peer.is_none() && self.host.is_none()
    }
}

/// Who is trusted, and who has been revoked.
#[derive(Debug)]
pub struct Policy {
    roots: Roots,
    /// With `None`, revocation is not checked.
    crls: Option<Lists>,
    /// The CAs that peers have come from, each with its path.
    peers_issuers: Mutex<Vec<Chain>>,
    algorithms: Algorithms<'static>,
    schemes: Schemes,
    /// Only a server asks for them, so a client does not encode all the system's roots.
    authorities: OnceLock<Vec<Vec<u8>>>,
}

/// Evidence that a chain was accepted. Its holder has yet to prove that it has the key.
#[derive(Debug)]
pub struct Verified<'a> {
    path: Vec<Link<'a>>,
    without_crl: Vec<Link<'a>>,
}

impl<'a> Verified<'a> {
    /// From the leaf to the trusted certificate. A pin is both.
    pub fn path(&self) -> &[Link<'a>] {
        &self.path
    }

    /// The certificates that no CRL covers: those of [exempt](Policy::exempting) CAs, and a trusted
    /// one whose issuer is not trusted. Empty if no CRL was given.
    pub fn without_crl(&self) -> &[Link<'a>] {
        &self.without_crl
    }
}

impl Policy {
    /// Trusts `roots`, and enforces every CRL in `crl_files`. Once there is one, every CA on a path
    /// needs its own.
    pub fn new(roots: Roots, crl_files: &[PathBuf]) -> Result<Self, Error> {
        let files: Result<Vec<_>, _> = crl_files.iter().map(|it| Contents::read(it)).collect();
        Self::parse(roots, &files?)
    }

    /// The same, from memory.
    pub fn parse(roots: Roots, crl_files: &[Contents]) -> Result<Self, Error> {
        let mut policy = Self::trusting(roots);
        for file in crl_files {
            for crl in Crl::parse_all(file)? {
                policy.authenticate(&crl, &[])?;
                policy.crls.get_or_insert_default().given.push(Listed {
                    crl: crl.into(),
                    reserves: Vec::new(),
                });
            }
        }
        Ok(policy)
    }

    /// Lets these CAs do without a CRL. Each is named by its subject, as in `CN=Root,O=Example`, or
    /// by its common name. A CRL that such a CA has is still enforced.
    pub fn exempting(mut self, cas: &[String]) -> Self {
        if let Some(lists) = &mut self.crls {
            lists.exempt.extend_from_slice(cas);
        }
        self
    }

    fn trusting(roots: Roots) -> Self {
        Self {
            algorithms: Algorithms::new(roots.allows_experimental()),
            schemes: Schemes::new(roots.allows_experimental()),
            authorities: OnceLock::new(),
            roots,
            crls: None,
            peers_issuers: Mutex::default(),
        }
    }

    /// Whether it accepts the experimental algorithms.
    #[doc(hidden)]
    pub fn allows_experimental(&self) -> bool {
        self.roots.allows_experimental()
    }

    /// Accepts `chain` if its leaf is trusted itself, or if some path leads from it to a trusted CA.
    pub fn verify<'a>(
        &'a self,
        chain: &'a Chain,
        demand: &Demand,
    ) -> Result<Verified<'a>, Refusal> {
        let leaf = chain.leaf();
        let (paths, dead_end) = search::paths(chain, &self.roots);
        let is_pin = self.roots.contains(leaf.certificate());
        let pin = is_pin.then(|| vec![leaf]);
        let paths = Vec::from_iter(pin.into_iter().chain(paths));
        let batch = Batch::verify(&paths);
        let rows = batch.rows();
        let algorithms = &self.algorithms.preferring(&rows);

        // Several CAs may share a name. Only a path whose signatures hold can explain a refusal.
        let (mut genuine, mut forged) = (None, None);
        for path in paths {
            let refusal = match self.accept(&path, demand, algorithms) {
                Ok(without_crl) => return Ok(Verified { path, without_crl }),
                Err(refusal) => refusal,
            };
            match signatures(&path, algorithms) {
                Ok(()) if path.len() == 1 => return Err(refusal),
                Ok(()) => genuine.get_or_insert(refusal),
                Err(refusal) => forged.get_or_insert(refusal),
            };
        }
        Err(genuine.or(forged).unwrap_or(dead_end))
    }

    fn accept<'a>(
        &self,
        path: &[Link<'a>],
        demand: &Demand,
        algorithms: &Algorithms,
    ) -> Result<Vec<Link<'a>>, Refusal> {
        let leaf = path[0];
        let peer = rules::check(path, demand, self.roots.allows_experimental())?;
        match peer {
            Some(peer) if path.len() > 1 => ask_webpki(path, peer, demand.time, algorithms)?,
            _ => signatures(path, algorithms)?,
        }
        if let Some(host) = &demand.host {
            let parsed = rules::parse(leaf)?;
            parsed
                .verify_is_valid_for_subject_name(host)
                .map_err(|_| leaf.refuse(Reason::wrong_host(&host.to_str(), leaf.certificate())))?;
        }
        revocation::check(self, path, demand.time)
    }
}

/// From the top down, so that a stranger's path costs one check. A trusted certificate's own
/// signature counts only if it is the leaf, and claims to have signed itself.
fn signatures(path: &[Link<'_>], algorithms: &Algorithms) -> Result<(), Refusal> {
    let check = |link: Link<'_>, issuer: &Certificate| {
        let checked = check_signature(link.certificate(), issuer, algorithms);
        checked.map_err(|flaw| link.refuse(Reason::signature(flaw, issuer)))
    };
    match path {
        [pin] if pin.certificate().is_self_issued() => check(*pin, pin.certificate()),
        _ => (path.windows(2).rev()).try_for_each(|pair| check(pair[0], pair[1].certificate())),
    }
}

fn check_signature(
    certificate: &Certificate,
    issuer: &Certificate,
    algorithms: &Algorithms,
) -> Result<(), Flaw> {
    Signed::split(certificate.der())?.verify(issuer.key_info(), algorithms)
}

fn ask_webpki(
    path: &[Link<'_>],
    peer: Peer,
    time: SystemTime,
    algorithms: &Algorithms,
) -> Result<(), Refusal> {
    let (leaf, top) = (path[0], path[path.len() - 1]);
    let anchors = [webpki::anchor_from_trusted_cert(top.certificate().der())
        .map_err(|error| top.refuse(Reason::from_webpki(error)))?];
    let between = path[1..path.len() - 1].iter();
    let between: Vec<_> = between.map(|ca| ca.certificate().der().clone()).collect();
    let usage = match peer {
        Peer::Server => KeyUsage::server_auth(),
        Peer::Client => KeyUsage::client_auth(),
    };
    let time = UnixTime::since_unix_epoch(time.duration_since(UNIX_EPOCH).unwrap_or_default());
    // It takes `between` for a pool. A shorter path would leave some of ours unverified, and
    // revocation goes by ours.
    let is_ours = |found: &VerifiedPath<'_>| {
        let found = found.intermediate_certificates().map(Cert::der);
        let is_same = found.eq(between.iter().cloned());
        is_same.then_some(()).ok_or(webpki::Error::UnknownIssuer)
    };
    let verdict = EndEntityCert::try_from(leaf.certificate().der()).and_then(|parsed| {
        parsed
            .verify_for_usage(
                algorithms.as_slice(),
                &anchors,
                &between,
                time,
                usage,
                None,
                Some(&is_ours),
            )
            .map(drop)
    });
    verdict.map_err(|error| match error {
        webpki::Error::NameConstraintViolation => leaf.refuse(Reason::name_constraints(&path[1..])),
        error => leaf.refuse(Reason::from_webpki(error)),
    })
}
