//! The RustCrypto `signature` traits. All use the pure mode with an empty context.

#[cfg(feature = "alloc")]
use crate::SigningKey;
use crate::{ParameterSet, Signature, VerifyingKey};

#[cfg(feature = "alloc")]
kemlane_signing::signers!(SigningKey);
kemlane_signing::key_pair!();
