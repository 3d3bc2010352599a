//! A session with a token.

use std::sync::Mutex;

use cryptoki::error::{Error, RvError};
use cryptoki::object::{Attribute, AttributeType, ObjectClass, ObjectHandle};
use cryptoki::session::{Session, SessionState, UserType};
use cryptoki::types::RawAuthPin;

use super::module::{Module, lock};
use super::refusals::{self, Standing};
use super::{Fault, TokenUri};
use crate::Pin;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Login {
    First,
    ToWrite,
    /// After a lost session, when nobody is watching.
    Again,
}

pub(super) struct Token(pub(super) Session);

impl Token {
    pub(super) fn log_in(uri: &TokenUri, pin: &Pin, login: Login) -> Result<Self, Fault> {
        // Keys that lose their sessions together must not each try a PIN that has been changed.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = (login == Login::Again).then(|| lock(&TURN));
        let module = Module::at(&uri.module).api()?;
        let mut slots = module.get_slots_with_initialized_token()?;
        slots.retain(|&slot| {
            module
                .get_token_info(slot)
                .is_ok_and(|it| uri.names(slot, &it))
        });
        // The PIN must not be tried on a token that it is not for.
        let slot = only(slots, "tokens", "token= or serial=")?;
        let session = match login {
            Login::ToWrite => module.open_rw_session(slot)?,
            _ => module.open_ro_session(slot)?,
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
        // The PIN may have been changed, and another copy of the server been refused.
        if login == Login::Again && (token.user_pin_count_low() || token.user_pin_final_try()) {
            return Err(Fault::InDoubt);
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
                Err(Error::Pkcs11(
                    RvError::PinIncorrect | RvError::PinInvalid | RvError::PinLenRange,
                    _,
                )) => Err(Fault::WrongPin),
                Err(Error::Pkcs11(RvError::PinLocked, _)) => Err(Fault::Locked),
                Err(error) => Err(error.into()),
            }
        })?;
        Ok(Self(session))
    }

    pub(super) fn find(
        &self,
        class: ObjectClass,
        mut wanted: Vec<Attribute>,
    ) -> Result<Vec<ObjectHandle>, Fault> {
        wanted.push(Attribute::Class(class));
        Ok(self.0.find_objects(&wanted)?)
    }

    pub(super) fn attribute(
        &self,
        object: ObjectHandle,
        kind: AttributeType,
    ) -> Result<Option<Attribute>, Fault> {
        Ok(self.0.get_attributes(object, &[kind])?.pop())
    }
}

pub(super) fn only<T: Copy>(
    found: Vec<T>,
    what: &'static str,
    by: &'static str,
) -> Result<T, Fault> {
    match found[..] {
        [one] => Ok(one),
        _ => Err(Fault::NotOne {
            count: found.len(),
            what,
            by,
        }),
    }
}
