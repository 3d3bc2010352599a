//! Which certificate failed, and why.

use std::fmt;

use kemlane_suite::{Kem, Signature};

use super::Peer;
use super::chain::{Link, MAX_CHAIN_LEN, shorten};
use super::name_constraints::{Breach, MAX_COMPARISONS};
use super::rules::MAX_CERTIFICATE_LEN;
use super::search::MAX_PATH_LEN;
use crate::signed::Flaw;
use crate::{Certificate, Roots};

/// Why a chain was not accepted. It quotes the certificates: escape it before showing it.
#[derive(Clone, Debug)]
pub struct Refusal {
    culprit: String,
    reason: Box<Reason>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.culprit, self.reason)
    }
}

impl std::error::Error for Refusal {}

/// The kind of a [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalKind {
    /// No path leads to a trusted certificate.
    UnknownIssuer,
    /// An issuer has no right to issue.
    Issuer,
    /// A signature does not verify.
    Signature,
    /// A certificate has expired, or is not valid yet.
    Dates,
    /// A CRL names a certificate.
    Revoked,
    /// The leaf has alternative names, but not the one demanded.
    Host,
    /// A key may not be used in this way.
    Usage,
    /// A CA on the path has no CRL.
    MissingCrl,
    /// A CRL is out of date or badly signed. A fresh one may cure that.
    BadCrl,
    /// The leaf is not the pinned certificate.
    NotPinned,
    /// Anything else.
    Other,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Reason {
    #[error("is malformed")]
    Malformed,
    #[error("is beyond the limit of {MAX_CHAIN_LEN} certificates in a chain")]
    ChainTooLong,
    #[error("has {0} bytes, and the limit is {MAX_CERTIFICATE_LEN}")]
    TooLarge(usize),
    #[error("{0}")]
    Unusable(String),

    #[error(
        "is not from a trusted CA, or lacks its intermediate certificate: nothing is known of its \
         issuer, {0}"
    )]
    NoIssuer(String),
    #[error("is not from a trusted CA: it is self-signed, and is not trusted itself{0}")]
    UntrustedRoot(String),
    #[error("has no path to a trusted CA within the limit of {MAX_PATH_LEN} certificates")]
    TooDeep,
    #[error("has too many possible issuers to try; leave the spare ones out of the chain")]
    TooManyPaths,

    #[error(
        "has a bad signature: it is damaged, or is not signed by the key of {0}, but by another of \
         that name"
    )]
    BadSignature(String),
    #[error("has a signature that cannot be checked: {0}")]
    UncheckedSignature(String),
    #[error("is signed with {0}, which is not supported")]
    UnsupportedSignature(String),
    #[error("uses {0}, which is experimental and so is not accepted under the system's roots")]
    Experimental(&'static str),
    #[error("has a key ({0}) that is not supported in a handshake")]
    UnsupportedKey(String),
    #[error("is not the pinned certificate")]
    NotPinned,

    #[error("has expired: it was valid until {0}")]
    Expired(String),
    #[error("is not valid yet: it starts at {0}; check the clocks")]
    NotYetValid(String),

    #[error("is not a CA (it lacks CA:TRUE), so it cannot issue certificates")]
    NotCa,
    #[error("may not issue certificates: its key usage lacks keyCertSign")]
    MayNotIssue,
    #[error("has a path length limit of {limit} CAs below it, and this chain has {cas_below}")]
    PathLength { limit: u8, cas_below: usize },
    #[error("has a key that is known to be untrustworthy")]
    Distrusted,
    #[error("has a name, {name}, that {breach} the name constraints of {ca}")]
    NameConstraint {
        name: String,
        breach: Breach,
        ca: String,
    },
    #[error(
        "has too many names for the name constraints of {0}: the limit is {MAX_COMPARISONS} \
         comparisons in a path"
    )]
    TooManyNames(String),
    #[error("has no certificate policy that holds along its path, and {0} requires one")]
    NoPolicy(String),
    #[error("maps a policy to or from anyPolicy, which is not allowed")]
    MapsAnyPolicy,

    #[error("is a CA, which cannot stand as a server or a client unless it is trusted itself")]
    CaAsLeaf,
    #[error("is not for {0}: its extended key usage lists other purposes")]
    Purpose(&'static str),
    #[error("may not sign a handshake: its key usage lacks digitalSignature")]
    MayNotSign,
    #[error("has a KEM key ({0}) with a signing key usage; only keyEncipherment is allowed")]
    KemSigns(&'static Kem),
    #[error("has a KEM key ({0}) whose key usage is not keyEncipherment alone")]
    KemUsage(&'static Kem),
    #[error("has a key ({0}) that cannot be used: {1}")]
    BadKey(&'static str, String),
    #[error("has a signature key ({0}) whose key usage is not for signing alone")]
    SignerUsage(&'static Signature),
    #[error("is not a CA, and {0} keys are for CAs only")]
    ForCasOnly(&'static Signature),

    #[error("has no subjectAltName, and a common name alone is not accepted")]
    NoAlternativeName,
    #[error("is not valid for the name {host}; its names are {names}")]
    WrongHost { host: String, names: String },

    #[error("was revoked at {time}, says {crl}")]
    Revoked { time: String, crl: String },
    #[error("cannot be checked for revocation: the CRL in {crl} {fault}")]
    BadCrl { crl: String, fault: String },
    #[error("cannot be checked for revocation: no CRL covers it; it needs that of its issuer, {0}")]
    NoCrl(String),
}

impl Refusal {
    /// Its kind.
    pub fn kind(&self) -> RefusalKind {
        use Reason::*;
        match *self.reason {
            NoIssuer(_) | UntrustedRoot(_) => RefusalKind::UnknownIssuer,
            NotCa | MayNotIssue | PathLength { .. } => RefusalKind::Issuer,
            BadSignature(_) => RefusalKind::Signature,
            Expired(_) | NotYetValid(_) => RefusalKind::Dates,
            Revoked { .. } => RefusalKind::Revoked,
            NoCrl(_) => RefusalKind::MissingCrl,
            BadCrl { .. } => RefusalKind::BadCrl,
            NotPinned => RefusalKind::NotPinned,
            WrongHost { .. } => RefusalKind::Host,
            CaAsLeaf | Purpose(_) | MayNotSign | KemSigns(_) | KemUsage(_) | SignerUsage(_)
            | ForCasOnly(_) | UnsupportedKey(_) => RefusalKind::Usage,
            _ => RefusalKind::Other,
        }
    }

    pub(crate) fn is_early(&self) -> bool {
        matches!(*self.reason, Reason::NotYetValid(_))
    }

    pub(crate) fn malformed(position: usize) -> Self {
        Self::new(format_args!("certificate {position}"), Reason::Malformed)
    }

    pub(crate) fn chain_too_long() -> Self {
        let culprit = format_args!("certificate {}", MAX_CHAIN_LEN + 1);
        Self::new(culprit, Reason::ChainTooLong)
    }

    fn new(culprit: impl fmt::Display, reason: Reason) -> Self {
        Self {
            culprit: culprit.to_string(),
            reason: Box::new(reason),
        }
    }
}

impl Link<'_> {
    pub(super) fn refuse(self, reason: Reason) -> Refusal {
        Refusal::new(self, reason)
    }
}

impl Reason {
    pub(super) fn no_issuer(certificate: &Certificate, roots: &Roots) -> Self {
        let remark = roots.unread().map(|it| format!("; {it}"));
        let remark = remark.unwrap_or_default();
        if certificate.is_self_issued() && !certificate.names_other_key_than(certificate) {
            Self::UntrustedRoot(remark)
        } else {
            Self::NoIssuer(shorten(certificate.issuer()) + &remark)
        }
    }

    pub(super) fn signature(flaw: Flaw, issuer: &Certificate) -> Self {
        match flaw {
            Flaw::Invalid => Self::BadSignature(shorten(issuer.subject())),
            Flaw::Unsupported(algorithm) => Self::UnsupportedSignature(shorten(algorithm)),
            Flaw::Experimental(row) => Self::Experimental(row.name()),
            Flaw::Unchecked(obstacle) => Self::UncheckedSignature(obstacle),
        }
    }

    pub(super) fn purpose(peer: Option<Peer>) -> Self {
        Self::Purpose(match peer {
            Some(Peer::Server) => "a TLS server",
            Some(Peer::Client) => "a TLS client",
            None => "a TLS server or client",
        })
    }

    pub(super) fn wrong_host(host: &str, leaf: &Certificate) -> Self {
        if !leaf.has_alternative_names() {
            return Self::NoAlternativeName;
        }
        Self::WrongHost {
            host: host.into(),
            names: shorten(leaf.name_list()),
        }
    }
}
