//! One signing or verification, with the options of OpenSSL's EVP_SIGNATURE-ML-DSA(7).

use std::sync::Arc;

use kemlane_keccak::Sponge;
use kemlane_suite::external_mu::{Mu, Rnd};
use zeroize::Zeroizing;

use super::hash_of;
use super::key::MlDsaKey;
use crate::error::{Reason, Result};
use crate::key::Key;
use crate::stack::{self, Need};

#[derive(Clone, Default)]
pub(crate) struct Options {
    /// FIPS 204's ctx.
    pub(crate) context: Vec<u8>,
    /// Stands in for fresh randomness, even in a deterministic signature.
    pub(crate) test_entropy: Option<Zeroizing<Vec<u8>>>,
    pub(crate) is_deterministic: bool,
    /// The message is M′, which has its prefix already.
    pub(crate) is_encoded: bool,
    /// The message is μ.
    pub(crate) is_mu: bool,
    /// What a verification in pieces will check.
    pub(crate) signature: Vec<u8>,
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        self.context_len()?;
        match self.test_entropy.as_ref().map(|entropy| entropy.len()) {
            Some(len) if len != size_of::<Rnd>() => Err(Reason::Parameter.because(format_args!(
                "test-entropy has {len} bytes, but must have 32"
            ))),
            _ => Ok(()),
        }
    }

    fn context_len(&self) -> Result<u8> {
        let too_long = |_| Reason::Parameter.because("context-string may have 255 bytes at most");
        self.context.len().try_into().map_err(too_long)
    }

    fn rnd(&self) -> Result<Zeroizing<Rnd>> {
        let mut rnd = Zeroizing::new(Rnd::default());
        match &self.test_entropy {
            Some(entropy) => rnd.copy_from_slice(entropy),
            None if self.is_deterministic => {}
            None => getrandom::fill(&mut *rnd)?,
        }
        Ok(rnd)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Operation {
    pub(crate) options: Options,
    key: Option<Arc<MlDsaKey>>,
    /// The hash of a message that is coming in pieces.
    pieces: Option<Sponge>,
}

impl Operation {
    /// Starts again. As in OpenSSL, the key stays if none is given, and so do most options.
    pub(crate) fn start(&mut self, key: Option<&Key>) -> Result<()> {
        if let Some(key) = key {
            self.key = Some(key.material()?);
        }
        self.options.is_mu = false;
        self.pieces = None;
        self.key().map(drop)
    }

    pub(crate) fn algorithm(&self) -> Result<&'static str> {
        Ok(self.key()?.set.row.name())
    }

    pub(crate) fn algorithm_id(&self) -> Result<Vec<u8>> {
        Ok(super::algorithm_id(self.key()?.set.row))
    }

    pub(crate) fn signature_len(&self) -> Result<usize> {
        Ok(self.key()?.set.row.max_signature_len())
    }

    pub(crate) fn update(&mut self, piece: &[u8]) -> Result<()> {
        let hash = self.pieces.take().map_or_else(|| self.start_hash(), Ok)?;
        self.pieces.insert(hash).absorb(piece);
        Ok(())
    }

    /// Signs `message`, or else the pieces so far.
    pub(crate) fn sign(&self, message: Option<&[u8]>) -> Result<Vec<u8>> {
        let MlDsaKey { set, private, .. } = self.key()?;
        let missing = || Reason::MissingKey.because("signing needs a private key");
        let private = private.as_ref().ok_or_else(missing)?;
        let (mu, rnd) = (self.mu(message)?, self.options.rnd()?);
        stack::run(Need::ML_DSA, || {
            let signature = set.sign(private, &mu, &rnd);
            signature.ok_or_else(|| Reason::Internal.because("AWS-LC could not sign"))
        })
    }

    /// Verifies `message`, or else the pieces so far.
    pub(crate) fn verify(&self, message: Option<&[u8]>, signature: &[u8]) -> Result<bool> {
        let MlDsaKey { set, public, .. } = self.key()?;
        let mu = self.mu(message)?;
        stack::run(Need::ML_DSA, || Ok(set.verify(public, &mu, signature)))
    }

    /// μ = H(tr ‖ M′, 64): FIPS 204, algorithm 7, line 6.
    fn mu(&self, message: Option<&[u8]>) -> Result<Mu> {
        let mut hash = match (message, &self.pieces) {
            (Some(mu), _) if self.options.is_mu => {
                let wrong_len = |_| Reason::Parameter.because("mu must have 64 bytes");
                return mu.try_into().map_err(wrong_len);
            }
            (None, Some(pieces)) => pieces.clone(),
            _ => self.start_hash()?,
        };
        hash.absorb(message.unwrap_or_default());
        let mut mu = [0; 64];
        hash.squeeze(&mut mu);
        Ok(mu)
    }

    /// Absorbs tr, and the prefix of M′ (algorithm 2, line 10).
    fn start_hash(&self) -> Result<Sponge> {
        let options = &self.options;
        if options.is_mu {
            return Err(Reason::NotAllowed.because("mu cannot be given in pieces"));
        }
        let mut hash = hash_of(&self.key()?.tr)?;
        if !options.is_encoded {
            hash.absorb(&[0, options.context_len()?]);
            hash.absorb(&options.context);
        }
        Ok(hash)
    }

    fn key(&self) -> Result<&MlDsaKey> {
        let key = self.key.as_deref();
        key.ok_or_else(|| Reason::MissingKey.because("the operation has no key"))
    }
}
