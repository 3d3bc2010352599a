//! The suite's post-quantum groups, each as a kind of key and a KEM.
//!
//! libssl gets keys that serve one exchange. Other callers get all that OpenSSL's own ML-KEM and
//! hybrids offer, since we stand in for those under their names. A single-use group's keys
//! serve one exchange, whoever asks.

use std::ffi::CStr;
use std::sync::{Arc, Mutex, PoisonError};

use kemlane_suite::{Group, Kem, Offer, ReusableKey, Secret};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::error::{Reason, Result};
use crate::key::{self, Algorithm, Material, Parts, Request};
use crate::stack::{self, Need};
use crate::value::Value;

/// OpenSSL's `CMS_RECIPINFO_KEM`.
const KEM_RECIPIENT_INFO: i64 = 5;
/// The AlgorithmIdentifier of id-alg-hkdf-with-sha256, which CMS pairs with ML-KEM.
const HKDF_WITH_SHA256: &[u8] = b"\x30\x0d\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x03\x1c";

/// The KEM, if the group is ML-KEM alone. Only those take seeds here, and go into key files.
pub(crate) fn lone_ml_kem(group: &Group) -> Option<&'static Kem> {
    Kem::of_group(group).filter(|kem| !kem.is_experimental() && !group.is_hybrid())
}

/// The name under which a single-use group's keys find our KEM, which is the same for all groups.
///
/// Whoever lists OpenSSL's KEMs takes each for one whose keys decapsulate at will, as `openssl
/// speed` does. So these groups are kinds of key alone, and borrow a name that OpenSSL lacks.
pub(crate) fn borrowed_kem(group: &Group) -> Option<&'static CStr> {
    group.is_single_use().then_some(c"x25519_mlkem512")
}

/// OpenSSL reports the number in ML-KEM's name. No other KEM has one, so it gets its strength.
fn bits(group: &Group, strength: u16) -> u16 {
    strength * if group.is_on_ml_kem() { 4 } else { 1 }
}

impl Algorithm for Group {
    fn name(&self) -> &'static str {
        self.name()
    }

    fn stack(&self) -> Need {
        match self.is_on_ml_kem() {
            true => Need::ML_KEM,
            false => Need::MOST,
        }
    }

    fn attribute(&self, name: &CStr) -> Option<Value<'static>> {
        let (category, strength) = (self.security_category()?, self.security_bits()?);
        match name.to_bytes() {
            b"bits" => Some(Value::count(bits(self, strength))),
            b"max-size" => Some(Value::count(self.server_share_len())),
            b"ri-type" => lone_ml_kem(self).and(Some(Value::Integer(KEM_RECIPIENT_INFO))),
            b"kemri-kdf-alg" => lone_ml_kem(self).and(Some(Value::Bytes(HKDF_WITH_SHA256))),
            _ => key::strength(name, category, strength),
        }
    }

    fn generate(&'static self, request: &Request) -> Result<Arc<dyn Material>> {
        let key = match (&request.seed, lone_ml_kem(self)) {
            (Some(seed), _) => GroupKey::from_seed(self, seed)?,
            _ if request.is_ephemeral || self.is_single_use() => GroupKey::ephemeral(self.offer()?),
            (_, Some(kem)) => GroupKey::from_seed(self, kem.generate_seed()?.expose_secret())?,
            _ => GroupKey::reusable(self, ReusableKey::generate(self)?, None),
        };
        Ok(Arc::new(key))
    }

    fn import(&'static self, parts: Parts) -> Result<Arc<dyn Material>> {
        let key = match (parts.seed, parts.private, parts.public) {
            (Some(seed), ..) => GroupKey::from_seed(self, seed)?,
            (_, Some(private), _) => {
                let key = GroupKey::reusable(self, ReusableKey::from_bytes(self, private)?, None);
                key.check_pair()?;
                key
            }
            (.., Some(public)) => {
                self.check_client_share(public)?;
                GroupKey {
                    group: self,
                    public: public.into(),
                    private: None,
                }
            }
            _ => return Err(Reason::MissingKey.because("there is no key to import")),
        };
        Ok(Arc::new(key))
    }
}

