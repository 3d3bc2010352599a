//! Encapsulation and decapsulation, for every group (provider-kem(7)).
//!
//! A call with no output buffer asks for the sizes, and does nothing else.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use zeroize::Zeroizing;

use super::host::{Object, Provider, with_mut};
use super::key_manager::KeyObject;
use super::params::{Given, Param};
use super::{Dispatch, buffer, dispatch, free};
use crate::error::{Reason, Result};
use crate::group::GroupKey;
use crate::trace::Event;

pub(super) static TABLE: [Dispatch; 10] = dispatch![
    1 => new,
    2 => init,
    3 => encapsulate,
    4 => decapsulate_init,
    5 => decapsulate,
    6 => free::<Context>,
    7 => dup,
    10 => set_params,
    11 => settable_params,
];

type Context = Object<Operation>;

#[derive(Clone, Default)]
struct Operation {
    key: Option<Arc<GroupKey>>,
    /// The caller's coins, for the next encapsulation only.
    coins: Option<Zeroizing<Vec<u8>>>,
}

impl Operation {
    fn key(&self) -> Result<&GroupKey> {
        let key = self.key.as_deref();
        key.ok_or_else(|| Reason::MissingKey.because("the operation has no key"))
    }

    fn set(&mut self, params: Given) -> Result<()> {
        if let Some(coins) = params.bytes(c"ikme")? {
            self.coins = Some(Zeroizing::new(coins.into()));
        }
        Ok(())
    }
}

extern "C" fn new(provider: Option<&Provider>) -> Option<Box<Context>> {
    provider?.beget(|| Ok(Operation::default()))
}

extern "C" fn dup(context: Option<&Context>) -> Option<Box<Context>> {
    context.cloned().map(Box::new)
}

extern "C" fn init(context: Option<&mut Context>, key: Option<&KeyObject>, params: Given) -> c_int {
    with_mut(context, |operation, _| {
        *operation = Operation {
            key: key.map(|key| key.inner.material()).transpose()?,
            coins: None,
        };
        operation.key()?;
        operation.set(params)
    })
}

extern "C" fn decapsulate_init(
    mut context: Option<&mut Context>,
    key: Option<&KeyObject>,
    params: Given,
) -> c_int {
    match init(context.as_deref_mut(), key, params) {
        0 => 0,
        _ => with_mut(context, |operation, _| operation.key()?.require_private()),
    }
}

extern "C" fn set_params(context: Option<&mut Context>, params: Given) -> c_int {
    with_mut(context, |operation, _| operation.set(params))
}

extern "C" fn settable_params(_: *mut c_void, _: *mut c_void) -> *const Param {
    static LIST: [Param; 2] = [Param::bytes(c"ikme"), Param::END];
    LIST.as_ptr()
}

/// Each length comes in as the room in its buffer.
unsafe extern "C" fn encapsulate(
    context: Option<&mut Context>,
    ciphertext: *mut u8,
    ciphertext_len: Option<&mut usize>,
    secret: *mut u8,
    secret_len: Option<&mut usize>,
) -> c_int {
    with_mut(context, |operation, host| {
        let group = operation.key()?.group;
        if ciphertext.is_null() {
            buffer::report(group.server_share_len(), ciphertext_len);
            buffer::report(group.secret_len(), secret_len);
            return Ok(());
        }
        let coins = operation.coins.take();
        let coins = coins.as_deref().map(Vec::as_slice);
        let (answer, shared) = operation.key()?.encapsulate(coins)?;
        for (bytes, data, len) in [
            (&answer[..], ciphertext, ciphertext_len),
            (shared.expose_secret(), secret, secret_len),
        ] {
            let room = len.as_deref().copied().unwrap_or(0);
            // SAFETY: the length is the buffer's.
            unsafe { buffer::output(bytes, data, room, len) }?;
        }
        host.trace.record(Event::Encapsulate, group.name());
        Ok(())
    })
}

/// As in OpenSSL's own ML-KEM, a caller that gives no length vouches for the buffer.
unsafe extern "C" fn decapsulate(
    context: Option<&mut Context>,
    secret: *mut u8,
    secret_len: Option<&mut usize>,
    ciphertext: *const u8,
    ciphertext_len: usize,
) -> c_int {
    with_mut(context, |operation, host| {
        let key = operation.key()?;
        let len = key.group.secret_len();
        if secret.is_null() {
            buffer::report(len, secret_len);
            return Ok(());
        }
        let room = secret_len.as_deref().copied().unwrap_or(len);
        // SAFETY: each length is its buffer's.
        unsafe {
            let shared = key.decapsulate(buffer::input(ciphertext, ciphertext_len)?)?;
            buffer::output(shared.expose_secret(), secret, room, secret_len)?;
        }
        host.trace.record(Event::Decapsulate, key.group.name());
        Ok(())
    })
}
