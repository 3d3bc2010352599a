//! A session with a token.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Function, Pkcs11};
use cryptoki::error::{Error, RvError};
use cryptoki::mechanism::Mechanism;
use cryptoki::object::{
    Attribute, AttributeType, KeyType, MlKemParameterSetType, ObjectClass, ObjectHandle,
};
use cryptoki::session::{Session, SessionState, UserType};
use cryptoki::types::RawAuthPin;
use kemlane_crypto::SharedSecret;
use kemlane_suite::Kem;
use zeroize::Zeroizing;

use super::refusals::{self, Standing};
use super::{Fault, TokenUri};
use crate::Pin;

const SECRET_LEN: usize = 32;

/// A module is initialised once for the whole process, and is never unloaded: a reload opens its
/// key while the old one is still in use.
fn module(path: &Path) -> Result<Pkcs11, Fault> {
    static LOADED: Mutex<Vec<(PathBuf, Pkcs11)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, module)) = loaded.iter().find(|(known, _)| known == path) {
        return Ok(module.clone());
    }
    let module = Pkcs11::new(path).map_err(|cause| Fault::Module(path.into(), cause))?;
    if !module.is_fn_supported(Function::DecapsulateKey) {
        return Err(Fault::TooOld(path.into()));
    }
    match module.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
        Ok(()) | Err(Error::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => {}
        Err(cause) => return Err(Fault::Module(path.into(), cause)),
    }
    loaded.push((path.into(), module.clone()));
    Ok(module)
}

pub(super) struct Token(Session);

impl Token {
    pub(super) fn log_in(uri: &TokenUri, pin: &Pin, to_write: bool) -> Result<Self, Fault> {
        let module = module(&uri.module)?;
        let mut slots = module.get_slots_with_initialized_token()?;
        slots.retain(|&slot| {
            module
                .get_token_info(slot)
                .is_ok_and(|it| uri.names(slot, &it))
        });
        // The PIN must not be tried on a token that it is not for.
        let slot = only(slots, "tokens", "token= or serial=")?;
        let session = match to_write {
            true => module.open_rw_session(slot)?,
            false => module.open_ro_session(slot)?,
        };
        // A reload finds the process logged in, and needs no try.
        let state = session.get_session_info()?.session_state();
        if matches!(state, SessionState::RoUser | SessionState::RwUser) {
            return Ok(Self(session));
        }
        let token = module.get_token_info(slot)?;
        if token.user_pin_locked() {
            return Err(Fault::Locked);
        }
        let standing = Standing {
            name: format!(
                "token\0{}\0{}\0{}",
                token.model(),
                token.serial_number(),
                token.label()
            ),
            has_failed: token.user_pin_count_low(),
            is_last_try: token.user_pin_final_try(),
        };
        let raw = RawAuthPin::new(Box::new(pin.expose_secret().into()));
        refusals::guard(standing, pin, || {
            match session.login_with_raw(UserType::User, &raw) {
                Ok(()) | Err(Error::Pkcs11(RvError::UserAlreadyLoggedIn, _)) => Ok(()),
                Err(Error::Pkcs11(RvError::PinIncorrect | RvError::PinLenRange, _)) => {
                    Err(Fault::WrongPin)
                }
                Err(Error::Pkcs11(RvError::PinLocked, _)) => Err(Fault::Locked),
                Err(error) => Err(error.into()),
            }
        })?;
        Ok(Self(session))
    }

    pub(super) fn into_key(self, uri: &TokenUri, kem: &'static Kem) -> Result<Key, Fault> {
        let wanted = parameter_set(kem)?;
        let private = self.private_keys(uri.key_names())?;
        let private = only(private, "ML-KEM keys", "object= or id=")?;
        // A ciphertext of another set draws errors that differ by token, and tell a user nothing.
        let stated = (self.0).get_attributes(private, &[AttributeType::ParameterSet])?;
        if stated.iter().any(|set| *set != wanted) {
            return Err(Fault::Mismatch);
        }
        Ok(Key {
            private,
            token: self,
            states_len: true,
        })
    }

