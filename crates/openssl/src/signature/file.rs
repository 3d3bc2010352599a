//! Keys in files and certificates, for the algorithms that OpenSSL cannot read or write itself.
//!
//! OpenSSL's own decoders take off PEM and encryption, so only DER comes in.

use der::pem::{self, LineEnding};
use der::{Decode, Encode, Header, SliceReader, Tag};
use kemlane_suite::RawKey;
use zeroize::Zeroizing;

use super::Signer;
use super::key::SignatureKey;
use crate::error::{Reason, Result};
use crate::key::{Key, Material, Parts, Selection};

/// Twice the largest key: ML-DSA-87 with its seed, its expansion and its public key.
pub(super) const MOST_BYTES: usize = 16 * 1024;
/// The longest header that so many bytes can have. Every key is longer.
const HEADER_LEN: usize = 4;
/// In the text of OpenSSL 3.5.
const BYTES_IN_A_LINE: usize = 15;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Structure {
    /// PKCS#8's PrivateKeyInfo.
    Private,
    /// SubjectPublicKeyInfo.
    Public,
}

impl Structure {
    /// The one that holds the most secret part of a selection.
    pub(crate) fn of(selection: Selection) -> Option<Self> {
        let public = selection.public.then_some(Self::Public);
        selection.private.then_some(Self::Private).or(public)
    }
}

/// Reads one SEQUENCE and no more, if it could be a key of ours. `fill` fills a buffer or fails.
pub(crate) fn read(mut fill: impl FnMut(&mut [u8]) -> bool) -> Option<Zeroizing<Vec<u8>>> {
    let mut start = [0; HEADER_LEN];
    fill(&mut start).then_some(())?;
    let header = Header::decode(&mut SliceReader::new(&start).ok()?).ok()?;
    let len = usize::try_from((header.encoded_len().ok()? + header.length()).ok()?).ok()?;
    (header.tag() == Tag::Sequence && (HEADER_LEN..=MOST_BYTES).contains(&len)).then_some(())?;
    let mut der = Zeroizing::new(vec![0; len]);
    der[..HEADER_LEN].copy_from_slice(&start);
    fill(&mut der[HEADER_LEN..]).then_some(der)
}

/// Every key that the process loads may come here. Only one that claims to be `signer`'s can fail.
pub(crate) fn decode(
    signer: &'static Signer,
    structure: Structure,
    der: &[u8],
) -> Result<Option<Key>> {
    let parts = match structure {
        Structure::Public => (signer.row.unwrap_public_key(der)).map(|key| Parts::only(Some(key))),
        Structure::Private => (signer.row.unwrap_private_key(der).transpose()?).map(
            |RawKey {
                 seed,
                 private,
                 public,
             }| Parts {
                seed,
                private,
                public,
            },
        ),
    };
    let import = |parts| {
        let key = Key::empty(signer);
        key.import(parts).map(|()| key)
    };
    parts.map(import).transpose()
}

pub(crate) fn to_der(key: &Key, structure: Structure) -> Result<Zeroizing<Vec<u8>>> {
    let key = key.material::<SignatureKey>()?;
    let (
        row,
        Parts {
            seed,
            private,
            public,
        },
    ) = (key.signer.row, parts(&key, structure)?);
    Ok(Zeroizing::new(match structure {
        Structure::Public => row.wrap_public_key(&key.public)?,
        Structure::Private => {
            let pkcs8 = row.wrap_private_key(RawKey {
                seed,
                private,
                public,
            })?;
            pkcs8.expose_secret().into()
        }
    }))
}

pub(crate) fn to_pem(key: &Key, structure: Structure) -> Result<Zeroizing<Vec<u8>>> {
    let label = match structure {
        Structure::Private => "PRIVATE KEY",
        Structure::Public => "PUBLIC KEY",
    };
    let text = pem::encode_string(label, LineEnding::LF, &to_der(key, structure)?);
    Ok(Zeroizing::new(text.map_err(der::Error::from)?.into()))
}

/// As OpenSSL 3.5 prints ML-DSA and SLH-DSA.
pub(crate) fn to_text(key: &Key, structure: Structure) -> Result<Zeroizing<Vec<u8>>> {
    let key = key.material::<SignatureKey>()?;
    let kind = match structure {
        Structure::Private => " Private-Key:\n",
        Structure::Public => " Public-Key:\n",
    };
    // It never grows, which would leave a copy behind.
    let mut text = Zeroizing::new(Vec::with_capacity(2 * MOST_BYTES));
    text.extend([key.signer.title(), kind].concat().bytes());
    for (name, part) in parts(&key, structure)?.named() {
        let Some(part) = part else { continue };
        text.extend(name.to_bytes());
        for (index, byte) in part.iter().enumerate() {
            text.push(b':');
            if index % BYTES_IN_A_LINE == 0 {
                text.extend(b"\n    ");
            }
            text.extend([byte >> 4, byte & 15].map(hex_digit));
        }
        text.push(b'\n');
    }
    Ok(text)
}

/// With no branch or table, since it may be secret.
fn hex_digit(nibble: u8) -> u8 {
    let is_letter = 9_u8.wrapping_sub(nibble) >> 7;
    b'0' + nibble + is_letter * (b'a' - b'0' - 10)
}

fn parts(key: &SignatureKey, structure: Structure) -> Result<Parts<'_>> {
    match structure {
        Structure::Public => Ok(Parts::only(Some(&key.public))),
        Structure::Private if key.has_private() => Ok(key.parts()),
        Structure::Private => Err(Reason::MissingKey.because("the key has no private half")),
    }
}
