//! Making a key, and writing it.

use std::path::Path;

use der::pem::LineEnding;
use der::{DecodePem, EncodePem, SecretDocument};
use kemlane_suite::{Kem, Signature, SigningKey};
use kemlane_xmss::KeyFile;
use x509_cert::SubjectPublicKeyInfo;
use zeroize::Zeroizing;

use super::error::{Error, Fault};
use super::{KeyAlgorithm, PublicKey, Signer};
use crate::document::PKCS8_KEY;
use crate::output::{Existing, Output, check_outputs, write_files};

/// Hears how many steps of a slow key generation are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Makes a key, and writes it and perhaps its public half as PEM.
///
/// An XMSS key has a format of its own, and never replaces a file.
pub fn generate_key(
    algorithm: KeyAlgorithm,
    private_file: &Path,
    public_file: Option<&Path>,
    existing: Existing,
    progress: Progress<'_>,
) -> Result<PublicKey, Error> {
    let files: Vec<_> = [private_file].into_iter().chain(public_file).collect();
    check_outputs(&files, &[], existing)?;
    let (private, public) = match algorithm {
        KeyAlgorithm::Signature(row) => {
            let (pem, signer) = signing_key(row)?;
            (Some(pem), signer.public_key().clone())
        }
        KeyAlgorithm::Kem(kem) => kem_key(kem).map(|(pem, public)| (Some(pem), public))?,
        KeyAlgorithm::Xmss(set) => {
            KeyFile::create(private_file, set, progress)
                .map_err(|cause| Fault::from(cause).at(private_file))?;
            (None, Signer::read(private_file)?.public_key().clone())
        }
    };
    let pem = public.info.to_pem(LineEnding::LF)?;
    let outputs = [
        (private.as_ref()).map(|pem| Output::secret(private_file, pem.as_bytes())),
        public_file.map(|path| Output::public(path, pem.as_bytes())),
    ];
    write_files(
        &Vec::from_iter(outputs.into_iter().flatten()),
        &[],
        existing,
    )?;
    Ok(public)
}

/// A new key as PEM, and ready to sign.
pub(crate) fn signing_key(row: &'static Signature) -> Result<(Zeroizing<String>, Signer), Error> {
    let key = SigningKey::generate(row).map_err(Fault::from)?;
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
