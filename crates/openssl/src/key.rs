//! Keys as OpenSSL's key manager sees them, whatever the algorithm (provider-keymgmt(7)).

use std::any::Any;
use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::error::{Reason, Result};
use crate::stack::{self, Need};
use crate::value::Value;

/// A kind of key.
pub(crate) trait Algorithm: Sync {
    fn name(&self) -> &'static str;
    fn stack(&self) -> Need;
    /// A parameter that all keys of this kind share.
    fn attribute(&self, name: &CStr) -> Option<Value<'static>>;
    fn generate(&'static self, request: &Request) -> Result<Arc<dyn Material>>;
    /// Builds a key from the seed, or else the private key, or else the public one.
    fn import(&'static self, parts: Parts) -> Result<Arc<dyn Material>>;
}

/// A key's content, which never changes and which duplicates share.
pub(crate) trait Material: Any + Send + Sync {
    /// What may leave the provider.
    fn parts(&self) -> Parts<'_>;
    fn has_private(&self) -> bool;
    /// Checks whatever importing did not.
    fn check_pair(&self) -> Result<()>;

    /// A parameter that may differ between keys of one kind.
    fn attribute(&self, _name: &CStr) -> Option<Value<'static>> {
        None
    }

    /// Whether these bytes are a form of its private key.
    fn has_as_private(&self, given: &[u8]) -> bool {
        given.ct_eq(self.parts().private.unwrap_or_default()).into()
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Parts<'a> {
    pub(crate) seed: Option<&'a [u8]>,
    pub(crate) private: Option<&'a [u8]>,
    pub(crate) public: Option<&'a [u8]>,
}

impl<'a> Parts<'a> {
    pub(crate) fn only(public: Option<&'a [u8]>) -> Self {
        Self {
            public,
            ..Self::default()
        }
    }

    pub(crate) fn named(self) -> [(&'static CStr, Option<&'a [u8]>); 3] {
        [
            (c"seed", self.seed),
            (c"priv", self.private),
            (c"pub", self.public),
        ]
    }
}

/// The settings of a key generation.
#[derive(Default)]
pub(crate) struct Request {
    pub(crate) seed: Option<Zeroizing<Vec<u8>>>,
    /// libssl is asking, for one handshake.
    pub(crate) is_ephemeral: bool,
}

/// The parts of a key that a call is about.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub(crate) private: bool,
    pub(crate) public: bool,
}

impl Selection {
    pub(crate) const PAIR: Self = Self {
        private: true,
        public: true,
    };

    /// Only the parameters, of which our keys have none.
    pub(crate) fn is_empty(self) -> bool {
        !self.private && !self.public
    }
}

/// A key starts empty, and is filled once.
pub(crate) struct Key {
    pub(crate) algorithm: &'static dyn Algorithm,
    material: OnceLock<Arc<dyn Material>>,
}

impl Key {
    pub(crate) fn empty(algorithm: &'static dyn Algorithm) -> Self {
        Self {
            algorithm,
            material: OnceLock::new(),
        }
    }

    pub(crate) fn generate(&self, request: &Request) -> Result<()> {
        self.fill(self.run(|| self.algorithm.generate(request))?)
    }

    /// Every part that is given must belong to the same key.
    pub(crate) fn import(&self, given: Parts) -> Result<()> {
        let material = self.run(|| self.algorithm.import(given))?;
        for ((name, given), (_, own)) in given.named().into_iter().zip(material.parts().named()) {
            let own = own.unwrap_or_default();
            let is_same = |given: &[u8]| match name.to_bytes() {
                b"pub" => given == own,
                b"priv" => material.has_as_private(given),
                _ => given.ct_eq(own).into(),
            };
            if !given.is_none_or(is_same) {
                return Err(Reason::Input.because(format_args!(
                    "{name:?} does not match the rest of the {} key",
                    self.algorithm.name()
                )));
            }
        }
        self.fill(material)
    }

    fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        stack::run(self.algorithm.stack(), work)
    }

    fn fill(&self, material: Arc<dyn Material>) -> Result<()> {
        let filled = self.material.set(material);
        filled.map_err(|_| Reason::NotAllowed.because("a key cannot change once it is set"))
    }

    /// A private key that cannot leave is an error: OpenSSL then keeps the operation with us.
    pub(crate) fn export(&self, selection: Selection) -> Result<Parts<'_>> {
        let material = self.filled()?;
        let parts = material.parts();
        if !selection.private {
            return Ok(Parts::only(parts.public));
        }
        if material.has_private() && parts.private.is_none() {
            return Err(Reason::NotAllowed.because("a key for one exchange cannot be exported"));
        }
        let public = parts.public.filter(|_| selection.public);
        Ok(Parts { public, ..parts })
    }

    pub(crate) fn duplicate(&self, selection: Selection) -> Result<Self> {
        let copy = Self::empty(self.algorithm);
        match self.material.get() {
            Some(material) if selection.private => copy.fill(material.clone())?,
            Some(material) if selection.public => {
                copy.import(Parts::only(material.parts().public))?
            }
            _ => {}
        }
        Ok(copy)
    }

    pub(crate) fn has(&self, selection: Selection) -> bool {
        let suffices = |material: &Arc<dyn Material>| material.has_private() || !selection.private;
        selection.is_empty() || self.material.get().is_some_and(suffices)
    }

    /// A private key determines its public one, so that stands for both.
    pub(crate) fn matches(&self, other: &Self, selection: Selection) -> bool {
        self.algorithm.name() == other.algorithm.name()
            && (selection.is_empty() || self.parts().public == other.parts().public)
    }

    pub(crate) fn validate(&self, selection: Selection) -> Result<()> {
        if !self.has(selection) {
            return Err(Reason::MissingKey.because("the key lacks the part to be checked"));
        }
        match selection.private && selection.public {
            true => self.run(|| self.filled()?.check_pair()),
            false => Ok(()),
        }
    }

    pub(crate) fn parameter(&self, name: &CStr) -> Option<Value<'_>> {
        let part = match name.to_bytes() {
            b"seed" => self.parts().seed,
            b"priv" => self.parts().private,
            b"pub" | b"encoded-pub-key" => self.parts().public,
            _ => {
                let own = self.material.get().and_then(|it| it.attribute(name));
                return own.or_else(|| self.algorithm.attribute(name));
            }
        };
        part.map(Value::Bytes)
    }

    /// The content, for an operation that takes keys of type `M`.
    pub(crate) fn material<M: Material>(&self) -> Result<Arc<M>> {
        let material: Arc<dyn Any + Send + Sync> = self.filled()?.clone();
        material.downcast().map_err(|_| {
            let name = self.algorithm.name();
            Reason::NotAllowed.because(format_args!("a {name} key cannot do this"))
        })
    }

    fn filled(&self) -> Result<&Arc<dyn Material>> {
        let material = self.material.get();
        material.ok_or_else(|| Reason::MissingKey.because("the key is empty"))
    }

    fn parts(&self) -> Parts<'_> {
        let material = self.material.get();
        material.map_or_else(Parts::default, |material| material.parts())
    }
}

/// The parameters that follow from NIST's security category.
pub(crate) fn strength(name: &CStr, category: u8, bits: u16) -> Option<Value<'static>> {
    match name.to_bytes() {
        b"security-category" => Some(Value::count(category)),
        b"security-bits" => Some(Value::count(bits)),
        _ => None,
    }
}
