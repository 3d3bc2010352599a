//! The key manager, one for all algorithms (provider-keymgmt(7)).

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;

use zeroize::Zeroizing;

use super::host::{Object, Provider, with, with_mut};
use super::params::{self, Asked, Callback, Given, Param};
use super::{Dispatch, ENTRY_TABLES, decoder, dispatch, for_each_entry, free};
use crate::catalogue::ENTRIES;
use crate::error::{Reason, Result};
use crate::key::{Algorithm, Key, Parts, Request, Selection};
use crate::trace::Event;
use crate::value::Value;

pub(super) type KeyObject = Object<Key>;

pub(super) fn table(entry: usize) -> &'static [Dispatch] {
    static TABLES: [[Dispatch; 22]; ENTRY_TABLES] = for_each_entry!(table_for);
    &TABLES[entry]
}

const fn table_for<const ENTRY: usize>() -> [Dispatch; 22] {
    dispatch![
        1 => new::<ENTRY>,
        2 => gen_init::<ENTRY>,
        4 => gen_set_params,
        5 => gen_settable_params,
        6 => generate,
        7 => free::<Object<Generation>>,
        8 => decoder::load,
        10 => free::<KeyObject>,
        11 => get_params,
        12 => gettable_params,
        13 => set_params,
        14 => settable_params,
        20 => operation_name::<ENTRY>,
        21 => has,
        22 => validate,
        23 => matches,
        40 => import,
        41 => part_types,
        42 => export,
        43 => part_types,
        44 => dup,
    ]
}

pub(super) fn select(bits: c_int) -> Selection {
    Selection {
        private: bits & 1 != 0,
        public: bits & 2 != 0,
    }
}

extern "C" fn new<const ENTRY: usize>(provider: Option<&Provider>) -> Option<Box<KeyObject>> {
    provider?.beget(|| Ok(Key::empty(ENTRIES[ENTRY].algorithm)))
}

/// With none, OpenSSL looks for an operation under the key's own name.
extern "C" fn operation_name<const ENTRY: usize>(_operation: c_int) -> *const c_char {
    ENTRIES[ENTRY]
        .borrowed_operation
        .map_or(null(), CStr::as_ptr)
}

struct Generation {
    algorithm: &'static dyn Algorithm,
    selection: Selection,
    request: Request,
}

impl Generation {
    fn set(&mut self, params: Given) -> Result<()> {
        if let Some(seed) = params.bytes(c"seed")? {
            self.request.seed = Some(Zeroizing::new(seed.into()));
        }
        // libssl names the group. Nobody else has a reason to: the algorithm implies it.
        self.request.is_ephemeral |= params.has(c"group");
        Ok(())
    }
}

extern "C" fn gen_init<const ENTRY: usize>(
    provider: Option<&Provider>,
    selection: c_int,
    params: Given,
) -> Option<Box<Object<Generation>>> {
    provider?.beget(|| {
        let mut generation = Generation {
            algorithm: ENTRIES[ENTRY].algorithm,
            selection: select(selection),
            request: Request::default(),
        };
        generation.set(params).map(|()| generation)
    })
}

extern "C" fn gen_set_params(generation: Option<&mut Object<Generation>>, params: Given) -> c_int {
    with_mut(generation, |generation, _| generation.set(params))
}

extern "C" fn gen_settable_params(_: *mut c_void, _: *mut c_void) -> *const Param {
    static LIST: [Param; 3] = [
        Param::bytes(c"seed"),
        Param::text(c"properties"),
        Param::END,
    ];
    LIST.as_ptr()
}

/// A TLS server asks for parameters alone, and gets an empty key for the client's share.
extern "C" fn generate(
    generation: Option<&mut Object<Generation>>,
    _progress: Option<Callback>,
    _: *mut c_void,
) -> Option<Box<KeyObject>> {
    let object = generation?;
    let Generation {
        algorithm,
        selection,
        ..
    } = object.inner;
    // A seed serves one key, so that a context that is used again does not repeat it.
    let request = Request {
        seed: object.inner.request.seed.take(),
        ..object.inner.request
    };
    object.beget(|| {
        let key = Key::empty(algorithm);
        if !selection.is_empty() {
            key.generate(&request)?;
            object.host.trace.record(Event::Keygen, algorithm.name());
        }
        Ok(key)
    })
}

