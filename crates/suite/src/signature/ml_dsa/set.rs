//! ML-DSA's rows, for the OpenSSL provider and for the signatures of a chain.

use kemlane_mldsa::{Message, MlDsa44, MlDsa65, MlDsa87, ParameterSet, batch};

use super::{CACHE, Loaded, MlDsa, Operations, is_valid};
use crate::signature::{Signature, table};
use crate::{Error, Secret, faults};

/// A parameter set.
pub struct Set {
    /// Its row.
    pub row: &'static Signature,
    /// The bytes in a public key.
    pub public_len: usize,
    /// The bytes in an expanded private key.
    pub private_len: usize,
    operations: &'static dyn Operations,
}

/// All three.
pub static SETS: [Set; 3] = [
    Set::new(&table::ML_DSA_44, &MlDsa::<MlDsa44>::ADAPTER),
    Set::new(&table::ML_DSA_65, &MlDsa::<MlDsa65>::ADAPTER),
    Set::new(&table::ML_DSA_87, &MlDsa::<MlDsa87>::ADAPTER),
];

impl Set {
    const fn new<P: ParameterSet>(row: &'static Signature, adapter: &'static MlDsa<P>) -> Self {
        Self {
            row,
            public_len: P::VERIFYING_KEY_LEN,
            private_len: P::EXPANDED_KEY_LEN,
            operations: adapter,
        }
    }

    /// Loads the key of a seed.
    pub fn load_seed(&self, seed: &[u8]) -> Result<PrivateKey, Error> {
        let (row, key) = (self.row, self.operations.load_seed(seed)?);
        Ok(PrivateKey { row, key })
    }

    /// Fails unless the key's s₁ and s₂ are in range, and its t₀ and tr follow from them.
    pub fn load_expanded(&self, expanded: &[u8]) -> Result<PrivateKey, Error> {
        let (row, key) = (self.row, self.operations.load_expanded(expanded)?);
        Ok(PrivateKey { row, key })
    }

    /// Whether the signature holds. An error means that it could not be checked.
    pub fn verify(&self, key: &[u8], message: Message, signature: &[u8]) -> Result<bool, Error> {
        let is_valid = self.operations.check(key, message, signature)?;
        Ok(self.row.verdict(is_valid).is_ok())
    }
}

/// A private key that keeps its matrix.
pub struct PrivateKey {
    #[cfg_attr(not(feature = "hazmat"), allow(dead_code))]
    row: &'static Signature,
    key: Box<dyn Loaded>,
}

impl PrivateKey {
    /// FIPS 204's pk.
    pub fn public_key(&self) -> &[u8] {
        self.key.public_key()
    }

    /// FIPS 204's sk.
    pub fn expanded(&self) -> Secret {
        self.key.expanded()
    }

    /// Signs with the caller's randomness, which is all zeros in a deterministic signature.
    #[cfg(feature = "hazmat")]
    pub fn sign_with(&self, message: Message, rnd: &[u8; 32]) -> Result<Vec<u8>, Error> {
        faults::check("sign", self.row.name)?;
        Ok(self.key.sign_with(message, rnd)?)
    }
}

/// A signature to verify, on a whole message with an empty context.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// The parameter set.
    pub set: &'static Set,
    /// The public key.
    pub key: &'a [u8],
    /// The message.
    pub message: &'a [u8],
    /// The signature.
    pub signature: &'a [u8],
}

/// The verdict that each item's row would give, with their hashes side by side in the lanes.
pub fn verify_batch(items: &[Signed]) -> Result<Vec<bool>, Error> {
    let parsed = Vec::from_iter(items.iter().map(|it| it.set.operations.recall(it.key)));
    let items = items.iter().zip(&parsed);
    let claims = Vec::from_iter(items.clone().map(|(it, parsed)| match parsed {
        Some(parsed) => parsed.claim(it.message, it.signature),
        None => it.set.operations.claim(it.key, it.message, it.signature),
    }));
    let verdicts = batch::verify(&claims);
    let verdicts = items.zip(verdicts).map(|((it, parsed), verdict)| {
        let (
            Set {
                row, operations, ..
            },
            is_valid,
        ) = (it.set, is_valid(verdict)?);
        if is_valid && parsed.is_none() {
            operations.remember(it.key);
        }
        Ok(row.verdict(is_valid).is_ok() && faults::check("verify-batch", row.name).is_ok())
    });
    verdicts.collect()
}

/// Frees the parsed keys that verification has kept.
pub fn forget_keys() {
    CACHE.clear();
}
