//! ML-DSA's keys.

use std::ffi::CStr;
use std::sync::Arc;

use kemlane_suite::Secret;
use kemlane_suite::ml_dsa::{PrivateKey, SEED_LEN};
use zeroize::Zeroizing;

use super::Set;
use crate::error::{Reason, Result};
use crate::key::{self, Algorithm, Material, Parts, Request};
use crate::stack::Need;
use crate::value::Value;

pub(super) struct MlDsaKey {
    pub(super) set: &'static Set,
    /// Only bytes, since most are used once. The suite keeps the matrices of those that recur.
    pub(super) public: Vec<u8>,
    pub(super) private: Option<PrivateKey>,
    /// The private key as OpenSSL exports it.
    expanded: Option<Secret>,
    seed: Option<Zeroizing<Vec<u8>>>,
}

impl Algorithm for Set {
    fn name(&self) -> &'static str {
        self.row.name()
    }

    fn stack(&self) -> Need {
        Need::LITTLE
    }

    fn attribute(&self, name: &CStr) -> Option<Value<'static>> {
        match name.to_bytes() {
            b"bits" => Some(Value::count(8 * self.public_len)),
            b"max-size" => Some(Value::count(self.row.max_signature_len())),
            // None: the message is signed whole.
            b"mandatory-digest" => Some(Value::Text(c"")),
            _ => key::strength(
                name,
                self.row.security_category()?,
                self.row.security_bits()?,
            ),
        }
    }

    fn generate(&'static self, request: &Request) -> Result<Arc<dyn Material>> {
        let mut fresh = Zeroizing::new([0; SEED_LEN]);
        getrandom::fill(&mut *fresh)?;
        self.import(Parts {
            seed: Some(request.seed.as_deref().map_or(&*fresh, Vec::as_slice)),
            ..Parts::default()
        })
    }

    fn import(&'static self, parts: Parts) -> Result<Arc<dyn Material>> {
        let name = self.row.name();
        let check_len = |what, bytes: &[u8], expected| match bytes.len() {
            actual if actual == expected => Ok(()),
            actual => Err(Reason::Input.because(format_args!(
                "the {name} {what} has {actual} bytes, but must have {expected}"
            ))),
        };
        let loaded = |key: PrivateKey| (key.public_key().into(), Some(key));
        let (public, private) = match (parts.seed, parts.private, parts.public) {
            (Some(seed), ..) => {
                check_len("seed", seed, SEED_LEN)?;
                loaded(self.load_seed(seed)?)
            }
            (_, Some(private), _) => {
                check_len("private key", private, self.private_len)?;
                loaded(self.load_expanded(private)?)
            }
            (.., Some(public)) => {
                check_len("public key", public, self.public_len)?;
                (public.into(), None)
            }
            _ => return Err(Reason::MissingKey.because("there is no key to import")),
        };
        Ok(Arc::new(MlDsaKey {
            set: self,
            public,
            expanded: private.as_ref().map(PrivateKey::expanded),
            private,
            seed: parts.seed.map(|seed| Zeroizing::new(seed.into())),
        }))
    }
}

impl Material for MlDsaKey {
    fn parts(&self) -> Parts<'_> {
        Parts {
            seed: self.seed.as_deref().map(Vec::as_slice),
            private: self.expanded.as_ref().map(Secret::expose_secret),
            public: Some(&self.public),
        }
    }

    fn has_private(&self) -> bool {
        self.private.is_some()
    }

    /// Importing derived the public key from the private one, which leaves nothing to check.
    fn check_pair(&self) -> Result<()> {
        Ok(())
    }
}
