//! The RustCrypto `signature` traits. All use the pure mode with an empty context.

use crate::{Error, ExpandedKey, MlDsa44, MlDsa65, MlDsa87, ParameterSet, Signature};

kemlane_signing::encodings!(MlDsa44, MlDsa65, MlDsa87);
kemlane_signing::signers!(ExpandedKey);

#[cfg(feature = "alloc")]
mod loaded {
    use rand_core::TryCryptoRng;
    use signature::{MultipartSigner, MultipartVerifier, RandomizedMultipartSigner, Result};

    use crate::{Message, ParameterSet, Signature, SigningKey, VerifyingKey};

    kemlane_signing::signers!(SigningKey);
    kemlane_signing::key_pair!();

    fn mu<P: ParameterSet>(key: &VerifyingKey<P>, parts: &[&[u8]]) -> Result<[u8; 64]> {
        let mut hasher = key.mu_hasher(&[])?;
        parts.iter().for_each(|part| hasher.update(part));
        Ok(hasher.finish())
    }

    /// Deterministic, as `Signer` is.
    impl<P: ParameterSet> MultipartSigner<Signature<P>> for SigningKey<P> {
        fn try_multipart_sign(&self, parts: &[&[u8]]) -> Result<Signature<P>> {
            let mu = mu(self.verifying_key(), parts)?;
            Ok(self.sign_deterministic(Message::from_mu(&mu))?)
        }
    }

    impl<P: ParameterSet> RandomizedMultipartSigner<Signature<P>> for SigningKey<P> {
        fn try_multipart_sign_with_rng<R: TryCryptoRng + ?Sized>(
            &self,
            rng: &mut R,
            parts: &[&[u8]],
        ) -> Result<Signature<P>> {
            let mu = mu(self.verifying_key(), parts)?;
            Ok(self.sign(Message::from_mu(&mu), rng)?)
        }
    }

    impl<P: ParameterSet> MultipartVerifier<Signature<P>> for VerifyingKey<P> {
        fn multipart_verify(&self, parts: &[&[u8]], signature: &Signature<P>) -> Result<()> {
            Ok(self.verify(Message::from_mu(&mu(self, parts)?), signature)?)
        }
    }
}