    pub(super) fn generate(&self, uri: &TokenUri, kem: &'static Kem) -> Result<Vec<u8>, Fault> {
        let set = parameter_set(kem)?;
        let names = uri.key_names();
        if names.is_empty() {
            return Err(Fault::Uri(
                "must name the new key, with object= or id=".into(),
            ));
        }
        // Either name alone must go on naming one key.
        for name in &names {
            if !self.private_keys(vec![name.clone()])?.is_empty() {
                return Err(Fault::Exists);
            }
        }
        let public = [Attribute::Token(true), set, Attribute::Encapsulate(true)];
        let private = [
            Attribute::Token(true),
            Attribute::Private(true),
            Attribute::Sensitive(true),
            Attribute::Extractable(false),
            Attribute::Decapsulate(true),
        ];
        let (public, private) = (
            [&public[..], &names].concat(),
            [&private[..], &names].concat(),
        );
        let (public, _) =
            (self.0).generate_key_pair(&Mechanism::MlKemKeyPairGen, &public, &private)?;
        self.value(public, "public key")
    }

    fn private_keys(&self, mut wanted: Vec<Attribute>) -> Result<Vec<ObjectHandle>, Fault> {
        wanted.extend([
            Attribute::Class(ObjectClass::PRIVATE_KEY),
            Attribute::KeyType(KeyType::ML_KEM),
        ]);
        Ok(self.0.find_objects(&wanted)?)
    }

    fn value(&self, object: ObjectHandle, what: &'static str) -> Result<Vec<u8>, Fault> {
        match self
            .0
            .get_attributes(object, &[AttributeType::Value])?
            .pop()
        {
            Some(Attribute::Value(value)) => Ok(value),
            _ => Err(Fault::Withheld(what)),
        }
    }
}

pub(super) struct Key {
    token: Token,
    private: ObjectHandle,
    /// Some tokens need CKA_VALUE_LEN for the secret, and others refuse it.
    states_len: bool,
}

impl Key {
    /// Requires that `ciphertext` yields `expected`, and finds out which template the token takes.
    pub(super) fn check(&mut self, ciphertext: &[u8], expected: &[u8]) -> Result<(), Fault> {
        let secret;
        (self.states_len, secret) =
            with_or_without(|states_len| self.secret(ciphertext, states_len));
        (*secret? == expected).then_some(()).ok_or(Fault::Mismatch)
    }

    pub(super) fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Fault> {
        let secret = self.secret(ciphertext, self.states_len)?;
        SharedSecret::new(&secret).or(Err(Fault::Withheld("shared secret")))
    }

    fn secret(&self, ciphertext: &[u8], states_len: bool) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let mut template = vec![
            Attribute::Class(ObjectClass::SECRET_KEY),
            Attribute::KeyType(KeyType::GENERIC_SECRET),
            Attribute::Token(false),
            Attribute::Sensitive(false),
            Attribute::Extractable(true),
        ];
        if states_len {
            template.push(Attribute::ValueLen(SECRET_LEN.try_into()?));
        }
        let session = &self.token.0;
        let object =
            session.decapsulate_key(&Mechanism::MlKem, self.private, &template, ciphertext)?;
        let secret = self
            .token
            .value(object, "shared secret")
            .map(Zeroizing::new);
        session.destroy_object(object)?;
        secret
    }
}

fn parameter_set(kem: &'static Kem) -> Result<Attribute, Fault> {
    let sets = [
        (Kem::ML_KEM_512, MlKemParameterSetType::ML_KEM_512),
        (Kem::ML_KEM_768, MlKemParameterSetType::ML_KEM_768),
        (Kem::ML_KEM_1024, MlKemParameterSetType::ML_KEM_1024),
    ];
    let found = sets.into_iter().find(|(known, _)| known == kem);
    let (_, set) = found.ok_or(Fault::NotMlKem(kem))?;
    Ok(Attribute::ParameterSet(set.into()))
}

/// Tries with CKA_VALUE_LEN and then without, and tells which was the last try.
fn with_or_without<T>(call: impl Fn(bool) -> Result<T, Fault>) -> (bool, Result<T, Fault>) {
    call(true).map_or_else(|_| (false, call(false)), |value| (true, Ok(value)))
}

fn only<T: Copy>(found: Vec<T>, what: &'static str, by: &'static str) -> Result<T, Fault> {
    match found[..] {
        [one] => Ok(one),
        _ => Err(Fault::NotOne {
            count: found.len(),
            what,
            by,
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_may_need_the_length_or_refuse_it() {
        for needs_len in [true, false] {
            let token = |has_len| (has_len == needs_len).then_some(()).ok_or(Fault::Mismatch);
            assert!(matches!(with_or_without(token), (it, Ok(())) if it == needs_len));
        }
        assert!(with_or_without::<()>(|_| Err(Fault::Mismatch)).1.is_err());
    }
}
