//! The adapter for ML-DSA (FIPS 204), on AWS-LC. Keys are as in RFC 9881.

use aws_lc_rs::encoding::AsRawBytes;
use aws_lc_rs::signature::{KeyPair, PqdsaKeyPair, PqdsaSigningAlgorithm, VerificationAlgorithm};
use subtle::ConstantTimeEq;

use super::envelope::to_pkcs8;
use super::{Adapter, Envelope, Fault, Key, Signature, Verify};
use crate::{KeyForm, Secret};

pub(super) struct MlDsa(pub(super) &'static PqdsaSigningAlgorithm);

impl Verify for MlDsa {
    /// AWS-LC would also take a whole SubjectPublicKeyInfo for the key.
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let algorithm = self.0.verification_algorithm();
        public_key.len() == self.0.public_key_len()
            && algorithm.verify_sig(public_key, message, signature).is_ok()
    }
}

impl Adapter for MlDsa {
    fn generate(&self, row: &Signature) -> Result<Secret, Fault> {
        let seed = Secret::random(self.0.seed_len())?;
        let form = KeyForm::encode_seed(seed.expose_secret())?;
        Ok(to_pkcs8(row, form.expose_secret())?)
    }

    fn load(&self, envelope: &Envelope) -> Result<Box<dyn Key>, Fault> {
        let from_seed = |seed| {
            let wrong_len = |_| Fault::Damaged("its seed has the wrong length");
            PqdsaKeyPair::from_seed(self.0, seed).map_err(wrong_len)
        };
        let key = match KeyForm::decode(envelope.private_key, self.0.seed_len())? {
            KeyForm::Seed(seed) => from_seed(seed)?,
            // AWS-LC would take a seed's length for a seed. It checks t₀ and tr against the rest.
            KeyForm::Expanded(expanded) => Some(expanded)
                .filter(|expanded| expanded.len() != self.0.seed_len())
                .and_then(|expanded| PqdsaKeyPair::from_raw_private_key(self.0, expanded).ok())
                .ok_or(Fault::Damaged("its parts do not belong together"))?,
            KeyForm::Both(seed, stated) => {
                let key = from_seed(seed)?;
                if !bool::from(key.private_key().as_raw_bytes()?.as_ref().ct_eq(stated)) {
                    return Err(Fault::Damaged(
                        "its seed does not expand to its expanded key",
                    ));
                }
                key
            }
        };
        Ok(Box::new(key))
    }
}

impl Key for PqdsaKeyPair {
    fn public_key(&self) -> &[u8] {
        KeyPair::public_key(self).as_ref()
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut signature = vec![0; self.algorithm().signature_len()];
        self.sign(message, &mut signature)?;
        Ok(signature)
    }
}
