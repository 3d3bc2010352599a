//! PKCS#12 files (RFC 7292), as far as they hold keys and certificates under one passphrase.

use aws_lc_rs::{digest, hmac};
use der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use der::{Decode, Encode, Sequence, Tag};
use pkcs8::AlgorithmIdentifierRef;
use zeroize::Zeroizing;

use super::kdf::{Kdf, Purpose, bmp_string};
use super::scheme::{Opener, random, unsupported};
use super::{ber, open_key, seal_key};
use crate::Passphrase;
use crate::error::Problem;

const VERSION: u8 = 3;
/// For the key, and again for the MAC, which would otherwise be the quick way to test a guess.
const ITERATIONS: u32 = 250_000;

const DATA: ObjectIdentifier = oid("1.2.840.113549.1.7.1");
const ENCRYPTED_DATA: ObjectIdentifier = oid("1.2.840.113549.1.7.6");
const KEY_BAG: ObjectIdentifier = oid("1.2.840.113549.1.12.10.1.1");
const SHROUDED_KEY_BAG: ObjectIdentifier = oid("1.2.840.113549.1.12.10.1.2");
const CERTIFICATE_BAG: ObjectIdentifier = oid("1.2.840.113549.1.12.10.1.3");
const X509_CERTIFICATE: ObjectIdentifier = oid("1.2.840.113549.1.9.22.1");
const LOCAL_KEY_ID: ObjectIdentifier = oid("1.2.840.113549.1.9.21");
const SHA256: ObjectIdentifier = oid("2.16.840.1.101.3.4.2.1");

static MACS: [(ObjectIdentifier, hmac::Algorithm); 5] = [
    (oid("1.3.14.3.2.26"), hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY),
    (oid("2.16.840.1.101.3.4.2.4"), hmac::HMAC_SHA224),
    (SHA256, hmac::HMAC_SHA256),
    (oid("2.16.840.1.101.3.4.2.2"), hmac::HMAC_SHA384),
    (oid("2.16.840.1.101.3.4.2.3"), hmac::HMAC_SHA512),
];

const fn oid(text: &str) -> ObjectIdentifier {
    ObjectIdentifier::new_unwrap(text)
}

#[derive(Sequence)]
struct Pfx<'a> {
    version: u8,
    safes: Typed<'a>,
    mac: Option<MacData<'a>>,
}

/// A ContentInfo, a SafeBag or a CertBag. Only a SafeBag has attributes.
#[derive(Sequence)]
struct Typed<'a> {
    kind: ObjectIdentifier,
    #[asn1(context_specific = "0")]
    value: AnyRef<'a>,
    attributes: Option<AnyRef<'a>>,
}

#[derive(Sequence)]
struct MacData<'a> {
    mac: DigestInfo<'a>,
    salt: &'a OctetStringRef,
    iterations: Option<u64>,
}

#[derive(Sequence)]
struct DigestInfo<'a> {
    hash: AlgorithmIdentifierRef<'a>,
    digest: &'a OctetStringRef,
}

/// RFC 5652, section 8.
#[derive(Sequence)]
struct EncryptedData<'a> {
    version: u8,
    content: EncryptedContent<'a>,
}

#[derive(Sequence)]
struct EncryptedContent<'a> {
    kind: ObjectIdentifier,
    scheme: AlgorithmIdentifierRef<'a>,
    /// An OCTET STRING under an implicit tag.
    ciphertext: AnyRef<'a>,
}

/// Whether the file starts as one does, even if it is cut short.
pub(crate) fn is_one(file: &[u8]) -> bool {
    let [0x30, len @ 0x80..=0x83, rest @ ..] = file else {
        return false;
    };
    let fields = rest.get(usize::from(len & 3)..);
    matches!(fields, Some([0x02, 0x01, VERSION, 0x30, ..]))
}

/// The file's keys and certificates, as DER documents in a row.
pub(crate) fn unpack(file: &[u8], passphrase: &Passphrase) -> Result<Zeroizing<Vec<u8>>, Problem> {
    let documents = Opener::try_with(passphrase, |opener| open(file, opener));
    documents.map_err(|problem| match problem {
        Problem::KeyEncoding(cause) => Problem::malformed("PKCS#12 file", cause),
        Problem::UnsupportedEncryption(what) => Problem::UnsupportedPkcs12(what),
        other => other,
    })
}

