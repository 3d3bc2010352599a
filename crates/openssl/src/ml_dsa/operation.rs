//! One signing or verification, with the options of OpenSSL's EVP_SIGNATURE-ML-DSA(7).

use std::sync::Arc;

use kemlane_mldsa::{Message, MuHasher, hazmat};
use zeroize::Zeroizing;

use super::key::MlDsaKey;
use crate::error::{Reason, Result};
use crate::key::Key;

/// The signer's randomness.
type Rnd = [u8; 32];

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
        if self.context.len() > u8::MAX.into() {
            return Err(Reason::Parameter.because("context-string may have 255 bytes at most"));
        }
        match self.test_entropy.as_ref().map(|entropy| entropy.len()) {
            Some(len) if len != size_of::<Rnd>() => Err(Reason::Parameter.because(format_args!(
                "test-entropy has {len} bytes, but must have 32"
            ))),
            _ => Ok(()),
        }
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
    pieces: Option<MuHasher>,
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
        self.pieces.insert(hash).update(piece);
        Ok(())
    }

    /// Signs `message`, or else the pieces so far.
    pub(crate) fn sign(&self, message: Option<&[u8]>) -> Result<Vec<u8>> {
        let missing = || Reason::MissingKey.because("signing needs a private key");
        let private = self.key()?.private.as_ref().ok_or_else(missing)?;
        let rnd = self.options.rnd()?;
        self.with_message(message, |message| private.sign_with(message, &rnd))
    }

    /// Verifies `message`, or else the pieces so far.
    pub(crate) fn verify(&self, message: Option<&[u8]>, signature: &[u8]) -> Result<bool> {
        let MlDsaKey { set, public, .. } = self.key()?;
        self.with_message(message, |message| set.verify(public, message, signature))
    }

    /// A whole message is passed on unhashed, so that its μ shares the lanes with other work.
    fn with_message<T>(
        &self,
        whole: Option<&[u8]>,
        work: impl FnOnce(Message) -> std::result::Result<T, kemlane_suite::Error>,
    ) -> Result<T> {
        let options = &self.options;
        let mu;
        let message = match whole {
            Some(mu) if options.is_mu => {
                let wrong_len = |_| Reason::Parameter.because("mu must have 64 bytes");
                Message::from_mu(mu.try_into().map_err(wrong_len)?)
            }
            Some(encoded) if options.is_encoded => hazmat::encoded(encoded),
            Some(message) => Message::with_context(message, &options.context)?,
            None => {
                mu = (self.pieces.clone().map_or_else(|| self.start_hash(), Ok)?).finish();
                Message::from_mu(&mu)
            }
        };
        Ok(work(message)?)
    }

    fn start_hash(&self) -> Result<MuHasher> {
        let (options, public) = (&self.options, &self.key()?.public);
        if options.is_mu {
            return Err(Reason::NotAllowed.because("mu cannot be given in pieces"));
        }
        Ok(match options.is_encoded {
            true => hazmat::encoded_mu_hasher(public)?,
            false => MuHasher::new(public, &options.context)?,
        })
    }

    fn key(&self) -> Result<&MlDsaKey> {
        let key = self.key.as_deref();
        key.ok_or_else(|| Reason::MissingKey.because("the operation has no key"))
    }
}
