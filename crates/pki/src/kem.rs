//! KEM keys as PKCS#8 and SubjectPublicKeyInfo (RFC 9935).

use std::path::Path;

use der::asn1::{BitStringRef, ObjectIdentifier, OctetStringRef};
use der::pem::LineEnding;
use der::{Decode, Encode, EncodePem};
use kemlane_suite::{Kem, KeyForm, Secret, StaticKey};
use pkcs8::spki::SubjectPublicKeyInfoRef;
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::document::{Document, PKCS8_KEY, PUBLIC_KEYS};
use crate::encrypted::key_file;
use crate::error::{Error, Problem};
use crate::output::{Existing, Output, write_files};
use crate::{Contents, Passphrase, input, private_key};

const NOT_ITS_OWN: Problem = Problem::Inconsistent("the public key in it is not its own");

/// Writes the key pair that `seed` expands to as PEM, the private key in its seed form.
pub fn write_kem_key_pair(
    kem: &'static Kem,
    seed: &[u8],
    private_file: &Path,
    public_file: &Path,
    passphrase: Option<&Passphrase>,
    existing: Existing,
) -> Result<(), Error> {
    let (private, public) = encode_pair(kem, seed).map_err(|problem| problem.at(private_file))?;
    let private = key_file(&private, passphrase).map_err(|problem| problem.at(private_file))?;
    let outputs = [
        Output::secret(private_file, private.as_bytes()),
        Output::public(public_file, public.as_bytes()),
    ];
    write_files(&outputs, &[], existing)
}

/// PKCS#8 as DER, and the public key as PEM.
pub(crate) fn encode_pair(kem: &Kem, seed: &[u8]) -> Result<(Zeroizing<Vec<u8>>, String), Problem> {
    let (encapsulation_key, _) = kem.key_pair_from_seed(seed)?;
    let algorithm = algorithm_of(kem)?;
    let choice = KeyForm::encode_seed(seed)?;
    let private = PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(choice.expose_secret())?);
    let private = Zeroizing::new(private.to_der()?);
    Ok((private, encode_public(kem, &encapsulation_key)?))
}

/// An encapsulation key as a SubjectPublicKeyInfo in PEM, or none if it is absurdly long.
pub fn kem_public_key_pem(kem: &Kem, encapsulation_key: &[u8]) -> Option<String> {
    encode_public(kem, encapsulation_key).ok()
}

fn encode_public(kem: &Kem, encapsulation_key: &[u8]) -> der::Result<String> {
    let public = SubjectPublicKeyInfoRef {
        algorithm: algorithm_of(kem)?,
        subject_public_key: BitStringRef::from_bytes(encapsulation_key)?,
    };
    public.to_pem(LineEnding::LF)
}

fn algorithm_of(kem: &Kem) -> der::Result<AlgorithmIdentifierRef<'static>> {
    Ok(AlgorithmIdentifierRef {
        oid: ObjectIdentifier::new(kem.oid())?,
        parameters: None,
    })
}

/// An encapsulation key that has passed its KEM's input checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KemPublicKey {
    kem: &'static Kem,
    bytes: Vec<u8>,
}

impl KemPublicKey {
    /// Reads a SubjectPublicKeyInfo.
    pub fn read(path: &Path) -> Result<Self, Error> {
        input::read(path, |file| Self::from_spki(&PUBLIC_KEYS.one(file)?.der))
    }

    pub(crate) fn from_spki(der: &[u8]) -> Result<Self, Problem> {
        let info = SubjectPublicKeyInfoRef::from_der(der)?;
        let bytes = info.subject_public_key.as_bytes();
        let key = Self {
            kem: kem_of(info.algorithm)?,
            bytes: bytes
                .ok_or(Problem::malformed("key", "it is not whole bytes"))?
                .into(),
        };
        key.encapsulate()?;
        Ok(key)
    }

    /// Its algorithm.
    pub fn kem(&self) -> &'static Kem {
        self.kem
    }

    /// A ciphertext, and the fresh secret that it carries.
    pub fn encapsulate(&self) -> Result<(Vec<u8>, Secret), kemlane_suite::Error> {
        self.kem.encapsulate(&self.bytes)
    }
}

