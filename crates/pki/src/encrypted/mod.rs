//! Keys under a passphrase: encrypted PKCS#8 (RFC 5958, section 3), and PKCS#12.

mod ber;
mod kdf;
pub(crate) mod pkcs12;
mod scheme;

use der::asn1::OctetStringRef;
use der::{Decode, Encode, Sequence};
use pkcs8::AlgorithmIdentifierRef;
use zeroize::Zeroizing;

pub(crate) use self::scheme::{MAX_ITERATIONS, MAX_SCRYPT_MIB};
use self::scheme::{Opener, seal};
use crate::Passphrase;
use crate::document::{self, ENCRYPTED_KEY, PKCS8_KEY};
use crate::error::Problem;

/// Of PBKDF2 with SHA-256, in a key that we write. It is OWASP's figure.
const ITERATIONS: u32 = 600_000;

#[derive(Sequence)]
struct EncryptedPrivateKeyInfo<'a> {
    scheme: AlgorithmIdentifierRef<'a>,
    ciphertext: &'a OctetStringRef,
}

/// The PKCS#8 inside an EncryptedPrivateKeyInfo.
pub(crate) fn decrypt_key(
    der: &[u8],
    passphrase: &Passphrase,
) -> Result<Zeroizing<Vec<u8>>, Problem> {
    Opener::try_with(passphrase, |opener| open_key(der, opener))
}

fn open_key(der: &[u8], opener: &mut Opener<'_>) -> Result<Zeroizing<Vec<u8>>, Problem> {
    let info = EncryptedPrivateKeyInfo::from_der(der)?;
    opener.decrypt(info.scheme, info.ciphertext.as_bytes())
}

fn seal_key(pkcs8: &[u8], passphrase: &Passphrase, iterations: u32) -> Result<Vec<u8>, Problem> {
    let (scheme, ciphertext) = seal(pkcs8, passphrase, iterations)?;
    let info = EncryptedPrivateKeyInfo {
        scheme: AlgorithmIdentifierRef::from_der(&scheme)?,
        ciphertext: OctetStringRef::new(&ciphertext)?,
    };
    Ok(info.to_der()?)
}

/// What a key's file holds: PEM, which is encrypted if there is a passphrase.
pub(crate) fn key_file(
    pkcs8: &[u8],
    passphrase: Option<&Passphrase>,
) -> Result<Zeroizing<String>, Problem> {
    Ok(Zeroizing::new(match passphrase {
        Some(it) => document::pem(ENCRYPTED_KEY, &seal_key(pkcs8, it, ITERATIONS)?)?,
        None => document::pem(PKCS8_KEY, pkcs8)?,
    }))
}
