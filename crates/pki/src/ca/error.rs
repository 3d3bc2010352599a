//! Why something could not be made.

use std::fmt;
use std::path::{Path, PathBuf};

use super::KeyAlgorithm;
use crate::error::Problem;
use crate::input::MAX_FILE_MIB;
use crate::signed::Flaw;
use crate::verify::{MAX_CERTIFICATE_LEN, MAX_PATH_LEN};
use crate::x509::{Time, Unusable};
use crate::{Name, Refusal, input};

/// Why a key, a request, a certificate or a revocation list could not be made.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    path: Option<PathBuf>,
    fault: Box<Fault>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    File(#[from] crate::Error),
    #[error(transparent)]
    Problem(#[from] Problem),
    #[error(transparent)]
    Suite(#[from] kemlane_suite::Error),
    #[cfg(feature = "xmss")]
    #[error(transparent)]
    XmssFile(#[from] kemlane_xmss::KeyFileError),
    #[cfg(feature = "xmss")]
    #[error(
        "{0}. To go on with this one, make sure that no other copy can sign, and run `kemlane cert \
         xmss skip` with a --count of {1}, plus all that any copy may have signed after that"
    )]
    SpentIndex(kemlane_xmss::KeyFileError, u64),
    #[cfg(feature = "xmss")]
    #[error(transparent)]
    XmssKey(#[from] kemlane_xmss::Error),
    #[error("cannot encode or decode ASN.1: {0}")]
    Encoding(#[from] der::Error),
    #[error("the operating system gave no random bytes: {0}")]
    Randomness(#[from] getrandom::Error),
    #[error("already exists; choose another folder, or remove the old chain")]
    ChainExists,
    #[error("is not a folder; name a new folder, or one that holds no chain")]
    NotFolder,

    #[error(
        "holds an {0} key, which cannot sign, and so can be no CA and make no request; \
         give its public key to `kemlane cert issue --pub`"
    )]
    KemCannotSign(&'static str),
    #[error("the key's algorithm (OID {0}) or curve is not supported; make another with `keygen`")]
    UnknownKey(der::oid::ObjectIdentifier),
    #[error("the RSA key has {0} bits; make one of 2048 to 8192")]
    RsaSize(usize),
    #[error("is not a KEM key, so it can prove itself: make a request with `kemlane cert csr`")]
    NeedsRequest,
    #[error("its signature is wrong; the request was changed, or made with another key")]
    RequestSignature,
    #[error(
        "is signed with an algorithm ({0}) that is not accepted; \
         sign it again, with SHA-256 or better"
    )]
    SignatureAlgorithm(String),
    #[error("has a signature that cannot be checked: {0}")]
    UncheckedSignature(String),
    #[error("{0}; to replace the request's names, give --name or --subject")]
    RequestNames(Usage),
    #[error("{0}; give --name or --subject instead of --cert")]
    FoundNames(Usage),

    #[error("is not a CA's certificate; issue one with --purpose ca")]
    NotCa,
    #[error("the CA's key usage lacks {0}; use another CA, or issue its certificate again")]
    MissingUsage(&'static str),
    #[error("the CA expired at {0}; have it renewed with `kemlane cert renew`")]
    CaExpired(Time),
    #[error("the CA is not valid before {0}; check the clock")]
    CaNotYetValid(Time),
    #[error("the CA expires at {0}, before the certificate would; give a shorter --lifetime")]
    OutlivesCa(Time),
    #[error("the CA's path length allows no CA below it; issue from a CA higher up")]
    NoRoomForCa,
    #[error("the CA's path length allows a --path-len of at most {0}")]
    PathTooLong(u8),
    #[error("the CA ({0}) {1}, so no verifier would accept it; issue its certificate again")]
    UnusableCa(String, Unusable),
    #[error(
        "nothing was signed, as verifiers would refuse it: {0}; ask for names within them, or \
         issue from another CA"
    )]
    Constrained(Refusal),
    #[error("the subject is the CA's own, or that of a CA above it; give another --subject")]
    SubjectOfCa,
    #[error("the key is the CA's own; make another with `kemlane cert keygen`")]
    KeyOfCa,
    #[error(
        "the certificate would have {0} bytes or more, and verifiers read {MAX_CERTIFICATE_LEN} at \
         most; give fewer or shorter names"
    )]
    LargeCertificate(usize),
    #[error(
        "the path to the root would have {0} certificates, and verifiers take {MAX_PATH_LEN} at \
         most; issue from a CA higher up"
    )]
    DeepChain(usize),
    #[error("an {0} key cannot sign, so it cannot be a CA's; choose --purpose server or client")]
    KemAsCa(KeyAlgorithm),
    #[error("{0} is stateful, so it serves only in a CA; choose --purpose ca, or another key")]
    StatefulLeaf(KeyAlgorithm),

    #[error("{0}, so it cannot be copied; issue a new one from a request")]
    Unusable(Unusable),
    #[error("is not a CA's certificate; to move it to this CA, issue a new one from a request")]
    CrossSignsLeaf,
    #[error("names itself as its issuer, but its own signature is wrong; get the root again")]
    RootSignature,
    #[error("has been revoked, so it is not copied; issue a new one from a request")]
    CopiesRevoked,
    #[error("is a root, which keeps its key; make a new root, and cross-sign that")]
    RekeysRoot,
    #[error("is a leaf with its CA's own subject; issue a new one, with another --subject")]
    LeafNamedAsCa,
    #[error("the key was revoked as compromised, in certificate {0}; certify a new key")]
    CompromisedKey(String),

    #[error("is not an ordinary file, so the CA's record has no place beside it; give --record")]
    NoPlaceForRecord,
    #[error("{0}; to keep the CA's record elsewhere, give --record")]
    UnwritableRecord(crate::Error),
    #[error("there is no record here; `kemlane cert issue` keeps one beside --ca, or at --record")]
    NoRecord,
    #[error(
        r#"is not a CA's record, which is UTF-8 and starts with {{"kemlane-record":1}}; give another --record"#
    )]
    NotRecord,
    #[error("is a record of version {0}, which is not supported; use a newer Kemlane")]
    RecordVersion(u32),
    #[error("the record is damaged ({0}); mend that line, or restore the file")]
    BadRecord(serde_json::Error),
    #[error("the record is damaged ({0:?} is no serial number); mend it, or restore the file")]
    RecordedSerial(String),
    #[error("a record holds at most {0} MiB; move this one away, and a new one is begun")]
    LargeRecord(u64),
    #[error("the certificate is written, but the record shows it as unconfirmed: {0}")]
    Unconfirmed(Error),
    #[error(
        "shows no unexpired certificate from this CA with the name {0}, so nothing was revoked; \
         see `kemlane cert list`, or give --cert or --serial"
    )]
    NameNotRecorded(Name),

    #[error("was not issued by this CA, but by {0}; give that CA as --ca")]
    OtherIssuer(String),
    #[error("bears this CA's name, but not its signature; it is damaged, or another CA's")]
    NotOurSignature,
    #[error("is the root itself, which no list can revoke; remove it wherever it is trusted")]
    RevokesRoot,
    #[error("is a delta or partial list (critical extension {0}); give the CA's complete list")]
    PartialCrl(der::oid::ObjectIdentifier),
    #[error("holds more than the list, and would lose it; keep the list in a file of its own")]
    CrlNotAlone,
    #[error("its CRL number cannot rise further; start a list in a new file")]
    CrlNumber,
    #[error(
        "would grow to {0} bytes, and the limit for a file is {MAX_FILE_MIB} MiB, so nothing was \
         revoked; {1}"
    )]
    LargeCrl(usize, &'static str),
    #[error(
        "is missing, but this CA has written list number {0} there, and a new list would revoke \
         none of what that did; restore it, from a server if need be, or delete {lock} to start afresh",
        lock = .1.display()
    )]
    LostCrl(u128, PathBuf),
    #[error(
        "is older than list number {0}, which this CA has written there, and may lack revocations; \
         restore that one, or delete {lock} to go on from this one",
        lock = .1.display()
    )]
    OlderCrl(u128, PathBuf),
    #[error("another process has held this lock for {0} seconds; try again when it has finished")]
    Locked(u64),
}

