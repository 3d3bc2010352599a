//! Loading, unloading, and telling OpenSSL what we have (provider-base(7)).

use std::env;
use std::ffi::{CStr, OsString, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use kemlane_mlkem::Backend;
use kemlane_suite::key_pool;

use super::bio::Bios;
use super::host::{Core, Handle, Host, Provider, with};
use super::objects::Objects;
use super::operations::{Implementation, Operations};
use super::params::{self, Asked, Callback, Param};
use super::{Dispatch, dispatch, old_libssl};
use crate::catalogue::{ENTRIES, Kind, Terms};
use crate::error::{Reason, Result};
use crate::trace::{self, Trace};
use crate::value::Value;
use crate::{signature, stack};

const VERSION: &CStr =
    match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => unreachable!(),
    };

static TABLE: [Dispatch; 7] = dispatch![
    1024 => teardown,
    1025 => gettable_params,
    1026 => get_params,
    1027 => query_operation,
    1029 => reason_strings,
    1030 => capabilities,
];

/// The library contexts that have loaded us. They share the key pool, the parsed keys
/// and the stacks.
static LOADS: AtomicUsize = AtomicUsize::new(0);

/// The module's entry point.
#[unsafe(no_mangle)]
unsafe extern "C" fn OSSL_provider_init(
    handle: Handle,
    core_table: *const Dispatch,
    table: *mut *const Dispatch,
    provider: *mut *mut Provider,
) -> c_int {
    // SAFETY: these are the arguments that it asks for.
    let (Some(core), Some(objects), Some(bios)) = (unsafe {
        (
            Core::new(handle, core_table),
            Objects::new(handle, core_table),
            Bios::new(core_table),
        )
    }) else {
        return 0;
    };
    let Some(host) = core.guard(|| load(core, objects, bios)) else {
        return 0;
    };
    LOADS.fetch_add(1, SeqCst);
    let host = Arc::new(host);
    // SAFETY: OpenSSL passes room for both results.
    unsafe {
        table.write(TABLE.as_ptr());
        provider.write(Box::into_raw(Box::new(Provider { host, inner: () })));
    }
    1
}

/// Reads the environment now, since nginx clears it for its workers. Builds the tables now too,
/// since a forked child could inherit their lock held.
fn load(core: Core, objects: Objects, bios: Bios) -> Result<Host> {
    let (version, openssl) = core.version()?;
    let backend =
        Backend::select_for_handshakes().map_err(|error| Reason::Setting.because(error))?;
    key_pool::status(); // It reads KEMLANE_KEY_POOL.
    let terms = Terms {
        openssl,
        is_experimental: is_on(core.setting(c"experimental").as_deref())?,
    };
    let trace =
        trace_path().map_or_else(|| Ok(Trace::default()), |path| Trace::open(path.as_ref()))?;
    trace.write(format_args!(
        "event=load openssl={version} backend={}",
        backend.name()
    ));
    Ok(Host {
        core,
        terms,
        operations: Operations::new(terms),
        objects,
        bios,
        trace,
    })
}

fn is_on(experimental: Option<&str>) -> Result<bool> {
    match experimental {
        None | Some("0") => Ok(false),
        Some("1") => Ok(true),
        Some(other) => Err(Reason::Setting.because(format_args!(
            "experimental is {other:?} in the provider's section, but must be 0 or 1"
        ))),
    }
}

/// Whoever starts a privileged program must not choose a file for it to write.
fn trace_path() -> Option<OsString> {
    // SAFETY: neither call has preconditions.
    let is_privileged = unsafe {
        cfg_select! {
            target_os = "linux" => libc::getauxval(libc::AT_SECURE) != 0,
            _ => libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid(),
        }
    };
    env::var_os("KEMLANE_OPENSSL_TRACE").filter(|path| !path.is_empty() && !is_privileged)
}

