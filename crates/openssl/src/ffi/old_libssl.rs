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

#[derive(Clone, Copy)]
struct Libssl {
    new_index: NewIndex,
    get_judge: GetJudge,
    set_judge: SetJudge,
    protocol: Protocol,
}

struct Guard {
    /// The address of the code that asks for groups, which tells one libssl from another.
    caller: usize,
    libssl: Libssl,
    is_hooked: OnceLock<bool>,
    stock_judge: OnceLock<Judge>,
}

/// A process may hold several copies of libssl, as Python does with wheels that bundle one. A judge
/// has no argument to tell them apart, so each gets its own. Any beyond these get no groups.
const HOOKS: [OnNew; 4] = [on_new::<0>, on_new::<1>, on_new::<2>, on_new::<3>];
static GUARDS: [OnceLock<Guard>; HOOKS.len()] = [const { OnceLock::new() }; _];

/// Whether the libssl that has the code at `caller` can be given our groups without harm.
///
/// It asks for them while it makes a context, and before it tells anybody of the new one.
pub(super) fn make_safe(openssl: Version, caller: *const c_void) -> bool {
    let is_flawed =
        openssl < Version(3, 0, 11) || (Version(3, 1, 0)..Version(3, 1, 3)).contains(&openssl);
    !is_flawed || guard(caller.addr(), || libssl_at(caller)) == Some(true)
}

/// `find` runs under no lock of ours: it takes the loader's, whose holder may be making a context.
fn guard(caller: usize, find: impl Fn() -> Option<Libssl>) -> Option<bool> {
    for (slot, hook) in GUARDS.iter().zip(HOOKS) {
        if slot.get().is_none() {
            // Another thread may fill it first, for this libssl or another.
            let _ = slot.set(Guard {
                caller,
                libssl: find()?,
                is_hooked: OnceLock::new(),
                stock_judge: OnceLock::new(),
            });
        }
        if let Some(guard) = slot.get().filter(|guard| guard.caller == caller) {
            let (new_index, none) = (guard.libssl.new_index, null_mut());
            // SAFETY: the module is never unmapped, so the callback stays valid.
            let add = || unsafe { new_index(CRYPTO_EX_INDEX_SSL_CTX, 0, none, hook, none, none) };
            return Some(*guard.is_hooked.get_or_init(|| add() >= 0));
        }
    }
    None
}

/// Python loads libssl privately, and Node has it in its program. The handle is never closed.
fn libssl_at(code: *const c_void) -> Option<Libssl> {
    let place = place_of(code)?;
    // SAFETY: the name is a string or null, and nothing is loaded.
    let open = |file| unsafe { libc::dlopen(file, libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    let mut handles = [place.dli_fname, null()].into_iter().map(open);
    let library = handles.find(|handle| !handle.is_null())?;
    // SAFETY: the handle is open and the name is a string.
    let find = |name: &CStr| unsafe { libc::dlsym(library, name.as_ptr()) };
    let set_judge = find(c"SSL_CTX_set_security_callback");
    // Where a libssl hides its symbols, the search goes on to any other that is loaded.
    (place_of(set_judge)?.dli_fbase == place.dli_fbase).then_some(())?;
    // SAFETY: `ssl.h` and `crypto.h` give these names these types.
    unsafe {
        Some(Libssl {
            new_index: transmute::<Opaque, Option<_>>(find(c"CRYPTO_get_ex_new_index"))?,
            get_judge: transmute::<Opaque, Option<_>>(find(c"SSL_CTX_get_security_callback"))?,
            set_judge: transmute::<Opaque, Option<_>>(set_judge)?,
            protocol: transmute::<Opaque, Option<_>>(find(c"SSL_version"))?,
        })
    }
}

fn place_of(code: *const c_void) -> Option<libc::Dl_info> {
    let mut place = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills the place if it succeeds.
    unsafe { (libc::dladdr(code, place.as_mut_ptr()) != 0).then(|| place.assume_init()) }
}

unsafe extern "C" fn on_new<const SLOT: usize>(
    context: Opaque,
    _: Opaque,
    _: Opaque,
    _: c_int,
    _: c_long,
    _: Opaque,
) {
    if let Some(guard) = GUARDS[SLOT].get() {
        // SAFETY: the context is new, so it has libssl's own callback, and no other thread has it.
        unsafe {
            (guard.stock_judge).get_or_init(|| (guard.libssl.get_judge)(context));
            (guard.libssl.set_judge)(context, judge::<SLOT>);
        }
    }
}

unsafe extern "C" fn judge<const SLOT: usize>(
    connection: Opaque,
    context: Opaque,
    question: c_int,
    bits: c_int,
    nid: c_int,
    subject: Opaque,
    data: Opaque,
) -> c_int {
    let guard = GUARDS[SLOT].get();
    let found = guard.and_then(|guard| Some((guard.libssl, guard.stock_judge.get()?)));
    let Some((libssl, stock)) = found else {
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

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    thread_local!(static ADDED: RefCell<Vec<OnNew>> = RefCell::default());

    extern "C" fn new_index(
        _: c_int,
        _: c_long,
        _: Opaque,
        hook: OnNew,
        _: Opaque,
        _: Opaque,
    ) -> c_int {
        ADDED.with_borrow_mut(|hooks| hooks.push(hook));
        1
    }
    // Here a context is its judge and nothing else, and a connection is its protocol.
    unsafe extern "C" fn get_judge(context: Opaque) -> Judge {
        // SAFETY: the test passes a context.
        unsafe { context.cast::<Judge>().read() }
    }
    unsafe extern "C" fn set_judge(context: Opaque, judge: Judge) {
        // SAFETY: likewise.
        unsafe { context.cast::<Judge>().write(judge) }
    }
    extern "C" fn protocol(connection: Opaque) -> c_int {
        connection.addr() as c_int
    }
    extern "C" fn stock<const ANSWER: c_int>(
        _: Opaque,
        _: Opaque,
        _: c_int,
        _: c_int,
        _: c_int,
        _: Opaque,
        _: Opaque,
    ) -> c_int {
        ANSWER
    }

    #[test]
    fn each_copy_of_libssl_is_guarded_once_and_keeps_its_own_judge() {
        let find = || {
            Some(Libssl {
                new_index,
                get_judge,
                set_judge,
                protocol,
            })
        };
        assert_eq!(guard(9, || None), None);
        let guarded = [1, 2, 1, 3, 4, 5, 2].map(|caller| guard(caller, find) == Some(true));
        assert_eq!(guarded, [true, true, true, true, true, false, true]);

        let contexts: [Judge; _] = [stock::<1>, stock::<2>, stock::<3>, stock::<4>];
        let hooks = ADDED.take();
        assert_eq!(hooks.len(), contexts.len());
        for ((hook, mut context), answer) in hooks.into_iter().zip(contexts).zip(1..) {
            let none = null_mut();
            // SAFETY: the context is of the kind that this libssl takes.
            unsafe { hook((&raw mut context).cast(), none, none, 0, 0, none) };
            let ask = |(protocol, group): (usize, u16)| {
                let mut group = group.to_be_bytes();
                let (connection, group) = (none.with_addr(protocol), (&raw mut group).cast());
                // SAFETY: so is the connection, and the subject is a code point.
                unsafe { context(connection, none, SSL_SECOP_CURVE_SHARED, 0, 0, group, none) }
            };
            let answers = [(0x303, 0x11ec), (0x304, 0x11ec), (0x303, 0x1d)].map(ask);
            assert_eq!(answers, [0, answer, answer]);
        }
    }
}
