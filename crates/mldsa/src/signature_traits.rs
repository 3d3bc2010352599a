//! The RustCrypto `signature` traits. All use the pure mode with an empty context.

use rand_core::TryCryptoRng;
use signature::{RandomizedSigner, Result, SignatureEncoding, Signer};

use crate::{Error, ExpandedKey, MlDsa44, MlDsa65, MlDsa87, ParameterSet, Signature};

/// With `alloc`, the error is kept as the source.
impl From<Error> for signature::Error {
    #[cfg(feature = "alloc")]
    fn from(error: Error) -> Self {
        Self::from_source(error)
    }

    #[cfg(not(feature = "alloc"))]
    fn from(_: Error) -> Self {
        Self::new()
    }
}

macro_rules! into_array {
    ($($set:ty),*) => {$(
        impl From<Signature<$set>> for [u8; <$set>::SIGNATURE_LEN] {
            fn from(signature: Signature<$set>) -> Self {
                *signature.0
            }
        }
    )*};
}

into_array!(MlDsa44, MlDsa65, MlDsa87);

impl<P: ParameterSet<SignatureBytes: From<Self>>> SignatureEncoding for Signature<P> {
    type Repr = P::SignatureBytes;
}

macro_rules! signers {
    ($key:ident) => {
        /// Deterministic, as the trait gives no randomness. [`RandomizedSigner`] is hedged.
        impl<P: ParameterSet> Signer<Signature<P>> for $key<P> {
            fn try_sign(&self, message: &[u8]) -> Result<Signature<P>> {
                Ok(self.sign_deterministic(message)?)
            }
        }

        impl<P: ParameterSet> RandomizedSigner<Signature<P>> for $key<P> {
            fn try_sign_with_rng<R: TryCryptoRng + ?Sized>(
                &self,
                rng: &mut R,
                message: &[u8],
            ) -> Result<Signature<P>> {
                Ok(self.sign(message, rng)?)
            }
        }
    };
}

signers!(ExpandedKey);

#[cfg(feature = "alloc")]
mod loaded {
    use signature::{KeypairRef, MultipartSigner, MultipartVerifier};
    use signature::{RandomizedMultipartSigner, Verifier};

    use super::{ParameterSet, RandomizedSigner, Result, Signature, Signer, TryCryptoRng};
    use crate::{Message, SigningKey, VerifyingKey};

    signers!(SigningKey);

    impl<P: ParameterSet> AsRef<VerifyingKey<P>> for SigningKey<P> {
        fn as_ref(&self) -> &VerifyingKey<P> {
            self.verifying_key()
        }
    }

    impl<P: ParameterSet> KeypairRef for SigningKey<P> {
        type VerifyingKey = VerifyingKey<P>;
    }

    impl<P: ParameterSet> Verifier<Signature<P>> for VerifyingKey<P> {
        fn verify(&self, message: &[u8], signature: &Signature<P>) -> Result<()> {
            Ok(self.verify(message, signature)?)
        }
    }

    fn mu<P: ParameterSet>(key: &VerifyingKey<P>, parts: &[&[u8]]) -> Result<[u8; 64]> {
        let mut hasher = key.mu_hasher(&[])?;
        parts.iter().for_each(|part| hasher.update(part));
        Ok(hasher.finish())
    }

    /// Deterministic, as [`Signer`] is.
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
