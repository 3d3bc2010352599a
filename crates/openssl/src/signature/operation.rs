//! One signing or verification.

use std::sync::Arc;

use der::asn1::AnyRef;
use der::{Encode, Tag};
use kemlane_mldsa::{Message, MuHasher, hazmat};
use kemlane_suite::Family;
use rustls_pki_types::SignatureVerificationAlgorithm;
use zeroize::Zeroizing;

use super::key::{Private, SignatureKey};
use super::options::{Options, Rnd};
use crate::error::{Reason, Result};
use crate::key::{Algorithm, Key};
use crate::stack;

/// The most bytes of a message in pieces that must be kept until its end.
pub(super) const MOST_KEPT: usize = 64 << 20;

#[derive(Clone, Default)]
pub(crate) struct Operation {
    /// They suit the key.
    options: Options,
    key: Option<Arc<SignatureKey>>,
    /// ML-DSA hashes a message as its pieces come.
    hashed: Option<MuHasher>,
    /// The others hash a random value first, or read the message twice.
    kept: Vec<u8>,
    /// A piece was refused, so what is here is not the caller's message.
    lacks_a_piece: bool,
}

impl Operation {
    /// Starts again. As in OpenSSL, the key stays if none is given, and so do most options.
    pub(crate) fn start(&mut self, key: Option<&Key>) -> Result<()> {
        self.options.is_mu = false;
        (self.hashed, self.kept, self.lacks_a_piece) = (None, Vec::new(), false);
        if let Some(key) = key {
            let key = key.material::<SignatureKey>()?;
            self.options.check(key.signer)?;
            self.key = Some(key);
        }
        self.key().map(drop)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// Changes nothing unless all is well.
    pub(crate) fn set_options(&mut self, options: Options) -> Result<()> {
        if let Some(key) = &self.key {
            options.check(key.signer)?;
        }
        let prefix = |it: &Options| (it.context.clone(), it.is_encoded, it.is_mu);
        if self.hashed.is_some() && prefix(&options) != prefix(&self.options) {
            let why = "ML-DSA's context and encoding cannot change after the message has begun";
            return Err(Reason::NotAllowed.because(why));
        }
        self.options = options;
        Ok(())
    }

    pub(crate) fn algorithm(&self) -> Result<&'static str> {
        Ok(self.key()?.signer.name())
    }

    /// X.509's AlgorithmIdentifier, in DER.
    pub(crate) fn algorithm_id(&self) -> Result<Vec<u8>> {
        let contents = self.key()?.signer.row.signature_alg_id();
        Ok(AnyRef::new(Tag::Sequence, &contents)?.to_der()?)
    }

    pub(crate) fn signature_len(&self) -> Result<usize> {
        Ok(self.key()?.signer.row.max_signature_len())
    }

    pub(crate) fn update(&mut self, piece: &[u8]) -> Result<()> {
        let signer = self.key()?.signer;
        if let Family::MlDsa(_) = signer.family {
            let hash = self.hashed.take().map_or_else(|| self.start_hash(), Ok)?;
            self.hashed.insert(hash).update(piece);
            return Ok(());
        }
        self.lacks_a_piece |= piece.len() > MOST_KEPT - self.kept.len();
        self.kept()?;
        self.kept.extend(piece);
        Ok(())
    }

    /// Signs `message`, or else the pieces so far.
    pub(crate) fn sign(&self, message: Option<&[u8]>) -> Result<Vec<u8>> {
        self.refuse_both(message)?;
        let SignatureKey {
            signer, private, ..
        } = self.key()?;
        match private {
            None => Err(Reason::MissingKey.because("signing needs a private key")),
            Some(Private::MlDsa { key, .. }) => {
                let mut rnd = Zeroizing::new(Rnd::default());
                if let Some(hedge) = self.options.hedge(rnd.len())? {
                    rnd.copy_from_slice(&hedge);
                }
                self.for_ml_dsa(message, |message| key.sign_with(message, &rnd))
            }
            Some(Private::Other(key)) => {
                let message = message.map_or_else(|| self.kept(), Ok)?;
                stack::run(signer.stack(), || match signer.family {
                    Family::SlhDsa { n } => {
                        let hedge = self.options.hedge(n)?;
                        let hedge = hedge.as_deref().map(Vec::as_slice);
                        Ok(key.sign_slh_dsa(self.options.for_slh_dsa(message)?, hedge)?)
                    }
                    _ => Ok(key.sign(message)?),
                })
            }
        }
    }

    /// Verifies `message`, or else the pieces so far.
    pub(crate) fn verify(&self, message: Option<&[u8]>, signature: &[u8]) -> Result<bool> {
        self.refuse_both(message)?;
        let SignatureKey { signer, public, .. } = self.key()?;
        if let Family::MlDsa(set) = signer.family {
            return self.for_ml_dsa(message, |message| set.verify(public, message, signature));
        }
        let (row, message) = (signer.row, message.map_or_else(|| self.kept(), Ok)?);
        stack::run(signer.stack_to_verify(), || {
            Ok(match signer.family {
                Family::SlhDsa { .. } => {
                    row.verify_slh_dsa(public, self.options.for_slh_dsa(message)?, signature)
                }
                _ => row.verify_signature(public, message, signature).is_ok(),
            })
        })
    }

    /// The pieces would be left out of what is signed.
    fn refuse_both(&self, whole: Option<&[u8]>) -> Result<()> {
        let has_pieces = self.hashed.is_some() || !self.kept.is_empty() || self.lacks_a_piece;
        match whole.is_some() && has_pieces {
            true => Err(Reason::NotAllowed.because("a message cannot be both whole and in pieces")),
            false => Ok(()),
        }
    }

    /// A whole message is passed on unhashed, so that its μ shares the lanes with other work.
    fn for_ml_dsa<T>(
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
                mu = (self.hashed.clone().map_or_else(|| self.start_hash(), Ok)?).finish();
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

    fn kept(&self) -> Result<&[u8]> {
        match self.lacks_a_piece {
            false => Ok(&self.kept),
            true => Err(Reason::NotAllowed.because(format_args!(
                "{} takes at most {} MiB in pieces; give a longer message in one call",
                self.algorithm()?,
                MOST_KEPT >> 20
            ))),
        }
    }

    fn key(&self) -> Result<&SignatureKey> {
        let key = self.key.as_deref();
        key.ok_or_else(|| Reason::MissingKey.because("the operation has no key"))
    }
}