fn open(file: &[u8], opener: &mut Opener<'_>) -> Result<Zeroizing<Vec<u8>>, Problem> {
    let (der, rest) = ber::to_der(file)?;
    let Pfx { safes, mac, .. } = Pfx::from_der(&der)?;
    if !rest.trim_ascii().is_empty() {
        return Err(Problem::CutDer(1));
    }
    let safes = safes.octets(DATA)?;
    if let Some(mac) = &mac {
        mac.verify(safes, opener)?;
    }
    // They are smaller than the file, so no copy is left behind by growing.
    let mut documents = Zeroizing::new(Vec::with_capacity(file.len()));
    let (safes, _) = ber::to_der(safes)?;
    let opened = (Vec::<Typed<'_>>::from_der(&safes)?.iter())
        .try_for_each(|safe| open_safe(safe, opener, &mut documents));
    match opened {
        Err(Problem::WrongPassphrase) if mac.is_some() => {
            Err(Problem::UnsupportedPkcs12("a second passphrase".into()))
        }
        Ok(()) if documents.is_empty() => Err(Problem::EmptyPkcs12),
        opened => opened.map(|()| documents),
    }
}

fn open_safe(
    safe: &Typed<'_>,
    opener: &mut Opener<'_>,
    documents: &mut Vec<u8>,
) -> Result<(), Problem> {
    let bags = match safe.kind {
        ENCRYPTED_DATA => {
            let EncryptedData { content, .. } = safe.value.decode_as()?;
            opener.decrypt(content.scheme, &ber::implicit_octets(content.ciphertext)?)?
        }
        _ => ber::to_der(safe.octets(DATA)?)?.0,
    };
    for Typed { kind, value, .. } in Vec::from_der(&bags)? {
        match kind {
            KEY_BAG => documents.extend(Zeroizing::new(value.to_der()?).iter()),
            SHROUDED_KEY_BAG => documents.extend(open_key(&value.to_der()?, opener)?.iter()),
            CERTIFICATE_BAG => {
                documents.extend(value.decode_as::<Typed<'_>>()?.octets(X509_CERTIFICATE)?);
            }
            // Such as the secret keys that Java keeps beside the others.
            _ => {}
        }
    }
    Ok(())
}

impl MacData<'_> {
    /// RFC 7292, section 5.1, step 5B.
    fn verify(&self, safes: &[u8], opener: &mut Opener<'_>) -> Result<(), Problem> {
        let DigestInfo { hash, digest } = &self.mac;
        let known = MACS.iter().find(|(oid, _)| *oid == hash.oid);
        let &(_, algorithm) = known.ok_or_else(|| unsupported(hash.oid))?;
        let (salt, iterations) = (self.salt.as_bytes(), self.iterations.unwrap_or(1));
        let kdf = opener.kdf(algorithm.digest_algorithm(), salt, iterations)?;
        hmac::verify(&mac_key(algorithm, &kdf), safes, digest.as_bytes())
            .or(Err(Problem::WrongPassphrase))
    }
}

fn mac_key(algorithm: hmac::Algorithm, kdf: &Kdf<'_>) -> hmac::Key {
    hmac::Key::new(algorithm, &kdf.derive(Purpose::Mac, kdf.hash.output_len()))
}

/// A file of a key and its chain, which starts at the leaf. The certificates are not encrypted.
pub(crate) fn pack(
    pkcs8: &[u8],
    chain: &[&[u8]],
    passphrase: &Passphrase,
) -> Result<Vec<u8>, Problem> {
    // The same attribute on the key and on the leaf pairs them.
    let (name, id) = (LOCAL_KEY_ID.to_der()?, random()?);
    let id = OctetStringRef::new(&id)?.to_der()?;
    let pairing = [AnyRef::from_der(&name)?, AnyRef::new(Tag::Set, &id)?].to_der()?;
    let pairing = AnyRef::new(Tag::Set, &pairing)?;
    let bag = |kind, der: &[u8], attributes| {
        let value = AnyRef::from_der(der)?;
        let bag = Typed {
            kind,
            value,
            attributes,
        };
        bag.to_der()
    };

    let key = seal_key(pkcs8, passphrase, ITERATIONS)?;
    let mut bags = bag(SHROUDED_KEY_BAG, &key, Some(pairing))?;
    for (index, certificate) in chain.iter().enumerate() {
        let certificate = Typed::of_octets(X509_CERTIFICATE, certificate)?.to_der()?;
        let attributes = (index == 0).then_some(pairing);
        bags.extend(bag(CERTIFICATE_BAG, &certificate, attributes)?);
    }
    let bags = AnyRef::new(Tag::Sequence, &bags)?.to_der()?;
    let safes = [Typed::of_octets(DATA, &bags)?].to_der()?;

    let kdf = Kdf {
        hash: &digest::SHA256,
        password: &bmp_string(passphrase.expose_secret()),
        salt: &random()?,
        iterations: ITERATIONS,
    };
    let tag = hmac::sign(&mac_key(hmac::HMAC_SHA256, &kdf), &safes);
    let mac = MacData {
        mac: DigestInfo {
            hash: AlgorithmIdentifierRef {
                oid: SHA256,
                parameters: Some(AnyRef::NULL),
            },
            digest: OctetStringRef::new(tag.as_ref())?,
        },
        salt: OctetStringRef::new(kdf.salt)?,
        iterations: Some(ITERATIONS.into()),
    };
    let pfx = Pfx {
        version: VERSION,
        safes: Typed::of_octets(DATA, &safes)?,
        mac: Some(mac),
    };
    Ok(pfx.to_der()?)
}

impl<'a> Typed<'a> {
    fn of_octets(kind: ObjectIdentifier, octets: &'a [u8]) -> der::Result<Self> {
        Ok(Self {
            kind,
            value: AnyRef::new(Tag::OctetString, octets)?,
            attributes: None,
        })
    }

    fn octets(&self, kind: ObjectIdentifier) -> Result<&'a [u8], Problem> {
        match self.kind == kind {
            true => Ok(self.value.decode_as::<&OctetStringRef>()?.as_bytes()),
            false => Err(unsupported(self.kind)),
        }
    }
}
