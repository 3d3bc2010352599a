//! Encryption by a passphrase: PBES2 (RFC 8018), and for reading, two older schemes of PKCS#12.

use aws_lc_rs::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use der::asn1::{AnyRef, ObjectIdentifier, OctetStringRef};
use der::{Encode, ErrorKind, Sequence};
use pkcs5::pbes2::{self, PBES2_OID};
use pkcs8::AlgorithmIdentifierRef;
use zeroize::Zeroizing;

use super::ber;
use super::kdf::{Kdf, Purpose, bmp_string};
use crate::Passphrase;
use crate::error::Problem;

/// For all the parts of a file together, which then take some seconds. OpenSSL writes 2048 for each.
pub(crate) const MAX_ITERATIONS: u64 = 20_000_000;
/// OpenSSL writes 16 and reads 32.
pub(crate) const MAX_SCRYPT_MIB: u64 = 256;

const TRIPLE_DES: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.12.1.3");
const RC2_40: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.12.1.6");
/// The block of both.
const OLD_IV_LEN: usize = 8;

/// RFC 7292, appendix C.
#[derive(Sequence)]
struct OldParameters<'a> {
    salt: &'a OctetStringRef,
    iterations: u64,
}

/// One try of one passphrase on one file.
pub(super) struct Opener<'a> {
    utf8: &'a str,
    bmp: &'a [u8],
    iterations_left: u64,
}

impl Opener<'_> {
    /// Programs differ on whether an empty passphrase has its terminator, so that one has two tries.
    pub(super) fn try_with<T>(
        passphrase: &Passphrase,
        open: impl Fn(&mut Opener<'_>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let utf8 = passphrase.expose_secret();
        let with = |bmp: &[u8]| {
            open(&mut Opener {
                utf8,
                bmp,
                iterations_left: MAX_ITERATIONS,
            })
        };
        match with(&bmp_string(utf8)) {
            Err(Problem::WrongPassphrase) if utf8.is_empty() => with(&[]),
            result => result,
        }
    }

    /// The plaintext, which is one SEQUENCE, as DER.
    pub(super) fn decrypt(
        &mut self,
        scheme: AlgorithmIdentifierRef<'_>,
        ciphertext: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, Problem> {
        let mut text = Zeroizing::new(ciphertext.to_vec());
        let parameters = scheme.parameters.unwrap_or(AnyRef::NULL);
        let len = match scheme.oid {
            PBES2_OID => self.pbes2(parameters, &mut text)?,
            TRIPLE_DES => self.old::<des::TdesEde3>(parameters, 24, &mut text)?,
            RC2_40 => self.old::<rc2::Rc2>(parameters, 5, &mut text)?,
            oid => return Err(unsupported(oid)),
        };
        text.truncate(len);
        // One wrong passphrase in 256 gives good padding.
        match (text.first(), ber::to_der(&text)) {
            (Some(0x30), Ok((der, []))) => Ok(der),
            _ => Err(Problem::WrongPassphrase),
        }
    }

    fn pbes2(&mut self, parameters: AnyRef<'_>, text: &mut [u8]) -> Result<usize, Problem> {
        let parameters =
            pbes2::Parameters::try_from(parameters).map_err(|cause| match cause.kind() {
                ErrorKind::OidUnknown { oid } => unsupported(oid),
                _ => Problem::UnsupportedEncryption(format!("these parameters of PBES2: {cause}")),
            })?;
        self.spend(match &parameters.kdf {
            pbes2::Kdf::Pbkdf2(kdf) => kdf.iteration_count.into(),
            pbes2::Kdf::Scrypt(kdf) => scrypt_iterations(kdf)?,
            other => return Err(unsupported(other.oid())),
        })?;
        match parameters.decrypt_in_place(self.utf8, text) {
            Ok(plaintext) => Ok(plaintext.len()),
            Err(pkcs5::Error::DecryptFailed) => Err(Problem::WrongPassphrase),
            Err(cause) => Err(Problem::malformed("key", cause)),
        }
    }

    fn old<C: BlockCipherDecrypt + KeyInit>(
        &mut self,
        parameters: AnyRef<'_>,
        key_len: usize,
        text: &mut [u8],
    ) -> Result<usize, Problem> {
        let OldParameters { salt, iterations } = parameters.decode_as()?;
        let kdf = self.kdf(&SHA1_FOR_LEGACY_USE_ONLY, salt.as_bytes(), iterations)?;
        let key = kdf.derive(Purpose::Key, key_len);
        let iv = kdf.derive(Purpose::Iv, OLD_IV_LEN);
        let cipher = cbc::Decryptor::<C>::new_from_slices(&key, &iv);
        let plaintext =
            (cipher.expect("the lengths are the cipher's")).decrypt_padded::<Pkcs7>(text);
        plaintext.map(<[u8]>::len).or(Err(Problem::WrongPassphrase))
    }

    pub(super) fn kdf<'a>(
        &'a mut self,
        hash: &'static Algorithm,
        salt: &'a [u8],
        iterations: u64,
    ) -> Result<Kdf<'a>, Problem> {
        Ok(Kdf {
            iterations: self.spend(iterations)?,
            hash,
            password: self.bmp,
            salt,
        })
    }

    fn spend(&mut self, iterations: u64) -> Result<u32, Problem> {
        let left = self.iterations_left.checked_sub(iterations);
        self.iterations_left = left.ok_or(Problem::ManyIterations)?;
        iterations.try_into().or(Err(Problem::ManyIterations))
    }
}

/// N · r · p, each unit of which costs about what an iteration of PBKDF2 does (RFC 7914).
fn scrypt_iterations(kdf: &pbes2::ScryptParams) -> Result<u64, Problem> {
    let n = kdf.cost_parameter;
    let [r, p] = [kdf.block_size, kdf.parallelization].map(u64::from);
    // `pkcs5` panics on an N of 0.
    if !n.is_power_of_two() || r == 0 || p == 0 {
        return Err(Problem::malformed("key", "scrypt has no such parameters"));
    }
    match n.max(p).saturating_mul(128 * r) <= MAX_SCRYPT_MIB << 20 {
        true => Ok(n * r * p),
        false => Err(Problem::ScryptMemory),
    }
}

pub(super) fn unsupported(oid: ObjectIdentifier) -> Problem {
    Problem::UnsupportedEncryption(format!("OID {oid}"))
}

/// The scheme's identifier and the ciphertext. PBKDF2 with AES-256-CBC is what every reader has.
pub(super) fn seal(
    plaintext: &[u8],
    passphrase: &Passphrase,
    iterations: u32,
) -> Result<(Vec<u8>, Vec<u8>), Problem> {
    let failed = |cause| Problem::UnusableKey(format!("cannot be encrypted: {cause}"));
    let scheme =
        pbes2::Parameters::generate_pbkdf2_sha256_aes256cbc(iterations, &random()?, random()?);
    let scheme = pkcs5::EncryptionScheme::from(scheme.map_err(failed)?);
    let ciphertext = scheme.encrypt(passphrase.expose_secret(), plaintext);
    Ok((scheme.to_der()?, ciphertext.map_err(failed)?))
}

/// A salt, or an IV for AES.
pub(super) fn random() -> Result<[u8; 16], Problem> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Problem::Random)?;
    Ok(bytes)
}
