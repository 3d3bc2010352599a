//! ML-DSA's keys.

use std::ffi::CStr;
use std::sync::Arc;

use kemlane_suite::external_mu::Seed;
use zeroize::Zeroizing;

use super::{Set, hash_of};
use crate::error::{Reason, Result};
use crate::key::{self, Algorithm, Material, Parts, Request};
use crate::stack::Need;
use crate::value::Value;

pub(super) struct MlDsaKey {
    pub(super) set: &'static Set,
    pub(super) public: Vec<u8>,
    /// The hash of the public key, with which every message is hashed.
    pub(super) tr: [u8; 64],
    pub(super) private: Option<Zeroizing<Vec<u8>>>,
    seed: Option<Zeroizing<Vec<u8>>>,
}

impl Algorithm for Set {
    fn name(&self) -> &'static str {
        self.row.name()
    }

    fn stack(&self) -> Need {
        Need::ML_DSA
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
        let mut fresh = Zeroizing::new(Seed::default());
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
        let (public, private) = match (parts.seed, parts.private, parts.public) {
            (Some(seed), ..) => {
                check_len("seed", seed, size_of::<Seed>())?;
                let pair = seed.first_chunk().and_then(|seed| self.key_pair(seed));
                let failed = || Reason::Internal.because("AWS-LC could not expand the seed");
                let (public, private) = pair.ok_or_else(failed)?;
                (public, Some(private))
            }
            (_, Some(private), _) => {
                check_len("private key", private, self.private_len)?;
                let damaged = || Reason::Input.because(format_args!("the {name} key is damaged"));
                let public = self.public_key(private).ok_or_else(damaged)?;
                (public, Some(Zeroizing::new(private.into())))
            }
            (.., Some(public)) => {
                check_len("public key", public, self.public_len)?;
                (public.into(), None)
            }
            _ => return Err(Reason::MissingKey.because("there is no key to import")),
        };
        let mut tr = [0; 64];
        hash_of(&public)?.squeeze(&mut tr);
        Ok(Arc::new(MlDsaKey {
            set: self,
            public,
            tr,
            private,
            seed: parts.seed.map(|seed| Zeroizing::new(seed.into())),
        }))
    }
}

impl Material for MlDsaKey {
    fn parts(&self) -> Parts<'_> {
        Parts {
            seed: self.seed.as_deref().map(Vec::as_slice),
            private: self.private.as_deref().map(Vec::as_slice),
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
