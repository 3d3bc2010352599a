//! The OpenSSL that loaded us, and the boundary that no panic crosses.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute_copy;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null;
use std::sync::Arc;

use super::Dispatch;
use super::bio::Bios;
use super::objects::Objects;
use super::operations::Operations;
use super::params::{self, Param};
use crate::catalogue::{Terms, Version};
use crate::error::{Error, Reason, Result};
use crate::trace::Trace;

pub(super) type Handle = *const c_void;
type GetParams = unsafe extern "C" fn(Handle, *mut Param) -> c_int;
type NewError = unsafe extern "C" fn(Handle);
type SetErrorPlace = unsafe extern "C" fn(Handle, *const c_char, c_int, *const c_char);
/// The last argument is a `va_list`, which is passed as a pointer on the usual 64-bit ABIs.
type SetError = unsafe extern "C" fn(Handle, u32, *const c_char, *mut [usize; 4]);

/// One of the core's functions.
///
/// # Safety
/// The table must be terminated, and `F` must be the type that `core_dispatch.h` gives this number.
pub(super) unsafe fn find<F: Copy>(table: *const Dispatch, id: c_int) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<*const c_void>()) };
    // SAFETY: nothing is read past the entry that ends the table.
    let entries = (0..).map(|index| unsafe { *table.add(index) });
    let mut entries = entries.take_while(|entry| entry.id != 0);
    let function = entries.find(|entry| entry.id == id)?.function;
    // SAFETY: the caller's promise.
    (!function.is_null()).then(|| unsafe { transmute_copy(&function) })
}

/// The functions of libcrypto's that give settings and take errors.
#[derive(Clone, Copy)]
pub(super) struct Core {
    handle: Handle,
    get_params: GetParams,
    new_error: NewError,
    set_error_place: SetErrorPlace,
    set_error: SetError,
}

// SAFETY: the handle is opaque, and its functions may be called from any thread.
unsafe impl Send for Core {}
// SAFETY: likewise.
unsafe impl Sync for Core {}

impl Core {
    /// # Safety
    /// The arguments must be those of `OSSL_provider_init`.
    pub(super) unsafe fn new(handle: Handle, table: *const Dispatch) -> Option<Self> {
        // SAFETY: `core_dispatch.h` gives these numbers these types.
        unsafe {
            Some(Self {
                handle,
                get_params: find(table, 2)?,
                new_error: find(table, 5)?,
                set_error_place: find(table, 6)?,
                set_error: find(table, 7)?,
            })
        }
    }

    /// One of the core's own parameters, or a line of our section of the configuration.
    pub(super) fn setting(self, name: &'static CStr) -> Option<String> {
        // SAFETY: the core answers with a pointer to a string that lives as long as the provider.
        unsafe { params::ask_for_text(name, |list| (self.get_params)(self.handle, list)) }
    }

    /// OpenSSL's version, whole and as numbers.
    pub(super) fn version(self) -> Result<(String, Version)> {
        let parse = |text: String| {
            let mut numbers = text
                .split(['.', '-', '+'])
                .map(|number| number.parse().ok());
            let version = Version(numbers.next()??, numbers.next()??, numbers.next()??);
            Some((text, version))
        };
        let unknown = || Reason::Internal.because("OpenSSL did not give its version");
        self.setting(c"openssl-version")
            .and_then(parse)
            .ok_or_else(unknown)
    }

    /// Runs the body of an entry point. An error or a panic goes to OpenSSL's error queue.
    pub(super) fn guard<T>(self, body: impl FnOnce() -> Result<T>) -> Option<T> {
        let panicked = |_| Err(Reason::Internal.because("the provider panicked"));
        let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked);
        result.map_err(|error| self.raise(&error)).ok()
    }

    /// Stable Rust cannot make a `va_list`, so the detail is a format that reads no argument.
    fn raise(self, error: &Error) {
        let format = CString::new(error.detail.replace('%', "%%"));
        let format = format.as_ref().map_or(null(), |format| format.as_ptr());
        // SAFETY: OpenSSL copies the text, and the unread list is as large as any ABI's.
        unsafe {
            (self.new_error)(self.handle);
            (self.set_error_place)(self.handle, c"kemlane".as_ptr(), 0, c"".as_ptr());
            (self.set_error)(self.handle, error.reason as u32, format, &mut [0; 4]);
        }
    }
}

/// One load of the provider, into one library context.
pub(super) struct Host {
    pub(super) core: Core,
    pub(super) terms: Terms,
    pub(super) operations: Operations,
    pub(super) objects: Objects,
    pub(super) bios: Bios,
    pub(super) trace: Trace,
}

/// What OpenSSL holds as our provider context.
pub(super) type Provider = Object<()>;

/// A key or an operation, with the means to report its errors. OpenSSL keeps the provider loaded
/// while it holds one.
#[derive(Clone)]
pub(super) struct Object<T> {
    pub(super) host: Arc<Host>,
    pub(super) inner: T,
}

impl<T> Object<T> {
    /// Makes another object of the same host.
    pub(super) fn beget<U>(&self, inner: impl FnOnce() -> Result<U>) -> Option<Box<Object<U>>> {
        let inner = self.host.core.guard(inner)?;
        let host = self.host.clone();
        Some(Box::new(Object { host, inner }))
    }
}

/// Runs the body of an entry point on a shared object, and returns OpenSSL's status.
pub(super) fn with<T>(
    object: Option<&Object<T>>,
    body: impl FnOnce(&T, &Host) -> Result<bool>,
) -> c_int {
    let run = |Object { host, inner }: &Object<T>| host.core.guard(|| body(inner, host));
    object.and_then(run).unwrap_or(false).into()
}

/// The same, on an object that the call may change.
pub(super) fn with_mut<T>(
    object: Option<&mut Object<T>>,
    body: impl FnOnce(&mut T, &Host) -> Result<()>,
) -> c_int {
    let run = |Object { host, inner }: &mut Object<T>| host.core.guard(|| body(inner, host));
    object.and_then(run).is_some().into()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::ffi::dispatch;
    use crate::stack::{self, Need};

    thread_local!(static QUEUE: RefCell<Vec<(u32, CString)>> = RefCell::default());

    extern "C" fn nothing(_: Handle) {}

    extern "C" fn no_place(_: Handle, _: *const c_char, _: c_int, _: *const c_char) {}

    unsafe extern "C" fn set_error(_: Handle, reason: u32, format: *const c_char, _: *mut c_void) {
        // SAFETY: `raise` passes a string.
        let format = unsafe { CStr::from_ptr(format) };
        QUEUE.with_borrow_mut(|queue| queue.push((reason, format.into())));
    }

    #[test]
    fn errors_and_panics_reach_the_queue_as_plain_text() {
        let table = dispatch![2 => nothing, 5 => nothing, 6 => no_place, 7 => set_error,];
        // SAFETY: the table is terminated, and `get_params` is not called.
        let core = unsafe { Core::new(null(), table.as_ptr()) }.unwrap();
        assert_eq!(core.guard(|| Ok(1)), Some(1));
        assert!(
            core.guard::<()>(|| Err(Reason::Input.because("%s")))
                .is_none()
        );
        assert!(
            core.guard::<()>(|| stack::run(Need::MOST, || panic!()))
                .is_none()
        );
        let expected = [(4, c"%%s".into()), (1, c"the provider panicked".into())];
        assert_eq!(QUEUE.take(), expected);

        // SAFETY: the table is terminated.
        assert!(unsafe { Core::new(null(), table[1..].as_ptr()) }.is_none());
    }
}
