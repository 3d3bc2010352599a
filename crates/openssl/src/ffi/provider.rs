//! Loading, unloading, and telling OpenSSL what we have (provider-base(7)).

use std::env;
use std::ffi::{CStr, OsString, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use kemlane_mlkem::Backend;
use kemlane_suite::key_pool;

use super::host::{Core, Host, Provider, with};
use super::params::{self, Asked, Callback, Param};
use super::{Dispatch, dispatch, kem, key_manager, old_libssl, signature};
use crate::catalogue::{ENTRIES, Entry, Kind};
use crate::error::{Reason, Result};
use crate::trace::{self, Trace};
use crate::value::Value;
use crate::{ml_dsa, stack};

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
    handle: *const c_void,
    core_table: *const Dispatch,
    table: *mut *const Dispatch,
    provider: *mut *mut Provider,
) -> c_int {
    // SAFETY: these are the arguments that it asks for.
    let core = unsafe { Core::new(handle, core_table) };
    let Some(host) = core.and_then(|core| core.guard(|| load(core))) else {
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
fn load(core: Core) -> Result<Host> {
    let (version, openssl) = core.version()?;
    let backend =
        Backend::select_for_handshakes().map_err(|error| Reason::Setting.because(error))?;
    key_pool::status(); // It reads KEMLANE_KEY_POOL.
    LazyLock::force(&OPERATIONS);
    let trace =
        trace_path().map_or_else(|| Ok(Trace::default()), |path| Trace::open(path.as_ref()))?;
    trace.write(format_args!(
        "event=load openssl={version} backend={}",
        backend.name()
    ));
    Ok(Host {
        core,
        openssl,
        trace,
    })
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
        ml_dsa::forget_keys();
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

/// `OSSL_ALGORITHM`. A list ends with one that has no names.
#[repr(C)]
struct Implementation {
    names: *const c_char,
    properties: *const c_char,
    functions: *const Dispatch,
    description: *const c_char,
}

// SAFETY: it points to static data that never changes.
unsafe impl Send for Implementation {}
// SAFETY: likewise.
unsafe impl Sync for Implementation {}

struct Operations {
    group_keys: Vec<Implementation>,
    all_keys: Vec<Implementation>,
    kems: Vec<Implementation>,
    signatures: Vec<Implementation>,
}

static OPERATIONS: LazyLock<Operations> = LazyLock::new(|| Operations {
    group_keys: list(|it| it.kind == Kind::Group, key_manager::table),
    all_keys: list(|_| true, key_manager::table),
    kems: list(
        |it| it.kind == Kind::Group && it.borrowed_kem.is_none(),
        |_| &kem::TABLE,
    ),
    signatures: list(|it| it.kind == Kind::Signature, |_| &signature::TABLE),
});

fn list(
    wanted: fn(&Entry) -> bool,
    functions: fn(usize) -> &'static [Dispatch],
) -> Vec<Implementation> {
    let entries = ENTRIES.iter().enumerate();
    let entries = entries.filter(|(_, entry)| wanted(entry));
    let entries = entries.map(|(index, entry)| (entry.names.as_ptr(), functions(index).as_ptr()));
    let implementation = |(names, functions)| Implementation {
        names,
        properties: c"provider=kemlane".as_ptr(),
        functions,
        description: null(),
    };
    entries
        .chain([(null(), null())])
        .map(implementation)
        .collect()
}

unsafe extern "C" fn query_operation(
    provider: Option<&Provider>,
    operation: c_int,
    no_store: *mut c_int,
) -> *const Implementation {
    const KEY_MANAGER: c_int = 10;
    const SIGNATURE: c_int = 12;
    const KEM: c_int = 14;
    if !no_store.is_null() {
        // SAFETY: OpenSSL passes room for the flag.
        unsafe { no_store.write(0) };
    }
    let signs =
        provider.is_some_and(|provider| Kind::Signature.is_offered_on(provider.host.openssl));
    match (operation, signs) {
        (KEY_MANAGER, false) => OPERATIONS.group_keys.as_ptr(),
        (KEY_MANAGER, true) => OPERATIONS.all_keys.as_ptr(),
        (KEM, _) => OPERATIONS.kems.as_ptr(),
        (SIGNATURE, true) => OPERATIONS.signatures.as_ptr(),
        _ => null(),
    }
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
        if kind == Kind::Group && !old_libssl::make_safe(host.openssl, caller) {
            let reason = "this libssl would use them in TLS 1.2, and cannot be stopped";
            (host.trace).write(format_args!("event=no-groups reason={reason:?}"));
            return Ok(true);
        }
        let entries = ENTRIES.iter().filter(|entry| entry.kind == kind);
        let mut entries = entries.filter(|_| kind.is_offered_on(host.openssl));
        // SAFETY: the argument came with the callback.
        Ok(entries.all(|entry| unsafe {
            params::send(&entry.capability(host.openssl), callback, argument)
        }))
    })
}