/// What is wrong whatever the files hold.
#[derive(Debug, thiserror::Error)]
pub(super) enum Usage {
    #[error("the level must be 1, 3 or 5")]
    Level,
    #[error(
        "a profile has four parts (key exchange, leaf, intermediate, root), and may add two \
         (client, client's CA), as in KDDD, KDFF-DF or X25519MLKEM768:ML-DSA-65:D:D"
    )]
    ProfileShape,
    #[error("{0:?} is not a letter of a profile; choose from {1}, or put : between names")]
    Letter(String, String),
    #[error(transparent)]
    Group(#[from] kemlane_suite::UnknownAlgorithm),
    #[error("unknown key algorithm {0:?}; choose one of {1}")]
    Algorithm(String, String),
    #[error(transparent)]
    LeftOut(kemlane_suite::LeftOut),
    #[error("{0} serves only for key exchange, and cannot go into a certificate; ML-KEM (K) can")]
    ExchangeOnly(String),
    #[error("{0} is a signature algorithm, so it cannot be the key exchange; use e, K or H there")]
    NotExchange(KeyAlgorithm),
    #[error("{0} is a KEM and cannot sign, so it cannot be the {1}; use it only for a leaf")]
    KemAsCa(KeyAlgorithm, &'static str),
    #[error("{0} is stateful, so it cannot be the {1}; use it only for a CA")]
    StatefulLeaf(KeyAlgorithm, &'static str),

    #[error("{0} cannot go into a certificate: {1}")]
    Name(Name, &'static str),
    #[error("{0} is not a host; give a DNS name or an IP address, without a port")]
    NotHost(Name),
    #[error("the subject {0:?} is not valid: {1}")]
    Subject(String, String),
    #[error("{0} is not ASCII; a certificate holds an international name in its xn-- form")]
    NotAscii(String),
    #[error("the subject has a type of string or attribute that is not supported")]
    SubjectType,
    #[error("not a name constraint: {0}")]
    Constraint(&'static str),
    #[error(
        "the copy would be free of a constraint in --cert ({1}); give {0} for it too, or issue from \
         a request"
    )]
    DroppedConstraint(&'static str, String),
    #[error("{0} is for a CA; add --purpose ca, or leave it out")]
    OnlyForCa(&'static str),
    #[error("{0:?} is not a CRL's URL; write it in ASCII, as in http://pki.example/ca.crl")]
    CrlUrl(String),
    #[error("{0} names are more than the limit of {1}; use several certificates")]
    TooManyNames(usize, usize),
    #[error("the certificate would name nobody; give --name or --subject")]
    Nameless,
    #[error("a server's certificate needs a DNS name, an IP address or a URI; give --name")]
    ServerWithoutName,
    #[error("a CA's certificate needs a subject; give --subject")]
    CaWithoutSubject,
    #[error("the lifetime must be from one second to 100 years")]
    Lifetime,
    #[error("expected a serial number of up to 20 bytes in hexadecimal, such as 4F2A or 4f:2a")]
    Serial,
    #[error("it may be decimal or hexadecimal; write 0x{0} if hexadecimal{1}")]
    SerialBase(String, String),
    #[error("unknown reason; choose one of {0}")]
    Reason(String),
}

impl Error {
    /// Whether the mistake is in what was asked for, and not in a file or the system.
    pub fn is_usage(&self) -> bool {
        matches!(*self.fault, Fault::Usage(_))
    }
}

impl Fault {
    pub(crate) fn from_flaw(flaw: Flaw, if_invalid: Self) -> Self {
        match flaw {
            Flaw::Invalid => if_invalid,
            Flaw::Unsupported(name) => Self::SignatureAlgorithm(name),
            Flaw::Experimental(row) => Self::SignatureAlgorithm(row.name().into()),
            Flaw::Unchecked(obstacle) => Self::UncheckedSignature(obstacle),
        }
    }

    pub(super) fn at(self, path: &Path) -> Error {
        Error {
            path: Some(path.to_owned()),
            fault: Box::new(self),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self {
            path: None,
            fault: Box::new(fault),
        }
    }
}

impl From<Usage> for Error {
    fn from(usage: Usage) -> Self {
        Fault::from(usage).into()
    }
}

impl From<der::Error> for Error {
    fn from(error: der::Error) -> Self {
        Fault::from(error).into()
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Fault::from(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        self.fault.fmt(f)
    }
}

/// Reads the file at `path` and parses it, naming the file in any error.
pub(super) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, Fault>,
) -> Result<T, Error> {
    input::read(path, |file| Ok(parse(file)))?.map_err(|fault| fault.at(path))
}
