//! Keeps our groups out of TLS 1.2 in a libssl that ignores their minimum version.
//!
//! Such a server takes the first group that it shares with the client for its ECDHE, and the
//! handshake fails if that is a KEM. A provider is not told the protocol, but libssl asks a
//! context's security callback about each group (SSL_CTX_set_security_level(3)). So every new
//! context gets a callback that refuses ours below TLS 1.3, and leaves all else to libssl's own.

use std::ffi::{CStr, c_int, c_long, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use kemlane_suite::Group;

use crate::catalogue::{TLS_1_3, Version};

const CRYPTO_EX_INDEX_SSL_CTX: c_int = 1;
const SSL_SECOP_CURVE_SHARED: c_int = (2 << 16) | 5;

type Opaque = *mut c_void;
/// A connection, its context, the question, bits, a NID, what is asked about, and the user's data.
type Judge = unsafe extern "C" fn(Opaque, Opaque, c_int, c_int, c_int, Opaque, Opaque) -> c_int;
/// `CRYPTO_EX_new`, whose first argument is the new object.
type OnNew = unsafe extern "C" fn(Opaque, Opaque, Opaque, c_int, c_long, Opaque);
type NewIndex = unsafe extern "C" fn(c_int, c_long, Opaque, OnNew, Opaque, Opaque) -> c_int;
type GetJudge = unsafe extern "C" fn(Opaque) -> Judge;
type SetJudge = unsafe extern "C" fn(Opaque, Judge);
type Protocol = unsafe extern "C" fn(Opaque) -> c_int;

struct Libssl {
    get_judge: GetJudge,
    set_judge: SetJudge,
    protocol: Protocol,
}

static LIBSSL: OnceLock<Libssl> = OnceLock::new();
static STOCK_JUDGE: OnceLock<Judge> = OnceLock::new();

/// Whether the libssl that has the code at `caller` can be given our groups without harm.
///
/// It asks for them while it makes a context, and before it tells anybody of the new one.
pub(super) fn make_safe(openssl: Version, caller: *const c_void) -> bool {
    static IS_GUARDED: OnceLock<bool> = OnceLock::new();
    let is_flawed =
        openssl < Version(3, 0, 11) || (Version(3, 1, 0)..Version(3, 1, 3)).contains(&openssl);
    !is_flawed || *IS_GUARDED.get_or_init(|| guard(caller).is_some())
}

fn guard(caller: *const c_void) -> Option<()> {
    let library = library_of(caller)?;
    // SAFETY: the handle is open and the name is a string.
    let find = |name: &CStr| unsafe { libc::dlsym(library, name.as_ptr()) };
    // SAFETY: `ssl.h` and `crypto.h` give these names these types.
    let (libssl, new_index) = unsafe {
        let libssl = Libssl {
            get_judge: transmute::<Opaque, Option<_>>(find(c"SSL_CTX_get_security_callback"))?,
            set_judge: transmute::<Opaque, Option<_>>(find(c"SSL_CTX_set_security_callback"))?,
            protocol: transmute::<Opaque, Option<_>>(find(c"SSL_version"))?,
        };
        let new_index = find(c"CRYPTO_get_ex_new_index");
        (libssl, transmute::<Opaque, Option<NewIndex>>(new_index)?)
    };
    LIBSSL.set(libssl).ok()?;
    let none = null_mut();
    // SAFETY: the module is never unmapped, so the callback stays valid.
    let index = unsafe { new_index(CRYPTO_EX_INDEX_SSL_CTX, 0, none, on_new, none, none) };
    (index >= 0).then_some(())
}

/// Python loads libssl privately, and Node has it in its program. The handle is never closed.
fn library_of(code: *const c_void) -> Option<Opaque> {
    let mut place = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills the place if it succeeds, and neither `dlopen` loads anything.
    unsafe {
        (libc::dladdr(code, place.as_mut_ptr()) != 0).then_some(())?;
        let files = [place.assume_init().dli_fname, null()].into_iter();
        let mut handles = files.map(|file| libc::dlopen(file, libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        handles.find(|handle| !handle.is_null())
    }
}

unsafe extern "C" fn on_new(context: Opaque, _: Opaque, _: Opaque, _: c_int, _: c_long, _: Opaque) {
    if let Some(libssl) = LIBSSL.get() {
        // SAFETY: the context is new, so it has libssl's own callback, and no other thread has it.
        unsafe {
            STOCK_JUDGE.get_or_init(|| (libssl.get_judge)(context));
            (libssl.set_judge)(context, judge);
        }
    }
}

unsafe extern "C" fn judge(
    connection: Opaque,
    context: Opaque,
    question: c_int,
    bits: c_int,
    nid: c_int,
    subject: Opaque,
    data: Opaque,
) -> c_int {
    let (Some(libssl), Some(stock)) = (LIBSSL.get(), STOCK_JUDGE.get()) else {
        return 0;
    };
    // SAFETY: this question comes with a connection, and is about the two bytes of a code point.
    let is_misplaced = question == SSL_SECOP_CURVE_SHARED
        && unsafe {
            let group = Group::by_code_point(u16::from_be_bytes(subject.cast::<[u8; 2]>().read()));
            group.is_some_and(Group::is_post_quantum)
                && i64::from((libssl.protocol)(connection)) != TLS_1_3
        };
    match is_misplaced {
        true => 0,
        // SAFETY: these are the arguments that libssl would have passed.
        false => unsafe { stock(connection, context, question, bits, nid, subject, data) },
    }
}