/// A decapsulation key that has been shown to work.
pub struct KemPrivateKey {
    pub(crate) key: StaticKey,
    public: KemPublicKey,
}

impl KemPrivateKey {
    /// Reads PKCS#8 that holds the seed, the expanded key, or both. It may be encrypted.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let document = private_key::document(&Contents::read(path)?)?;
        Self::parse(&document).map_err(|problem| problem.at(path))
    }

    /// The public half.
    pub fn public_key(&self) -> &KemPublicKey {
        &self.public
    }

    /// The secret in the raw ciphertext at `path`.
    ///
    /// A damaged ciphertext of the right length is no error: it yields an unrelated secret.
    pub fn decapsulate_file(&self, path: &Path) -> Result<Secret, Error> {
        let kem = self.public.kem;
        Contents::read(path)?.parse_packed(|ciphertext| match ciphertext.len() {
            len if len == kem.ciphertext_len() => Ok(self.key.decapsulate(ciphertext)?),
            len => Err(Problem::CiphertextLength { kem, len }),
        })
    }

    /// Whether the key names a KEM, whatever else is wrong with it.
    pub(crate) fn is_in(document: &Document) -> bool {
        let info = PrivateKeyInfoRef::from_der(&document.der);
        info.is_ok_and(|info| Kem::by_oid(&info.algorithm.oid.to_string()).is_some())
    }

    pub(crate) fn parse(document: &Document) -> Result<Self, Problem> {
        if document.label != PKCS8_KEY {
            return Err(Problem::NotKem(document.label.into()));
        }
        let info = PrivateKeyInfoRef::from_der(&document.der)?;
        let kem = kem_of(info.algorithm)?;
        let expanded = expand(kem, info.private_key.as_bytes())?;
        let public = KemPublicKey {
            kem,
            bytes: kem.encapsulation_key(&expanded)?,
        };
        if info
            .public_key
            .is_some_and(|stated| stated.as_bytes() != Some(&public.bytes))
        {
            return Err(NOT_ITS_OWN);
        }

        // The hash check covers only the public half of an expanded key (FIPS 203, section 7.1).
        let (ciphertext, sent) = public.encapsulate()?;
        let key = StaticKey::new(kem, &expanded)?;
        let received = key.decapsulate(&ciphertext)?;
        if !equal(sent.expose_secret(), received.expose_secret()) {
            return Err(Problem::Inconsistent(
                "its private half does not match its public half",
            ));
        }
        Ok(Self { key, public })
    }
}

/// The expanded key, from any alternative of the private key's CHOICE.
fn expand(kem: &Kem, choice: &[u8]) -> Result<Zeroizing<Vec<u8>>, Problem> {
    let from_seed = |seed| {
        let (_, expanded) = kem.key_pair_from_seed(seed)?;
        Ok(Zeroizing::new(expanded.expose_secret().to_vec()))
    };
    let (private_len, public_len) = (kem.decapsulation_key_len(), kem.encapsulation_key_len());
    match KeyForm::decode(choice, kem.seed_len(), private_len, public_len)? {
        KeyForm::Seed(seed) => from_seed(seed),
        KeyForm::Expanded(expanded) => Ok(Zeroizing::new(expanded.to_vec())),
        KeyForm::Pair(expanded, public) => match kem.encapsulation_key(expanded)? == public {
            true => Ok(Zeroizing::new(expanded.to_vec())),
            false => Err(NOT_ITS_OWN),
        },
        KeyForm::Both(seed, stated) => {
            let expanded = from_seed(seed)?;
            if !equal(&expanded, stated) {
                return Err(Problem::Inconsistent(
                    "its seed does not expand to its expanded key",
                ));
            }
            Ok(expanded)
        }
    }
}

fn kem_of(algorithm: AlgorithmIdentifierRef<'_>) -> Result<&'static Kem, Problem> {
    let oid = algorithm.oid.to_string();
    let kem = Kem::by_oid(&oid).ok_or_else(|| Problem::NotKem(format!("OID {oid}")))?;
    match algorithm.parameters {
        None => Ok(kem),
        Some(_) => Err(Problem::malformed(
            "key",
            "its algorithm must have no parameters",
        )),
    }
}

fn equal(a: &[u8], b: &[u8]) -> bool {
    a.ct_eq(b).into()
}