pub(crate) struct GroupKey {
    pub(crate) group: &'static Group,
    public: Vec<u8>,
    private: Option<Private>,
}

enum Private {
    /// `None` once it is spent.
    Ephemeral(Mutex<Option<Offer>>),
    Reusable(ReusableKey, Option<Zeroizing<Vec<u8>>>),
}

impl GroupKey {
    fn ephemeral(offer: Offer) -> Self {
        Self {
            group: offer.group(),
            public: offer.share().into(),
            private: Some(Private::Ephemeral(Mutex::new(Some(offer)))),
        }
    }

    fn reusable(group: &'static Group, key: ReusableKey, seed: Option<&[u8]>) -> Self {
        let seed = seed.map(|seed| Zeroizing::new(seed.into()));
        Self {
            group,
            public: key.share().into(),
            private: Some(Private::Reusable(key, seed)),
        }
    }

    fn from_seed(group: &'static Group, seed: &[u8]) -> Result<Self> {
        let no_seed = || Reason::NotAllowed.because(format_args!("a {group} key has no seed"));
        let (_, expanded) = lone_ml_kem(group)
            .ok_or_else(no_seed)?
            .key_pair_from_seed(seed)?;
        let key = ReusableKey::from_bytes(group, expanded.expose_secret())?;
        Ok(Self::reusable(group, key, Some(seed)))
    }

    /// `coins` are for known-answer tests. As in OpenSSL, only ML-KEM alone heeds them.
    pub(crate) fn encapsulate(&self, coins: Option<&[u8]>) -> Result<(Vec<u8>, Secret)> {
        let chosen = coins.and_then(|coins| Some((lone_ml_kem(self.group)?, coins)));
        stack::run(self.group.stack(), || match chosen {
            Some((kem, coins)) => Ok(kem.encapsulate_with_coins(&self.public, coins)?),
            None => Ok(self.group.answer(&self.public)?),
        })
    }

    pub(crate) fn require_private(&self) -> Result<()> {
        self.private().map(drop)
    }

    /// The first attempt spends an ephemeral key, whatever comes of it.
    pub(crate) fn decapsulate(&self, ciphertext: &[u8]) -> Result<Secret> {
        let need = self.group.stack();
        match self.private()? {
            Private::Reusable(key, _) => stack::run(need, || Ok(key.finish(ciphertext)?)),
            Private::Ephemeral(offer) => {
                let offer = offer.lock().unwrap_or_else(PoisonError::into_inner).take();
                let spent = || Reason::KeySpent.because("this key decapsulates only once");
                let offer = offer.ok_or_else(spent)?;
                stack::run(need, || Ok(offer.finish(ciphertext)?))
            }
        }
    }

    fn private(&self) -> Result<&Private> {
        let private = self.private.as_ref();
        private.ok_or_else(|| Reason::MissingKey.because("decapsulation needs a private key"))
    }
}

impl Material for GroupKey {
    fn parts(&self) -> Parts<'_> {
        let mut parts = Parts::only(Some(&self.public));
        if let Some(Private::Reusable(key, seed)) = &self.private {
            parts.private = Some(key.to_bytes().expose_secret());
            parts.seed = seed.as_deref().map(Vec::as_slice);
        }
        parts
    }

    fn has_private(&self) -> bool {
        self.private.is_some()
    }

    /// Only a trial notices a secret vector that belongs to another key. An ephemeral key was
    /// made here, and a trial would spend it.
    fn check_pair(&self) -> Result<()> {
        let Some(Private::Reusable(key, _)) = &self.private else {
            return Ok(());
        };
        let (ciphertext, sent) = self.group.answer(&self.public)?;
        let received = key.finish(&ciphertext)?;
        match sent.expose_secret().ct_eq(received.expose_secret()).into() {
            true => Ok(()),
            false => Err(Reason::Input.because("the private key does not match its public key")),
        }
    }
}

#[cfg(test)]
mod tests;
