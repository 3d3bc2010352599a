//! Writing signature keys (provider-encoder(7)). OpenSSL gives us only our own.

use std::ffi::{c_int, c_void};

use super::bio::Bio;
use super::decoder::{does_selection, structure};
use super::host::{Object, Provider, with, with_mut};
use super::key_manager::{KeyObject, select};
use super::operations::Variant;
use super::params::{Given, Param};
use super::{Dispatch, dispatch, free};
use crate::error::{Reason, Result};
use crate::key::Key;
use crate::signature::file::{self, Structure};

const DER: u8 = 0;
const PEM: u8 = 1;
const TEXT: u8 = 2;

#[rustfmt::skip]
pub(super) const VARIANTS: [Variant; 5] = [
    (c"provider=kemlane,output=der,structure=PrivateKeyInfo", &table::<DER, true>()),
    (c"provider=kemlane,output=pem,structure=PrivateKeyInfo", &table::<PEM, true>()),
    (c"provider=kemlane,output=der,structure=SubjectPublicKeyInfo", &table::<DER, false>()),
    (c"provider=kemlane,output=pem,structure=SubjectPublicKeyInfo", &table::<PEM, false>()),
    (c"provider=kemlane,output=text", &dispatch![
        1 => new,
        2 => free::<Context>,
        11 => encode::<TEXT, false>,
    ]),
];

const fn table<const OUTPUT: u8, const IS_PRIVATE: bool>() -> [Dispatch; 7] {
    dispatch![
        1 => new,
        2 => free::<Context>,
        5 => set_params,
        6 => settable_params,
        10 => does_selection::<IS_PRIVATE>,
        11 => encode::<OUTPUT, IS_PRIVATE>,
    ]
}

#[derive(Default)]
struct Request {
    has_cipher: bool,
}

type Context = Object<Request>;

extern "C" fn new(provider: Option<&Provider>) -> Option<Box<Context>> {
    provider?.beget(|| Ok(Request::default()))
}

extern "C" fn set_params(context: Option<&mut Context>, params: Given) -> c_int {
    with_mut(context, |request, _| {
        request.has_cipher = params.has_text(c"cipher").unwrap_or(request.has_cipher);
        Ok(())
    })
}

extern "C" fn settable_params(_: *mut c_void) -> *const Param {
    static LIST: [Param; 2] = [Param::text(c"cipher"), Param::END];
    LIST.as_ptr()
}

extern "C" fn encode<const OUTPUT: u8, const IS_PRIVATE: bool>(
    context: Option<&Context>,
    output: Bio,
    key: Option<&KeyObject>,
    _abstraction: Given,
    selection: c_int,
    _passphrase: *const c_void,
    _: *mut c_void,
) -> c_int {
    with(context, |request, host| {
        let missing = || Reason::MissingKey.because("there is no key to encode");
        let key = &key.ok_or_else(missing)?.inner;
        let bytes = match OUTPUT {
            DER => file::to_der(key, request.allow(key, structure(IS_PRIVATE))?),
            PEM => file::to_pem(key, request.allow(key, structure(IS_PRIVATE))?),
            _ => file::to_text(key, structure(select(selection).private)),
        };
        host.bios.write(&output, &bytes?).map(|()| true)
    })
}

impl Request {
    /// libcrypto leaves encryption to an encoder, and lends it no cipher. A key that was to be
    /// encrypted must not go out plain.
    fn allow(&self, key: &Key, structure: Structure) -> Result<Structure> {
        match self.has_cipher && structure == Structure::Private {
            false => Ok(structure),
            true => Err(Reason::NotAllowed.because(format_args!(
                "Kemlane cannot encrypt {} keys; write the key with no cipher (-noenc), \
                 and let `openssl pkcs8 -topk8` encrypt it",
                key.algorithm.name()
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signature::SIGNERS;

    #[test]
    fn a_private_key_that_was_to_be_encrypted_is_not_written() {
        let key = Key::empty(&SIGNERS[0]);
        let allowed = [false, true].map(|has_cipher| {
            [Structure::Private, Structure::Public]
                .map(|it| Request { has_cipher }.allow(&key, it).is_ok())
        });
        assert_eq!(allowed, [[true, true], [false, true]]);
    }
}
