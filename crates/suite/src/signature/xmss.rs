//! The adapter for XMSS and XMSS^MT, whose parameter set is the start of the public key (RFC 9802).
//!
//! It only verifies. A private key has state, and lives in a `kemlane_xmss::KeyFile`.

use kemlane_xmss::Family;

use super::{Adapter, Envelope, Fault, Key, RawKey, Signature, Verify};
use crate::Secret;

impl Verify for Family {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        kemlane_xmss::verify(*self, public_key, message, signature).is_ok()
    }
}

impl Adapter for Family {
    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        Err(Fault::Stateful)
    }

    fn load(&self, _: &Envelope) -> Result<Box<dyn Key>, Fault> {
        Err(Fault::Stateful)
    }

    fn has_backends(&self) -> bool {
        true
    }

    fn family(&self) -> Option<super::Family> {
        Some(super::Family::Xmss(*self))
    }

    fn unwrap<'a>(&self, _: &'a [u8]) -> Result<RawKey<'a>, Fault> {
        Err(Fault::Stateful)
    }
}

impl Signature {
    /// The family whose parameter sets it verifies, if it is XMSS or XMSS^MT.
    #[doc(hidden)]
    pub fn xmss_family(&self) -> Option<Family> {
        match self.family()? {
            super::Family::Xmss(family) => Some(family),
            _ => None,
        }
    }
}