extern "C" fn teardown(provider: Option<Box<Provider>>) {
    if provider.is_some() && LOADS.fetch_sub(1, SeqCst) == 1 {
        key_pool::release();
        signature::forget_keys();
        stack::release();
    }
}

extern "C" fn gettable_params(_: *mut c_void) -> *const Param {
    static LIST: [Param; 11] = [
        Param::static_text(c"name"),
        Param::static_text(c"version"),
        Param::static_text(c"buildinfo"),
        Param::integer(c"status"),
        Param::counter(trace::NAMES[0].1),
        Param::counter(trace::NAMES[1].1),
        Param::counter(trace::NAMES[2].1),
        Param::counter(trace::NAMES[3].1),
        Param::counter(trace::NAMES[4].1),
        Param::counter(c"kemlane-pooled"),
        Param::END,
    ];
    LIST.as_ptr()
}

extern "C" fn get_params(provider: Option<&Provider>, params: Asked) -> c_int {
    with(provider, |(), _| {
        params.answer(|name| match name.to_bytes() {
            b"name" => Some(Value::Text(c"Kemlane")),
            b"version" | b"buildinfo" => Some(Value::Text(VERSION)),
            b"status" => Some(Value::Integer(1)),
            b"kemlane-pooled" => Some(Value::count(key_pool::status().served)),
            _ => trace::count(name).map(Value::count),
        })
    })
}

unsafe extern "C" fn query_operation(
    provider: Option<&Provider>,
    operation: c_int,
    no_store: *mut c_int,
) -> *const Implementation {
    if !no_store.is_null() {
        // SAFETY: OpenSSL passes room for the flag.
        unsafe { no_store.write(0) };
    }
    provider.map_or(null(), |Provider { host, .. }| {
        host.objects.register(host.terms);
        host.operations.list(operation)
    })
}

/// `OSSL_ITEM`. A list ends with number zero.
#[repr(C)]
struct Item(c_uint, *const c_char);

extern "C" fn reason_strings(_: *mut c_void) -> *const Item {
    const LIST: &[Item; Reason::STRINGS.len() + 1] = &{
        let mut list = [const { Item(0, null()) }; _];
        let mut index = 0;
        while index < Reason::STRINGS.len() {
            let (reason, text) = Reason::STRINGS[index];
            list[index] = Item(reason as c_uint, text.as_ptr());
            index += 1;
        }
        list
    };
    LIST.as_ptr()
}

unsafe extern "C" fn capabilities(
    provider: Option<&Provider>,
    name: *const c_char,
    callback: Option<Callback>,
    argument: *mut c_void,
) -> c_int {
    with(provider, |(), host| {
        // SAFETY: OpenSSL passes a string.
        let name = unsafe { CStr::from_ptr(name) }.to_bytes();
        let kind = match &name.to_ascii_uppercase()[..] {
            b"TLS-GROUP" => Kind::Group,
            b"TLS-SIGALG" => Kind::Signature,
            _ => return Ok(false),
        };
        let caller = callback.map_or(null(), |callback| callback as _);
        if kind == Kind::Group && !old_libssl::make_safe(host.terms.openssl, caller) {
            let reason = "this libssl would use them in TLS 1.2, and cannot be stopped";
            (host.trace).write(format_args!("event=no-groups reason={reason:?}"));
            return Ok(true);
        }
        let entries = ENTRIES.iter().filter(|entry| entry.kind == kind);
        let mut entries = entries.filter(|entry| entry.is_offered_in_tls(host.terms));
        // SAFETY: the argument came with the callback.
        Ok(entries.all(|entry| unsafe {
            params::send(&entry.capability(host.terms), callback, argument)
        }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_1_turns_the_experimental_signatures_on() {
        let settings = [None, Some("0"), Some("1"), Some("yes"), Some("")];
        let read = settings.map(|setting| is_on(setting).map_err(|error| error.reason));
        let refused = Err(Reason::Setting);
        assert_eq!(read, [Ok(false), Ok(false), Ok(true), refused, refused]);
    }
}
