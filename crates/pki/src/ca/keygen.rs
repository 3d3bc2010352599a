//! Making a key, and writing it.

use std::path::Path;

use der::pem::LineEnding;
use der::{DecodePem, EncodePem, SecretDocument};
use kemlane_suite::{Kem, Signature, SigningKey};
#[cfg(feature = "xmss")]
use kemlane_xmss::{KeyFile, UnsavedKey};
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
        #[cfg(feature = "xmss")]
        KeyAlgorithm::Xmss(set) => {
            KeyFile::create(private_file, set, progress)
                .map_err(|cause| Fault::from(cause).at(private_file))?;
            (None, Signer::read(private_file)?.public_key().clone())
        }
        _ => {
            let key = NewKey::generate(algorithm, progress)?;
            (Some(key.file()), key.public)
        }
    };
    let pem = public.info.to_pem(LineEnding::LF)?;
    let outputs = [
        (private.as_ref()).map(|bytes| Output::secret(private_file, bytes)),
        public_file.map(|path| Output::public(path, pem.as_bytes())),
    ];
    write_files(
        &Vec::from_iter(outputs.into_iter().flatten()),
        &[],
        existing,
    )?;
    Ok(public)
}

/// A key in memory alone, of which a killed run leaves nothing.
pub struct NewKey {
    public: PublicKey,
    /// Empty for XMSS, whose signer has the state.
    pem: Zeroizing<String>,
    signer: Option<Signer>,
}

impl NewKey {
    /// Makes a key.
    #[cfg_attr(not(feature = "xmss"), expect(unused))]
    pub fn generate(algorithm: KeyAlgorithm, mut progress: Progress<'_>) -> Result<Self, Error> {
        let (pem, signer) = match algorithm {
            KeyAlgorithm::Kem(kem) => return Ok(Self::kem(kem)?),
            KeyAlgorithm::Signature(row) => signing_key(row)?,
            #[cfg(feature = "xmss")]
            KeyAlgorithm::Xmss(set) => {
                let key = UnsavedKey::generate(set, &mut progress).map_err(Fault::from)?;
                (Zeroizing::default(), Signer::unsaved(set, key)?)
            }
        };
        Ok(Self {
            public: signer.public_key().clone(),
            pem,
            signer: Some(signer),
        })
    }

    fn kem(kem: &Kem) -> Result<Self, Fault> {
        let (pem, public) = crate::kem::encode_pair(kem, kem.generate_seed()?.expose_secret())?;
        Ok(Self {
            public: PublicKey::new(SubjectPublicKeyInfo::from_pem(public)?)?,
            pem,
            signer: None,
        })
    }

    /// The public half.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The key as a CA's.
    pub fn signer(&self) -> Result<Signer, Error> {
        let signer = self.signer.clone();
        Ok(signer.ok_or(Fault::KemAsCa(self.public.algorithm()))?)
    }

    /// What its file would hold. Once that is written, an XMSS key may sign only from there.
    pub fn file(&self) -> Zeroizing<Vec<u8>> {
        #[cfg(feature = "xmss")]
        if let Some(state) = self.signer.as_ref().and_then(Signer::unsaved_state) {
            return state;
        }
        self.pem.as_bytes().to_vec().into()
    }
}

/// A new key as PEM, and ready to sign.
pub(crate) fn signing_key(row: &'static Signature) -> Result<(Zeroizing<String>, Signer), Error> {
    let key = SigningKey::generate(row).map_err(Fault::from)?;
    let document = SecretDocument::try_from(key.pkcs8().expose_secret())?;
    let pem = document.to_pem(PKCS8_KEY, LineEnding::LF)?;
    Ok((pem, Signer::stateless(key)?))
}
