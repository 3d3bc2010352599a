//! A key whose private half is elsewhere, as in a token.

use rustls_pki_types::SignatureVerificationAlgorithm;

use super::{Fault, Key, Method, Signature};

/// What holds such a key. It blocks while it signs.
pub trait ExternalKey: Send + Sync {
    /// A signature that the order [accepts](Order::accepts), or why there is none.
    fn sign(&self, order: Order) -> Result<Vec<u8>, String>;
}

/// A signature to be made.
pub struct Order {
    method: Method,
    public_key: Vec<u8>,
    /// What to sign, whole.
    pub message: Vec<u8>,
}

impl Order {
    /// The TLS scheme that has its hash and padding, even if it is for a certificate.
    pub fn code_point(&self) -> Option<u16> {
        self.method.scheme.map(|scheme| scheme.code_point)
    }

    /// Whether `signature` holds under the public key.
    pub fn accepts(&self, signature: &[u8]) -> bool {
        let verdict = (self.method).verify_signature(&self.public_key, &self.message, signature);
        verdict.is_ok()
    }
}

pub(super) struct External {
    pub(super) row: &'static Signature,
    pub(super) public_key: Vec<u8>,
    pub(super) holder: Box<dyn ExternalKey>,
}

impl Key for External {
    fn public_key(&self) -> &[u8] {
        &self.public_key
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let method = Method::find(&self.row.key_id, &self.row.signature_id);
        self.sign_by(&method.ok_or(Fault::Library)?, message)
    }

    fn sign_by(&self, method: &Method, message: &[u8]) -> Result<Vec<u8>, Fault> {
        let order = Order {
            method: *method,
            public_key: self.public_key.clone(),
            message: message.into(),
        };
        self.holder.sign(order).map_err(Fault::External)
    }
}
