//! The public types around a signature. They are macros so that each crate has types of its own,
//! and they use that crate's `ParameterSet`, `Error` and keys.

use core::fmt::Debug;

use kemlane_cpu::Zero;

/// A byte array.
pub trait Bytes: Zero + AsRef<[u8]> + AsMut<[u8]> + Debug + Eq + Send + Sync {}

impl<const N: usize> Bytes for [u8; N] {}

/// Defines `Signature`.
#[macro_export]
macro_rules! signature_type {
    () => {
        /// A signature's bytes. With `alloc` they are on the heap, which keeps copies off a small stack.
        pub struct Signature<P: ParameterSet>(pub(crate) kemlane_cpu::Stored<P::SignatureBytes>);

        impl<P: ParameterSet> Signature<P> {
            pub(crate) fn empty() -> Self {
                Self(kemlane_cpu::Stored::new(|| kemlane_cpu::Zero::ZERO))
            }

            /// The bytes, as an array.
            pub fn as_bytes(&self) -> &P::SignatureBytes {
                &self.0
            }
        }

        impl<P: ParameterSet> Clone for Signature<P> {
            fn clone(&self) -> Self {
                Self(kemlane_cpu::Stored::copy_of(&self.0, || {
                    kemlane_cpu::Zero::ZERO
                }))
            }
        }

        impl<P: ParameterSet> PartialEq for Signature<P> {
            fn eq(&self, other: &Self) -> bool {
                self[..] == other[..]
            }
        }

        impl<P: ParameterSet> Eq for Signature<P> {}

        impl<P: ParameterSet> core::ops::Deref for Signature<P> {
            type Target = [u8];

            fn deref(&self) -> &[u8] {
                self.0.as_ref()
            }
        }

        impl<P: ParameterSet> AsRef<[u8]> for Signature<P> {
            fn as_ref(&self) -> &[u8] {
                self
            }
        }

        /// It checks only the length. Verification checks the rest.
        impl<P: ParameterSet> TryFrom<&[u8]> for Signature<P> {
            type Error = Error;

            fn try_from(bytes: &[u8]) -> Result<Self, Error> {
                Error::check_signature(P::SET, bytes)?;
                let mut signature = Self::empty();
                signature.0.as_mut().copy_from_slice(bytes);
                Ok(signature)
            }
        }

        impl<P: ParameterSet> core::fmt::Debug for Signature<P> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "Signature<{}>({:02x?}…)", P::NAME, &self[..8])
            }
        }
    };
}

/// The `signature` crate's encoding and error, for the sets named.
#[macro_export]
macro_rules! encodings {
    ($($set:ty),*) => {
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

        $(impl From<Signature<$set>> for [u8; <$set>::SIGNATURE_LEN] {
            fn from(signature: Signature<$set>) -> Self {
                *signature.0
            }
        })*

        impl<P: ParameterSet<SignatureBytes: From<Self>>> signature::SignatureEncoding for Signature<P> {
            type Repr = P::SignatureBytes;
        }
    };
}

/// Its signing traits, for the key named.
#[macro_export]
macro_rules! signers {
    ($key:ident) => {
        /// Deterministic, as the trait gives no randomness. `RandomizedSigner` is hedged.
        impl<P: ParameterSet> signature::Signer<Signature<P>> for $key<P> {
            fn try_sign(&self, message: &[u8]) -> signature::Result<Signature<P>> {
                Ok(self.sign_deterministic(message)?)
            }
        }

        impl<P: ParameterSet> signature::RandomizedSigner<Signature<P>> for $key<P> {
            fn try_sign_with_rng<R: rand_core::TryCryptoRng + ?Sized>(
                &self,
                rng: &mut R,
                message: &[u8],
            ) -> signature::Result<Signature<P>> {
                Ok(self.sign(message, rng)?)
            }
        }
    };
}

/// Its traits for `VerifyingKey`, and for getting one from a `SigningKey`.
#[macro_export]
macro_rules! key_pair {
    () => {
        #[cfg(feature = "alloc")]
        impl<P: ParameterSet> AsRef<VerifyingKey<P>> for SigningKey<P> {
            fn as_ref(&self) -> &VerifyingKey<P> {
                self.verifying_key()
            }
        }

        #[cfg(feature = "alloc")]
        impl<P: ParameterSet> signature::KeypairRef for SigningKey<P> {
            type VerifyingKey = VerifyingKey<P>;
        }

        impl<P: ParameterSet> signature::Verifier<Signature<P>> for VerifyingKey<P> {
            fn verify(&self, message: &[u8], signature: &Signature<P>) -> signature::Result<()> {
                Ok(self.verify(message, signature)?)
            }
        }
    };
}
