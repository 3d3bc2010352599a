//! The keys of every signature algorithm.

use std::ffi::CStr;
use std::sync::Arc;

use kemlane_suite::ml_dsa::{self, SEED_LEN};
use kemlane_suite::{Family, RawKey, Secret, SigningKey};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::Signer;
use crate::error::{Error, Reason, Result};
use crate::key::{self, Algorithm, Material, Parts, Request};
use crate::stack::Need;
use crate::value::Value;

/// The least that any of its parameter sets has.
const XMSS_STRENGTH: (u8, u16) = (1, 128);

pub(super) struct SignatureKey {
    pub(super) signer: &'static Signer,
    /// Only bytes, since most are used once. The suite keeps the ML-DSA matrices that recur.
    pub(super) public: Vec<u8>,
    pub(super) private: Option<Private>,
}

/// It is loaded once, with whatever each signature needs: a matrix, a top tree or a basis.
pub(super) enum Private {
    MlDsa {
        key: ml_dsa::PrivateKey,
        /// The private key as OpenSSL exports it.
        expanded: Secret,
        seed: Option<Zeroizing<Vec<u8>>>,
    },
    Other(SigningKey),
}

impl Private {
    fn ml_dsa(key: ml_dsa::PrivateKey, seed: Option<&[u8]>) -> Self {
        Self::MlDsa {
            expanded: key.expanded(),
            seed: seed.map(|seed| Zeroizing::new(seed.into())),
            key,
        }
    }

    fn public_key(&self) -> &[u8] {
        match self {
            Self::MlDsa { key, .. } => key.public_key(),
            Self::Other(key) => key.public_key(),
        }
    }
}

impl Signer {
    /// A verification takes no private key, which is what makes Falcon's need so great.
    pub(super) fn stack_to_verify(&self) -> Need {
        match self.family {
            Family::MlDsa(_) => Need::LITTLE,
            _ => Need::MOST,
        }
    }

    fn seed_len(&self) -> Option<usize> {
        match self.family {
            Family::MlDsa(_) => Some(SEED_LEN),
            Family::SlhDsa { n } => Some(3 * n),
            Family::Falcon { .. } | Family::Xmss(_) => None,
        }
    }

    fn public_len(&self) -> Option<usize> {
        match self.family {
            Family::MlDsa(set) => Some(set.public_len),
            Family::SlhDsa { n } => Some(2 * n),
            Family::Falcon { public_len, .. } => Some(public_len),
            Family::Xmss(_) => None,
        }
    }

    fn load_seed(&self, seed: &[u8]) -> Result<Private> {
        let no_seed = || Reason::NotAllowed.because(format_args!("{} has no seed", self.row));
        self.check_len("seed", seed, self.seed_len().ok_or_else(no_seed)?)?;
        Ok(match self.family {
            Family::MlDsa(set) => Private::ml_dsa(set.load_seed(seed)?, Some(seed)),
            _ => Private::Other(SigningKey::from_seeds(self.row, seed)?),
        })
    }

    fn load_private(&self, private: &[u8], public: Option<&[u8]>) -> Result<Private> {
        let check_len = |expected| self.check_len("private key", private, expected);
        let load = |private| {
            let pkcs8 = self.row.wrap_private_key(RawKey {
                private: Some(private),
                ..RawKey::default()
            })?;
            Ok(Private::Other(SigningKey::from_pkcs8(
                pkcs8.expose_secret(),
            )?))
        };
        match (self.family, public) {
            (Family::MlDsa(set), _) => {
                check_len(set.private_len)?;
                Ok(Private::ml_dsa(set.load_expanded(private)?, None))
            }
            // OpenSSL also takes the secret half and the public half apart.
            (Family::SlhDsa { n }, Some(public)) if private.len() == 2 * n => {
                self.check_public(public)?;
                load(&Zeroizing::new([private, public].concat()))
            }
            (Family::SlhDsa { n }, _) => check_len(4 * n).and_then(|()| load(private)),
            (Family::Falcon { private_len, .. }, _) => {
                check_len(private_len).and_then(|()| load(private))
            }
            (Family::Xmss(_), _) => Err(self.only_verifies()),
        }
    }

    fn check_public(&self, public: &[u8]) -> Result<()> {
        if let Family::Xmss(family) = self.family {
            let set = kemlane_xmss::ParameterSet::of_public_key(family, public);
            set.map_err(|error| Reason::Input.because(error))?;
        }
        (self.public_len()).map_or(Ok(()), |len| self.check_len("public key", public, len))
    }

