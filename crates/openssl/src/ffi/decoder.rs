//! Reading signature keys from DER (provider-decoder(7)).

use std::ffi::{c_int, c_void};
use std::ptr;

use super::bio::Bio;
use super::host::{Object, Provider, with};
use super::key_manager::{self, KeyObject, select};
use super::operations::Variant;
use super::params::{self, Callback};
use super::{Dispatch, ENTRY_TABLES, dispatch, for_each_entry, free};
use crate::catalogue::{ENTRIES, SignatureEntry};
use crate::key::Selection;
use crate::signature::file::{self, Structure};
use crate::value::Value;

const OSSL_OBJECT_PKEY: i64 = 2;
const OSSL_KEYMGMT_SELECT_ALL: c_int = 0x87;

type Context = Object<&'static SignatureEntry>;

pub(super) fn variants(entry: usize) -> [Variant; 2] {
    static TABLES: [[[Dispatch; 6]; 2]; ENTRY_TABLES] = for_each_entry!(tables_for);
    let [private, public] = &TABLES[entry];
    [
        (
            c"provider=kemlane,input=der,structure=PrivateKeyInfo",
            private,
        ),
        (
            c"provider=kemlane,input=der,structure=SubjectPublicKeyInfo",
            public,
        ),
    ]
}

const fn tables_for<const ENTRY: usize>() -> [[Dispatch; 6]; 2] {
    [table::<ENTRY, true>(), table::<ENTRY, false>()]
}

const fn table<const ENTRY: usize, const IS_PRIVATE: bool>() -> [Dispatch; 6] {
    dispatch![
        1 => new::<ENTRY>,
        2 => free::<Context>,
        10 => does_selection::<IS_PRIVATE>,
        11 => decode::<IS_PRIVATE>,
        20 => export,
    ]
}

pub(super) fn structure(is_private: bool) -> Structure {
    match is_private {
        true => Structure::Private,
        false => Structure::Public,
    }
}

/// With no selection, the caller takes whatever there is.
pub(super) extern "C" fn does_selection<const IS_PRIVATE: bool>(
    _: *mut c_void,
    selection: c_int,
) -> c_int {
    (selection == 0 || Structure::of(select(selection)) == Some(structure(IS_PRIVATE))).into()
}

extern "C" fn new<const ENTRY: usize>(provider: Option<&Provider>) -> Option<Box<Context>> {
    let entry = ENTRIES[ENTRY].signature.as_ref()?;
    provider?.beget(|| Ok(entry))
}

/// Success without a call of `callback` sends OpenSSL on to its next decoder.
unsafe extern "C" fn decode<const IS_PRIVATE: bool>(
    context: Option<&Context>,
    input: Bio,
    _selection: c_int,
    callback: Option<Callback>,
    argument: *mut c_void,
    _passphrase: *const c_void,
    _: *mut c_void,
) -> c_int {
    with(context, |entry, host| {
        let der = file::read(|buffer| host.bios.fill(&input, buffer));
        let key = der.map(|der| file::decode(entry.signer, structure(IS_PRIVATE), &der));
        let key = key.transpose()?.flatten();
        let Some(key) = key.and_then(|key| context?.beget(|| Ok(key))) else {
            return Ok(true);
        };
        let reference = ptr::from_ref(&*key).expose_provenance().to_ne_bytes();
        let object = [
            (c"type", Value::Integer(OSSL_OBJECT_PKEY)),
            (c"data-type", Value::Text(entry.title)),
            (c"reference", Value::Bytes(&reference)),
        ];
        // SAFETY: the argument came with the callback.
        Ok(unsafe { params::send(&object, callback, argument) })
    })
}

/// # Safety
/// The reference must be one that `decode` is passing to its callback (provider-object(7)).
unsafe fn referent<'a>(reference: *const usize, len: usize) -> Option<&'a KeyObject> {
    (!reference.is_null() && len == size_of::<usize>()).then_some(())?;
    // SAFETY: the caller's promise.
    unsafe { ptr::with_exposed_provenance::<KeyObject>(reference.read_unaligned()).as_ref() }
}

/// The key manager's. The copy shares the loaded key.
pub(super) unsafe extern "C" fn load(
    reference: *const usize,
    len: usize,
) -> Option<Box<KeyObject>> {
    // SAFETY: OpenSSL gives a key manager only the references of its own provider.
    let key = unsafe { referent(reference, len) }?;
    key.beget(|| key.inner.duplicate(Selection::PAIR))
}

unsafe extern "C" fn export(
    _: *mut c_void,
    reference: *const usize,
    len: usize,
    callback: Option<Callback>,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: the reference is this decoder's, and the argument came with the callback.
    unsafe {
        let key = referent(reference, len);
        key_manager::export(key, OSSL_KEYMGMT_SELECT_ALL, callback, argument)
    }
}
