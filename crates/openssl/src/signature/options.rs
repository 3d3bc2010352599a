//! The parameters of OpenSSL's EVP_SIGNATURE-ML-DSA(7) and EVP_SIGNATURE-SLH-DSA(7).

use kemlane_slhdsa::{Message, hazmat};
use kemlane_suite::Family;
use zeroize::Zeroizing;

use super::Signer;
use crate::error::{Reason, Result};

/// The signer's randomness in FIPS 204.
pub(super) type Rnd = [u8; 32];

#[derive(Clone, Default)]
pub(crate) struct Options {
    /// The standards' ctx.
    pub(crate) context: Vec<u8>,
    /// Stands in for fresh randomness, even in a deterministic signature.
    pub(crate) test_entropy: Option<Zeroizing<Vec<u8>>>,
    pub(crate) is_deterministic: bool,
    /// The message is M′, which has its prefix already.
    pub(crate) is_encoded: bool,
    /// The message is ML-DSA's μ.
    pub(crate) is_mu: bool,
    /// What a verification in pieces will check.
    pub(crate) signature: Vec<u8>,
}

impl Options {
    /// An option that the algorithm lacks is refused, since whoever set it counts on it.
    pub(super) fn check(&self, signer: &Signer) -> Result<()> {
        if self.context.len() > u8::MAX.into() {
            return Err(Reason::Parameter.because("context-string may have 255 bytes at most"));
        }
        let hedge_len = hedge_len(signer);
        let is_fips = hedge_len.is_some();
        let uses = [
            ("context-string", !self.context.is_empty(), is_fips),
            ("test-entropy", self.test_entropy.is_some(), is_fips),
            ("deterministic", self.is_deterministic, is_fips),
            ("message-encoding", self.is_encoded, is_fips),
            ("mu", self.is_mu, matches!(signer.family, Family::MlDsa(_))),
        ];
        if let Some((name, ..)) = uses.iter().find(|&&(_, is_set, has)| is_set && !has) {
            return Err(Reason::Parameter.because(format_args!("{} takes no {name}", signer.row)));
        }
        match self.test_entropy.as_ref().map(|it| it.len()).zip(hedge_len) {
            Some((actual, expected)) if actual != expected => Err(Reason::Parameter.because(
                format_args!("test-entropy has {actual} bytes, but must have {expected}"),
            )),
            _ => Ok(()),
        }
    }

    /// The randomness of one signature. A deterministic one has none.
    pub(super) fn hedge(&self, len: usize) -> Result<Option<Zeroizing<Vec<u8>>>> {
        if self.test_entropy.is_some() || self.is_deterministic {
            return Ok(self.test_entropy.clone());
        }
        let mut fresh = Zeroizing::new(vec![0; len]);
        getrandom::fill(&mut fresh)?;
        Ok(Some(fresh))
    }

    /// What SLH-DSA signs for `bytes`.
    pub(super) fn for_slh_dsa<'a>(&'a self, bytes: &'a [u8]) -> Result<Message<'a>> {
        match self.is_encoded {
            true => Ok(hazmat::encoded(bytes)),
            false => Message::with_context(bytes, &self.context)
                .map_err(|error| Reason::Parameter.because(error)),
        }
    }
}

fn hedge_len(signer: &Signer) -> Option<usize> {
    match signer.family {
        Family::MlDsa(_) => Some(size_of::<Rnd>()),
        Family::SlhDsa { n } => Some(n),
        Family::Falcon { .. } | Family::Xmss(_) => None,
    }
}
