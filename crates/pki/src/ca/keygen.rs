//! Making a key, and writing it.

use std::path::Path;

use der::pem::LineEnding;
use der::{DecodePem, EncodePem, SecretDocument};
use kemlane_suite::{Kem, Signature, SigningKey};
use x509_cert::SubjectPublicKeyInfo;
use zeroize::Zeroizing;

use super::error::{Error, Fault};
use super::{KeyAlgorithm, PublicKey, Signer};
use crate::document::PKCS8_KEY;
use crate::output::{Existing, Output, check_outputs, write_files};

/// Hears how many steps of a slow key generation are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Makes a key, and writes it and perhaps its public half as PEM.
pub fn generate_key(
    algorithm: KeyAlgorithm,
    private_file: &Path,
    public_file: Option<&Path>,
    existing: Existing,
    _progress: Progress<'_>,
) -> Result<PublicKey, Error> {
    let files: Vec<_> = [private_file].into_iter().chain(public_file).collect();
    check_outputs(&files, &[], existing)?;
    let (private, public) = match algorithm {
        KeyAlgorithm::Signature(row) => {
            signing_key(row).map(|(pem, key)| (pem, key.public_key().clone()))?
        }
        KeyAlgorithm::Kem(kem) => kem_key(kem)?,
    };
    let pem = public.info.to_pem(LineEnding::LF).map_err(Fault::from)?;
    let mut outputs = vec![Output::secret(private_file, private.as_bytes())];
    outputs.extend(public_file.map(|path| Output::public(path, pem.as_bytes())));
    write_files(&outputs, &[], existing)?;
    Ok(public)
}

/// A new key as PEM, and ready to sign.
pub(crate) fn signing_key(row: &'static Signature) -> Result<(Zeroizing<String>, Signer), Fault> {
    let key = SigningKey::generate(row)?;
    let document = SecretDocument::try_from(key.pkcs8().expose_secret())?;
    let pem = document.to_pem(PKCS8_KEY, LineEnding::LF)?;
    Ok((pem, Signer::stateless(key)?))
}

fn kem_key(kem: &Kem) -> Result<(Zeroizing<String>, PublicKey), Fault> {
    let (private, public) = crate::kem::encode_pair(kem, kem.generate_seed()?.expose_secret())?;
    Ok((
        private,
        PublicKey::new(SubjectPublicKeyInfo::from_pem(public)?)?,
    ))
}