    fn check_len(&self, what: &str, bytes: &[u8], expected: usize) -> Result<()> {
        match bytes.len() {
            actual if actual == expected => Ok(()),
            actual => Err(Reason::Input.because(format_args!(
                "the {} {what} has {actual} bytes, but must have {expected}",
                self.row
            ))),
        }
    }

    fn only_verifies(&self) -> Error {
        Reason::NotAllowed.because(format_args!(
            "an {} private key has state, so OpenSSL only verifies; sign with `kemlane cert`",
            self.row
        ))
    }

    fn pair(&'static self, private: Private) -> Arc<dyn Material> {
        Arc::new(SignatureKey {
            signer: self,
            public: private.public_key().into(),
            private: Some(private),
        })
    }
}

impl Algorithm for Signer {
    fn name(&self) -> &'static str {
        self.row.name()
    }

    fn stack(&self) -> Need {
        match self.family {
            Family::Falcon { .. } => Need::FALCON_KEY,
            _ => self.stack_to_verify(),
        }
    }

    fn attribute(&self, name: &CStr) -> Option<Value<'static>> {
        match name.to_bytes() {
            b"bits" => Some(Value::count(8 * self.public_len()?)),
            b"max-size" => Some(Value::count(self.row.max_signature_len())),
            // None: the message is signed whole.
            b"mandatory-digest" => Some(Value::Text(c"")),
            _ => {
                let own = self.row.security_category().zip(self.row.security_bits());
                let (category, bits) = own.unwrap_or(XMSS_STRENGTH);
                key::strength(name, category, bits)
            }
        }
    }

    fn generate(&'static self, request: &Request) -> Result<Arc<dyn Material>> {
        Ok(
            self.pair(match (self.family, &request.seed, self.seed_len()) {
                (Family::Xmss(_), ..) => return Err(self.only_verifies()),
                (_, Some(seed), _) => self.load_seed(seed)?,
                (_, None, Some(len)) => {
                    let mut fresh = Zeroizing::new(vec![0; len]);
                    getrandom::fill(&mut fresh)?;
                    self.load_seed(&fresh)?
                }
                (_, None, None) => Private::Other(SigningKey::generate(self.row)?),
            }),
        )
    }

    fn import(&'static self, parts: Parts) -> Result<Arc<dyn Material>> {
        match (parts.seed, parts.private, parts.public) {
            (Some(seed), ..) => Ok(self.pair(self.load_seed(seed)?)),
            (_, Some(private), public) => Ok(self.pair(self.load_private(private, public)?)),
            (.., Some(public)) => {
                self.check_public(public)?;
                Ok(Arc::new(SignatureKey {
                    signer: self,
                    public: public.into(),
                    private: None,
                }))
            }
            _ => Err(Reason::MissingKey.because("there is no key to import")),
        }
    }
}

impl Material for SignatureKey {
    fn parts(&self) -> Parts<'_> {
        let (seed, private) = match &self.private {
            None => (None, None),
            Some(Private::MlDsa { expanded, seed, .. }) => (
                seed.as_deref().map(Vec::as_slice),
                Some(expanded.expose_secret()),
            ),
            Some(Private::Other(key)) => {
                let raw = (self.signer.row).unwrap_private_key(key.pkcs8().expose_secret());
                (None, raw.and_then(|raw| raw.ok()?.private))
            }
        };
        let public = Some(&self.public[..]);
        Parts {
            seed,
            private,
            public,
        }
    }

    fn has_private(&self) -> bool {
        self.private.is_some()
    }

    /// Importing derived the public key from the private one, which leaves nothing to check.
    fn check_pair(&self) -> Result<()> {
        Ok(())
    }

    /// An XMSS key's size goes with its own parameter set.
    fn attribute(&self, name: &CStr) -> Option<Value<'static>> {
        (name == c"bits").then(|| Value::count(8 * self.public.len()))
    }

    fn has_as_private(&self, given: &[u8]) -> bool {
        let own = self.parts().private.unwrap_or_default();
        match self.signer.family {
            Family::SlhDsa { n } if given.len() == 2 * n => own.get(..2 * n),
            _ => Some(own),
        }
        .is_some_and(|own| given.ct_eq(own).into())
    }
}
