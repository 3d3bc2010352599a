//! The lists of implementations that one load of the provider gives OpenSSL.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null;

use super::{Dispatch, decoder, encoder, kem, key_manager, signature};
use crate::catalogue::{ENTRIES, Terms};

/// `OSSL_ALGORITHM`. A list ends with one that has no names.
#[repr(C)]
pub(super) struct Implementation {
    names: *const c_char,
    properties: *const c_char,
    functions: *const Dispatch,
    description: *const c_char,
}

// SAFETY: it points to static data that never changes.
unsafe impl Send for Implementation {}
// SAFETY: likewise.
unsafe impl Sync for Implementation {}

/// An implementation's properties, and its functions.
pub(super) type Variant = (&'static CStr, &'static [Dispatch]);

#[derive(Default)]
struct List(Vec<Implementation>);

impl List {
    const END: Implementation = Implementation {
        names: null(),
        properties: null(),
        functions: null(),
        description: null(),
    };

    fn add(&mut self, names: &'static CStr, variants: impl IntoIterator<Item = Variant>) {
        self.0.pop();
        let added = variants
            .into_iter()
            .map(|(properties, functions)| Implementation {
                names: names.as_ptr(),
                properties: properties.as_ptr(),
                functions: functions.as_ptr(),
                description: null(),
            });
        self.0.extend(added.chain([Self::END]));
    }
}

#[derive(Default)]
pub(super) struct Operations {
    keys: List,
    signatures: List,
    kems: List,
    encoders: List,
    decoders: List,
}

impl Operations {
    pub(super) fn new(terms: Terms) -> Self {
        let mut lists = Self::default();
        let plain = |functions| [(c"provider=kemlane", functions)];
        let entries = ENTRIES.iter().enumerate();
        for (index, entry) in entries.filter(|(_, entry)| entry.is_offered(terms)) {
            let names = entry.names(terms);
            lists.keys.add(names, plain(key_manager::table(index)));
            match (entry.borrowed_operation, &entry.signature) {
                (Some(_), _) => {}
                (None, None) => lists.kems.add(names, plain(&kem::TABLE)),
                (None, Some(it)) => lists
                    .signatures
                    .add(names, plain(signature::table(it, terms))),
            }
            // Each decoder slows the loading of other keys, so none repeats one of OpenSSL's.
            if entry.newcomer(terms).is_some() {
                lists.encoders.add(names, encoder::VARIANTS);
                lists.decoders.add(names, decoder::variants(index));
            }
        }
        lists
    }

    /// `operation` is one of `core_dispatch.h`'s `OSSL_OP_` numbers.
    pub(super) fn list(&self, operation: c_int) -> *const Implementation {
        let List(list) = match operation {
            10 => &self.keys,
            12 => &self.signatures,
            14 => &self.kems,
            20 => &self.encoders,
            21 => &self.decoders,
            _ => return null(),
        };
        if list.is_empty() {
            null()
        } else {
            list.as_ptr()
        }
    }
}
