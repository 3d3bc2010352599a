//! The adapter for XMSS and XMSS^MT, whose parameter set is the start of the public key (RFC 9802).
//!
//! It only verifies. A private key has state, and lives in a `kemlane_xmss::KeyFile`.

use kemlane_xmss::Family;
use pkcs8::PrivateKeyInfoRef;

use super::{Adapter, Fault, Key, Signature};
use crate::Secret;

impl Adapter for Family {
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        kemlane_xmss::verify(*self, public_key, message, signature).is_ok()
    }

    fn generate(&self, _: &Signature) -> Result<Secret, Fault> {
        Err(Fault::Stateful)
    }

    fn load(&self, _: &[u8], _: &PrivateKeyInfoRef) -> Result<Box<dyn Key>, Fault> {
        Err(Fault::Stateful)
    }
}