extern "C" fn get_params(key: Option<&KeyObject>, params: Asked) -> c_int {
    with(key, |key, _| params.answer(|name| key.parameter(name)))
}

extern "C" fn gettable_params(_: *mut c_void) -> *const Param {
    static LIST: [Param; 12] = [
        Param::integer(c"bits"),
        Param::integer(c"security-bits"),
        Param::integer(c"security-category"),
        Param::integer(c"max-size"),
        Param::integer(c"ri-type"),
        Param::bytes(c"kemri-kdf-alg"),
        Param::text(c"mandatory-digest"),
        Param::bytes(c"seed"),
        Param::bytes(c"priv"),
        Param::bytes(c"pub"),
        Param::bytes(c"encoded-pub-key"),
        Param::END,
    ];
    LIST.as_ptr()
}

/// libssl answers a failure here with `illegal_parameter`, so the share is checked now.
extern "C" fn set_params(key: Option<&KeyObject>, params: Given) -> c_int {
    with(key, |key, _| match params.bytes(c"encoded-pub-key")? {
        None => Ok(true),
        share => key.import(Parts::only(share)).map(|()| true),
    })
}

extern "C" fn settable_params(_: *mut c_void) -> *const Param {
    static LIST: [Param; 2] = [Param::bytes(c"encoded-pub-key"), Param::END];
    LIST.as_ptr()
}

extern "C" fn has(key: Option<&KeyObject>, selection: c_int) -> c_int {
    with(key, |key, _| Ok(key.has(select(selection))))
}

extern "C" fn validate(key: Option<&KeyObject>, selection: c_int, _thoroughness: c_int) -> c_int {
    with(key, |key, _| key.validate(select(selection)).map(|()| true))
}

extern "C" fn matches(
    key: Option<&KeyObject>,
    other: Option<&KeyObject>,
    selection: c_int,
) -> c_int {
    with(key, |key, _| {
        Ok(other.is_some_and(|other| key.matches(&other.inner, select(selection))))
    })
}

extern "C" fn import(key: Option<&KeyObject>, selection: c_int, params: Given) -> c_int {
    let selection = select(selection);
    with(key, |key, _| {
        if selection.is_empty() {
            return Err(Reason::NotAllowed.because("this kind of key has no parameters"));
        }
        let part = |name| {
            params
                .bytes(name)
                .map(|part| part.filter(|part| !part.is_empty()))
        };
        let mut parts = Parts::only(part(c"pub")?);
        if selection.private {
            (parts.seed, parts.private) = (part(c"seed")?, part(c"priv")?);
        }
        key.import(parts).map(|()| true)
    })
}

pub(super) unsafe extern "C" fn export(
    key: Option<&KeyObject>,
    selection: c_int,
    callback: Option<Callback>,
    argument: *mut c_void,
) -> c_int {
    let selection = select(selection);
    with(key, |key, _| {
        // OpenSSL probes with this, and its own key managers decline without an error.
        if selection.is_empty() {
            return Ok(false);
        }
        let parts = key.export(selection)?.named().into_iter();
        let present = parts.filter_map(|(name, part)| Some((name, Value::Bytes(part?))));
        let values: Vec<_> = present.collect();
        // SAFETY: the argument came with the callback.
        Ok(unsafe { params::send(&values, callback, argument) })
    })
}

extern "C" fn part_types(selection: c_int) -> *const Param {
    static LIST: [Param; 4] = [
        Param::bytes(c"seed"),
        Param::bytes(c"priv"),
        Param::bytes(c"pub"),
        Param::END,
    ];
    match select(selection).is_empty() {
        true => null(),
        false => LIST.as_ptr(),
    }
}

extern "C" fn dup(key: Option<&KeyObject>, selection: c_int) -> Option<Box<KeyObject>> {
    let key = key?;
    key.beget(|| key.inner.duplicate(select(selection)))
}
